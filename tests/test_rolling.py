"""Rolling operation: real sessions, and only what is known at the time."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stratfed
from benchmarks.peers import acn_on_arrival_kw, cvxpy_flattest_kw
from stratfed.meters import Meter
from tests.helpers import START, awkward_meters, game_of, invoke, numbers, write_meters
from tests.local_grid import LocalGrid
from tests.options import PLUGINS
from tests.streets import (
    BLOCKS,
    check_sessions_are_met,
    in_whole_hours,
    operated,
    random_sessions,
    rows_of,
    street,
)

TRAINING_DAYS = 23
TARIFFS = ["time-of-use", "paper", {"base": -0.1, "periods": [{"price": 0.3, "days": "weekends"}]}]
EVERYTHING = BLOCKS | {
    "centre__calibrate": True,
    "centre__price_weight": 2,
    "clients__price_mix": TARIFFS,
}


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(25 * 24, 65 * 24))
def test_nothing_before_a_moment_depends_on_what_comes_after(tmp_path_factory, seed, hour):
    folder, moment = tmp_path_factory.mktemp("street"), START.astype("M8[h]") + hour
    meters, sessions = awkward_meters(days=70, slots=24, seed=seed), random_sessions(seed)
    other_meters = []
    for meter in meters:
        is_later = meter.dates.astype("M8[h]")[:, None] + np.arange(24) >= moment
        other_meters.append(
            replace(meter, load_kw=np.where(is_later, 3 - meter.load_kw, meter.load_kw))
        )
    others = random_sessions(seed + 1)
    other_sessions = pd.concat(
        [sessions[sessions.plug_in < moment], others[others.plug_in >= moment]]
    )

    lie = stratfed.Lie(np.random.default_rng(seed).uniform(-1, 1, (3, 24)))
    one = rows_of(street(folder, sessions, meters, **EVERYTHING), lie)
    other = rows_of(street(folder, other_sessions, other_meters, **EVERYTHING), lie)
    before = [rows[rows.start < moment].reset_index(drop=True) for rows in (one, other)]
    assert len(before[0]) and not one.equals(other)
    pd.testing.assert_frame_equal(*before, check_exact=True)


@settings(max_examples=15)
@given(st.integers(0, 999), st.sampled_from([(7, 1.4), (2, 1.4), (3, 3), (11, 0)]))
def test_every_session_gets_its_energy_within_its_limits(tmp_path_factory, seed, charger):
    limit_kw, min_kw = charger
    sessions = random_sessions(seed)
    keys = EVERYTHING | {"clients__charger_kw": limit_kw, "cars__min_kw": min_kw}
    game = street(tmp_path_factory.mktemp("street"), sessions, **keys)
    scheduled = sessions[sessions.plug_in >= START + TRAINING_DAYS]
    check_sessions_are_met(scheduled, rows_of(game), 1, limit_kw, min_kw)
    notes = game.rolling.notes
    left_out = notes["in the days that only train"]
    assert len(game.rolling.street.sessions) + left_out == len(sessions)


def one_night(folder, kwh, date="2013-01-20", days=30, first=START, **keys):
    """One home that draws 5 kW, or 1 kW from 01:00 to 03:00, and one session across midnight."""
    day_kw = np.where(np.isin(np.arange(24), [1, 2]), 1.0, 5.0)
    meter = Meter("a", first + np.arange(days), np.tile(day_kw, (days, 1)))
    evening = np.datetime64(f"{date}T22:00")
    sessions = pd.DataFrame(
        {"home": ["a"], "plug_in": evening, "plug_out": evening + 480, "kwh": kwh}
    )
    return street(folder, sessions, [meter], **keys)


def test_a_car_fills_the_valley_by_hand(tmp_path):
    game = one_night(tmp_path, 6)
    rows = rows_of(game)
    assert (rows.start.dt.hour.tolist(), rows.kw.tolist()) == ([1, 2], pytest.approx([3, 3]))
    assert numbers(game.truthful) == pytest.approx([6 * 0.16764 / 20, 5, 5])


def test_the_price_weight_moves_charging_to_cheap_slots(tmp_path):
    price = np.where(np.arange(24) == 23, 0.1, 1.0)
    rows = rows_of(one_night(tmp_path, 6, clients__price=price, centre__price_weight=50))
    assert (rows.start.dt.hour.tolist(), rows.kw.tolist()) == ([23], pytest.approx([6]))


@pytest.mark.parametrize(("date", "hours"), [("2013-03-30", 7), ("2013-10-26", 9)])
def test_a_night_with_a_clock_change_has_its_real_hours(tmp_path, date, hours):
    keys = {"data__timezone": "Europe/Berlin"}
    game = one_night(tmp_path, 100, date, first=np.datetime64(date) - 20, **keys)
    stratfed.solve(game).save(tmp_path / "out")
    rows = pd.read_csv(tmp_path / "out/schedules.csv")
    assert rows.kw.tolist() == [7] * hours
    assert (pd.to_datetime(rows.start, utc=True).diff()[1:] == pd.Timedelta("1h")).all()


def test_the_hindsight_optimum_matches_cvxpy(tmp_path):
    true = street(tmp_path).rolling.street
    theirs = cvxpy_flattest_kw(true.sessions, true.load_kw, tol_gap_rel=1e-12, tol_gap_abs=1e-12)
    assert true.baseline("perfect").charging_kw == pytest.approx(theirs, abs=0.01)


def test_charging_on_arrival_matches_acn_sim(tmp_path):
    true = street(tmp_path, in_whole_hours(random_sessions(0))).rolling.street
    theirs = acn_on_arrival_kw(true.sessions, 1)
    assert true.baseline("on-arrival").charging_kw[: len(theirs)] == pytest.approx(theirs, abs=1e-6)


@pytest.mark.parametrize(
    "keys",
    [
        {},
        EVERYTHING,
        {"noise__std_kw": [0.2, 0, 0], "noise__draws": 2, "centre__aggregator": "median"},
        {"model__kind": f"{PLUGINS.with_name('pca.py')}:FederatedPCA"},
        {"cars__uptake": 0.4, "data__timezone": "Australia/Sydney"},
        {"model__rounds": 2},
        {"clients__norm": [2, "inf", 1], "clients__delta": 1},
        {"clients__weights": np.linspace(1, 2, 24), "centre__price_weight": 1},
        {"clients__cost": f"{PLUGINS}:demand_charge"},
        {"centre__scope": "home", "centre__leave_one_out": True},
    ],
)
def test_flower_equals_the_game(tmp_path, keys):
    game = street(tmp_path, noise__mean_kw=np.linspace(-1, 1, 24), **keys)
    result = LocalGrid(game, tmp_path).run()
    assert numbers(result) == pytest.approx(numbers(game.play(game.scenario_noise)), 1e-9)


@pytest.mark.slow
def test_run_on_the_real_engine_writes_complete_schedules(tmp_path):
    game = street(tmp_path, **EVERYTHING, centre__billing="guarantee")
    lie = stratfed.Lie(label_kw=np.linspace(-1, 1, 24), need_factor=[2, 1, 1], window_cut=[0, 1, 0])
    result = stratfed.run(game, lie)
    assert numbers(result) == pytest.approx(numbers(game.play(lie)), 1e-9)
    rows = pd.read_csv(result.save(tmp_path / "out") / "schedules.csv", parse_dates=["start"])
    sessions = random_sessions(0)
    scheduled = sessions[sessions.plug_in >= START + TRAINING_DAYS]
    check_sessions_are_met(scheduled, rows, 1, min_kw=0)
    assert "The highest day: 2013-" in (tmp_path / "out/report.html").read_text()


def test_uptake_picks_nested_sets_and_is_a_sweep_axis():
    game = game_of(data__homes=8, data__slots=12, cars={})
    owners = [set(game.changed({"cars.uptake": share}).owners) for share in (0, 0.25, 0.5, 1)]
    assert [len(own) for own in owners] == [0, 2, 4, 8]
    assert owners[1] < owners[2]
    axes = [{"key": "cars.uptake", "values": [0, 1]}, {"slot": 0, "values": [0]}]
    rows = stratfed.sweep(game, axes).to_frame()
    assert rows.realised_peak_kw[0] < rows.realised_peak_kw[1] == game.truthful.realised_peak_kw


def test_nightly_sessions_cross_midnight():
    game = game_of(cars={}, data__slots=24, clients__window="23:00-01:00", clients__energy_kwh=14)
    assert set(rows_of(game).start.dt.hour) == {23, 0}
    assert game.truthful.cost == pytest.approx([14 * 0.16764] * 2)


def test_other_drivers_are_dealt_and_moved_by_whole_weeks(tmp_path):
    sessions = random_sessions(0, homes=2, days=21).assign(home=lambda s: "driver " + s.home)
    sessions[["plug_in", "plug_out"]] += pd.Timedelta(days=3000)
    game = street(tmp_path, sessions)
    assert (
        "dealt to the homes and moved by whole weeks"
        in game.sessions_as_json()["sessions"]["origin"]
    )
    week = 7 * 1440
    theirs = set(sessions.plug_in.to_numpy().astype("M8[m]").astype(int) % week)
    for home in game.homes:
        assert set(home.driver.plug_in.astype(int) % week) <= theirs
        assert home.driver.plug_in[-1] > START + 60


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cars": {}, "centre__alpha": 1}, "centre.alpha is for the paper's game"),
        ({"centre__price_weight": 1}, r"needs \[cars\]"),
        ({"cars__path": "s.csv", "clients__energy_kwh": 10}, "both give sessions"),
        ({"cars__min_kw": 8}, "above the 7 kW charger"),
    ],
)
def test_a_key_that_could_do_nothing_is_refused(keys, message):
    with pytest.raises(stratfed.InputError, match=message):
        game_of(**keys)


def test_inspect_tells_sessions_from_readings(tmp_path):
    sessions = random_sessions(0)
    sessions.to_csv(tmp_path / "s.csv", index=False)
    write_meters(tmp_path / "m.csv", awkward_meters())
    found = {
        name: json.loads(
            invoke("inspect", tmp_path / f"{name}.csv", "--json", "--out", tmp_path / name).stdout
        )
        for name in "sm"
    }
    assert found["s"]["sessions"]["count"] == len(sessions)
    assert "sessions" not in found["m"]


@pytest.mark.parametrize(
    ("name", "meters", "most_kw"),
    [("sgsc", "sgsc/32-homes-2013.csv", 33.5), ("london", "london/36-homes-2013.csv", 34.5)],
)
def test_real_streets(real_data, name, meters, most_kw):
    path = real_data / f"sessions/{name}-street.csv"
    keys = {"model.blocks": 16, "model.clusters": 16, "centre.aggregator": "recluster"}
    game = stratfed.Game({"data.path": real_data / meters, "cars.path": path} | keys)
    sessions = pd.read_csv(path, parse_dates=["plug_in", "plug_out"], dtype={"home": str})
    check_sessions_are_met(sessions[sessions.plug_in >= START + 56], rows_of(game), 0.5)
    true = game.rolling.street
    from_march = true.calendar.dates[true.calendar.dates >= np.datetime64("2013-03-01")]
    assert true.timeline.mean_peak(true.load_kw + operated(game).charging_kw, from_march) <= most_kw
