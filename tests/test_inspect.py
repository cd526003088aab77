"""`stratfed inspect`, and the time zone that price and substation files inherit."""

import json

import numpy as np
import pytest

from stratfed import Game, load_scenario
from stratfed.centre.calibration import feeder_of
from stratfed.charging.tariffs import prices_of
from stratfed.meters.source import MeterSource
from stratfed.scenario import InputError
from tests.helpers import invoke

HEADER = "home,date,00:00,06:00,12:00,18:00\n"


def write_hours(path, column, offset=""):
    """Three days of 0.1, but for 0.34 from 17:00."""
    hours = np.datetime64("2024-01-15T00:00") + np.arange(72) * 60
    rows = [f"{time}{offset},{0.34 if n % 24 == 17 else 0.1}\n" for n, time in enumerate(hours)]
    path.write_text(f"start,{column}\n" + "".join(rows))
    return path


def inspected(path, *settings):
    options = [f"--set={setting}" for setting in settings]
    out = path.parent / "out"
    return json.loads(invoke("inspect", path, "--json", "--out", out, *options).stdout)


def test_the_feeder_and_dates_with_no_row(tmp_path):
    rows = "a,2024-01-01,6,6,6,6\na,2024-01-04,6,6,18,6\na,2024-01-05,6,,6,6\n"
    rows += "b,2024-01-01,6,6,6,6\nb,2024-01-04,6,6,12,6\n"
    (tmp_path / "m.csv").write_text(HEADER + rows)
    result = inspected(tmp_path / "m.csv", "data.unit=kWh")
    assert [home["days_without_row"] for home in result["homes"]] == [2, 2]
    assert result["feeder"] == {
        "days": 2,
        "mean_daily_kwh": 57,
        "mean_day_kw": [2, 2, 3.5, 2],
        "highest_kw": 5,
        "highest_day": "2024-01-04",
        "highest_time": "12:00",
    }


def test_no_usable_day_is_an_error(tmp_path):
    (tmp_path / "m.csv").write_text(HEADER + "a,2024-01-01,6,,6,6\na,2024-01-02,0,0,0,0\n")
    options = "--set=data.unit=kWh", "--out", tmp_path / "out"
    result = invoke("inspect", tmp_path / "m.csv", *options, status=2)
    assert "1 incomplete, 1 all zero" in result.stderr


@pytest.mark.parametrize("settings", [[], ["clients.price.column=price per kWh"]])
def test_a_price_file_as_the_path(tmp_path, settings):
    prices = inspected(write_hours(tmp_path / "p.csv", "price per kWh"), *settings)["prices"]
    assert (prices["days"], prices["peak_hour"]) == (3, 17)
    assert (prices["first_day"], prices["last_day"]) == ("2024-01-15", "2024-01-17")
    assert prices["mean_price"] == pytest.approx(0.11)


def test_a_scenarios_price_file_is_on_its_clock(tmp_path):
    write_hours(tmp_path / "p.csv", "price per kWh", "Z")
    text = 'data.timezone = "Europe/Berlin"\nclients.price.path = "p.csv"\n'
    (tmp_path / "s.toml").write_text(text)
    assert inspected(tmp_path / "s.toml")["prices"]["peak_hour"] == 18


@pytest.mark.parametrize(("own", "hour"), [(None, 18), ("Europe/Helsinki", 19)])
def test_prices_and_the_substation_inherit_the_zone(tmp_path, own, hour):
    zone = {"timezone": own} if own else {}
    keys = {
        "data": {"timezone": "Europe/Berlin", "slots": 24, "homes": 1},
        "clients.price": {"path": write_hours(tmp_path / "p.csv", "price per kWh", "Z")} | zone,
        "centre.calibrate": True,
        "centre.substation": {"path": write_hours(tmp_path / "f.csv", "kWh", "Z")} | zone,
    }
    scenario = load_scenario("default", keys)
    source = MeterSource()
    (prices,) = prices_of(scenario, source.meters_for(scenario), source)
    assert prices.per_kwh[0].argmax() == hour
    assert np.argmax(feeder_of(scenario, []).load_kw[0]) == hour


@pytest.mark.parametrize("table", ["data", "clients.price", "centre.substation"])
@pytest.mark.parametrize("zone", ["Nowhere/Land", "Europe", "../x"])
def test_an_unknown_zone_is_refused(table, zone):
    with pytest.raises(InputError, match=f"{table}.timezone.*known time zone"):
        load_scenario("default", {table: {"path": "a.csv", "timezone": zone}})


def test_a_wrong_meter_key_does_not_turn_readings_into_prices(tmp_path):
    options = "--set=data.columns.value=energy", "--out", tmp_path / "out"
    result = invoke("inspect", write_hours(tmp_path / "m.csv", "kWh"), *options, status=2)
    assert "data.columns.value" in result.stderr


def test_prices_of_another_period_are_refused_with_their_dates(tmp_path):
    path = write_hours(tmp_path / "p.csv", "price per kWh")
    scenario = load_scenario({"clients": {"price": {"path": path}}})
    with pytest.raises(InputError, match="its file has 2024-01-15 to 2024-01-17"):
        Game(scenario)
