"""Data as an analyst really has them must not make a verdict understate the load."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import stratfed
from stratfed.meters import Meter
from stratfed.meters.source import MeterSource
from stratfed.meters.synthetic import synthetic_meter
from stratfed.studies.defend.operation import Advice
from tests.helpers import START, write_meters

DAYS = 90


def homes(count=4, days=DAYS):
    return [
        Meter(f"h{home}", START + np.arange(days), np.ones((days, 24))) for home in range(count)
    ]


def verdict_on(folder, meters=None, **keys):
    if meters:
        keys["data__path"] = write_meters(folder / "meters.csv", meters)
    usual = {"data.slots": 24, "model.clusters": 1, "defend.remedies": ["live-limit"]}
    scenario = stratfed.load_scenario(usual | {k.replace("__", "."): v for k, v in keys.items()})
    return Advice(scenario, MeterSource(), None).brief_verdict()


def no_cars_kw(verdict):
    return verdict["benchmarks"]["no-cars"]["highest_kw"]


def write_nem12(path, **kwh_by_channel):
    lines = ["100,NEM12,201301010000,A,B"]
    for home in range(3):
        for channel, kwh in kwh_by_channel.items():
            lines.append(f"200,NMI{home},{''.join(kwh_by_channel)},1,{channel},N1,M{home},kWh,30,")
            for date in pd.date_range("2013-01-01", periods=21):
                lines.append(f"300,{date:%Y%m%d},{','.join(map(str, kwh))},A,,,,")
    path.write_text("\n".join([*lines, "900"]))
    return path


def test_controlled_load_counts(tmp_path):
    path = write_nem12(tmp_path / "nem12.csv", E1=[0.5] * 48, E2=[5] * 4 + [0] * 44)
    verdict = verdict_on(tmp_path, data__path=path, defend__rating_kw=30)
    assert no_cars_kw(verdict) == approx(3 * (1 + 10))
    assert verdict["recommendation"] == "upgrade"
    without = verdict_on(tmp_path, data__path=path, data__controlled_load=False)
    assert no_cars_kw(without) == approx(3)

    keys = {"data.path": path, "cars": {}, "centre.limit_kw": 40, "centre.live_meter": True}
    assert stratfed.Game(keys).evaluator.street.load_kw.max() == approx(33)


def test_export_is_judged_against_the_rating(tmp_path):
    path = write_nem12(tmp_path / "nem12.csv", E1=[0.5] * 48, B1=[0] * 22 + [8] * 4 + [0] * 22)
    verdict = verdict_on(tmp_path, data__path=path, defend__rating_kw=40)
    assert verdict["plan_for_kw"] == verdict["benchmarks"]["no-cars"]["export_kw"] == approx(45)
    assert verdict["recommendation"] == "upgrade"


def test_load_that_only_the_substation_shows_counts(tmp_path):
    feeder = replace(homes(1)[0], load_kw=np.full((DAYS, 24), 9.0))
    path = write_meters(tmp_path / "feeder.csv", [feeder])
    assert no_cars_kw(verdict_on(tmp_path, homes(), centre__substation={"path": path})) == approx(9)


@pytest.mark.parametrize("absent", [1, 4])
def test_absent_homes_are_estimated(tmp_path, absent):
    meters = homes(10)
    for size, meter in enumerate(meters, 1):
        meter.load_kw[:] *= size
        meter.load_kw[80, 18] *= 2
    meters[:absent] = [
        replace(m, dates=m.dates[:40], load_kw=m.load_kw[:40]) for m in meters[:absent]
    ]
    verdict = verdict_on(tmp_path, meters)
    assert no_cars_kw(verdict) == approx(2 * 55, rel=0.002)
    assert verdict["estimated"]["home_days"] == 50 * absent


def test_an_absent_homes_margin_covers_its_usual_surges(tmp_path):
    meters = homes(10)
    meters[0].load_kw[::10, 18] += 2
    meters[1].load_kw[80, 18] += 3
    true_kw = sum(meter.load_kw for meter in meters).max()
    meters[0] = replace(meters[0], dates=meters[0].dates[:40], load_kw=meters[0].load_kw[:40])
    assert true_kw < no_cars_kw(verdict_on(tmp_path, meters)) < 1.1 * true_kw


def test_three_real_homes_missing_from_march(real_data, tmp_path):
    table = pd.read_csv(real_data / "sgsc/32-homes-2013.csv")
    home, date = (table[column] for column in table.columns[:2])
    table[~(home.isin(home.unique()[:3]) & (date >= "2013-03"))].to_csv(
        tmp_path / "m.csv", index=False
    )
    true_kw = 2 * table.groupby(date)[table.columns[2:]].sum().max().max()
    verdict = verdict_on(
        tmp_path, data__path=tmp_path / "m.csv", data__slots=48, defend__rating_kw=500
    )
    assert true_kw < no_cars_kw(verdict) < 1.15 * true_kw


def test_a_peak_on_a_day_that_most_homes_lack_is_refused(tmp_path):
    meters = [*homes(3), replace(homes(1, DAYS + 1)[0], id="longer")]
    meters[-1].load_kw[-1] = 20
    with pytest.raises(stratfed.InputError, match="highest load is on 2013-04-01"):
        verdict_on(tmp_path, meters)


def test_the_training_days_count_for_the_rating_and_for_every_scheme(tmp_path):
    meters = homes()
    for meter in meters:
        meter.load_kw[5, 23] = 4
    keys = {
        "clients__window": "18:00-07:00",
        "cars__mistakes": 0,
        "defend__remedies": ["guarantee"],
    }
    verdict = verdict_on(tmp_path, meters, **keys)
    assert (no_cars_kw(verdict), verdict["rating_kw"]) == (approx(16), 18)
    assert verdict["benchmarks"]["timers"]["highest_kw"] == approx(4 + 4 * 7)
    assert verdict["benchmarks"]["timers"]["highest_at"] == "2013-01-01 22:00"
    for remedy in verdict["defences"]:
        assert remedy["truthful"]["highest_kw"] > 18
        assert remedy["truthful"]["highest_at"] == "2013-01-06 23:00"


def test_days_without_prices_count(tmp_path):
    meters = homes()
    meters[0].load_kw[85, 12] = 30
    starts = pd.date_range("2013-01-01", periods=60 * 24, freq="h")
    pd.DataFrame({"start": starts, "price": 0.2}).to_csv(tmp_path / "prices.csv", index=False)
    verdict = verdict_on(tmp_path, meters, clients__price={"path": tmp_path / "prices.csv"})
    assert no_cars_kw(verdict) == approx(33)


def write_sessions(path, days):
    plug_in = pd.Timestamp("2013-01-01 18:00") + pd.to_timedelta(days, "D")
    one = pd.DataFrame(
        {"plug_in": plug_in, "plug_out": plug_in + pd.Timedelta(hours=13), "kwh": 14}
    )
    pd.concat(one.assign(home=f"h{home}") for home in range(4)).to_csv(path, index=False)
    return path


def test_sessions_that_overlap_the_meters_by_a_week_are_repeated(tmp_path):
    meters = homes()
    meters[0].load_kw[40, 22] = 11
    path = write_sessions(tmp_path / "sessions.csv", np.arange(DAYS - 7, DAYS + 21))
    verdict = verdict_on(tmp_path, meters, cars__path=path, cars__mistakes=0, defend__rating_kw=35)
    assert verdict["benchmarks"]["timers"]["highest_kw"] == approx(14 + 4 * 7)
    assert verdict["recommendation"] != "none"
    assert verdict["estimated"]["sessions"] == 4 * (DAYS - 7)


def test_sessions_with_a_long_hole_are_refused(tmp_path):
    path = write_sessions(tmp_path / "sessions.csv", [0, 1, 2, 87, 88, 89])
    with pytest.raises(stratfed.InputError, match="sessions in only"):
        verdict_on(tmp_path, homes(), cars__path=path)


def test_drivers_err_with_exact_ones_beside_them(tmp_path):
    meters = [synthetic_meter(number, 60, 24, 0) for number in range(1, 5)]
    timers = verdict_on(tmp_path, meters, defend__rating_kw=500)["benchmarks"]["timers"]
    assert timers["short_share"] > timers["exact"]["short_share"] == 0
