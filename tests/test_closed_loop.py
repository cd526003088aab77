"""Drivers who err, a limit that holds, and a centre that knows only the past."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stratfed
from stratfed.centre.step import step_by_step
from stratfed.charging.mistakes import with_mistakes
from stratfed.charging.schedulers.in_turn import MOST_TURNS, InTurn
from stratfed.charging.synthetic_drivers import synthetic_driver
from stratfed.game.street import EQUAL_SHARES, EVENLY, PERFECT, TIMERS
from stratfed.meters import Meter
from tests.helpers import START, awkward_meters, game_of, numbers
from tests.local_grid import LocalGrid
from tests.streets import operated, random_sessions, rows_of, street

LIVE = {"centre__limit_kw": 9, "centre__live_meter": True}
FORECAST = {"centre__limit_kw": 14}
CENTRES = {"flat": {"centre__price_weight": 1}, "live": LIVE, "forecast": FORECAST}
DAY = "2013-02-20"
NEXT_DAY = "2013-02-21"


def erring_sessions(seed, **size):
    """Synthetic. What is stated is hours out, and often too much."""
    sessions = random_sessions(seed, **size)
    rng = np.random.default_rng([seed, 1])
    late = pd.to_timedelta(rng.integers(-240, 300, len(sessions)), "min")
    return sessions.assign(
        stated_plug_out=sessions.plug_out + late,
        stated_kwh=sessions.kwh * rng.uniform(0.7, 2.5, len(sessions)),
    )


def few(folder, *rows, homes=2, **keys):
    """Some sessions on a street whose homes draw 1 kW each."""
    columns = ["home", "plug_in", "plug_out", "kwh", "stated_plug_out", "stated_kwh"]
    sessions = pd.DataFrame(rows, columns=columns[: len(rows[0])])
    meters = [Meter(f"h{h}", START + np.arange(70), np.ones((70, 48))) for h in range(homes)]
    return street(folder, sessions, meters, data__homes=homes, **keys)


def total_kw(game, charged):
    return game.evaluator.street.load_kw + charged.charging_kw


def total_cost(game, outcome):
    return outcome.cost * game.evaluator.clients[0].cost.days_counted


def price_file(folder, name, per_kwh):
    times = START.astype("M8[h]") + np.arange(len(per_kwh))
    pd.DataFrame({"start": times, "price (GBP/kWh)": per_kwh}).to_csv(folder / name, index=False)
    return {"path": str(folder / name)}


@pytest.mark.parametrize("centre", CENTRES)
@settings(max_examples=6)
@given(st.integers(0, 999), st.integers(25 * 24, 65 * 24))
def test_no_schedule_depends_on_what_comes_later(tmp_path_factory, centre, seed, hour):
    folder, moment = tmp_path_factory.mktemp("street"), START.astype("M8[h]") + hour
    meters = awkward_meters(days=70, slots=24, seed=seed)
    other_meters = []
    for meter in meters:
        is_later = meter.dates.astype("M8[h]")[:, None] + np.arange(24) >= moment
        other_meters.append(replace(meter, load_kw=np.where(is_later, 2.0, meter.load_kw)))

    sessions, others = erring_sessions(seed), erring_sessions(seed + 1)
    begun = sessions[sessions.plug_in < moment].copy()
    begun.loc[begun.plug_out > moment, "plug_out"] += pd.Timedelta(minutes=65)
    # Needs are cut to the stay, so only those that fit by now can stay as they are.
    for frame in sessions, begun:
        is_under_way = (frame.plug_in < moment) & (frame.plug_out > moment)
        room_kwh = 7 * (moment - frame.plug_in).dt.total_seconds() / 3600
        frame.loc[is_under_way, "kwh"] = np.minimum(frame.kwh, room_kwh)[is_under_way]
    later = others[others.plug_in > moment + 26]

    prices = np.random.default_rng(seed).uniform(0.1, 0.4, (2, 72 * 24))
    published = 24 * (hour // 24 + 1 + (hour % 24 > 16))
    prices[1, :published] = prices[0, :published]

    keys = CENTRES[centre]
    one = street(
        folder, sessions, meters, clients__price=price_file(folder, "a.csv", prices[0]), **keys
    )
    keys = keys | {"clients__price": price_file(folder, "b.csv", prices[1])}
    other = street(folder, pd.concat([begun, later]), other_meters, **keys)
    rows = rows_of(one), rows_of(other)
    before = [own[own.start < moment].reset_index(drop=True) for own in rows]
    assert len(before[0]) and not rows[0].equals(rows[1])
    pd.testing.assert_frame_equal(*before, check_exact=True)


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from([None, "evenly"]))
def test_a_live_meter_holds_the_limit_under_any_scheduler(tmp_path_factory, seed, scheduler):
    keys = LIVE | {"centre__scheduler": scheduler, "centre__limit_kw": 6}
    game = street(tmp_path_factory.mktemp("street"), erring_sessions(seed), **keys)
    charged = operated(game)
    own = game.evaluator.street
    assert (total_kw(game, charged) <= np.maximum(6, own.load_kw) + 1e-9)[own.is_played].all()
    assert total_kw(game, own.baseline(TIMERS)).max() > 12
    assert (charged.drawn_kw <= own.sessions.limit_kw + 1e-9).all()
    assert (own.sessions.sums(charged.drawn_kw) <= own.sessions.need + 1e-5).all()


def test_among_many_cars_plans_are_kept_yet_needs_are_met_and_the_load_is_flat():
    game = game_of(data__homes=200, data__synthetic_days=18, cars={})
    evaluator = game.evaluator
    profile = game.profile_of(stratfed.Lie())
    claim = evaluator.claimed(evaluator.lies_of(profile)).joined
    scheduler = InTurn(game.scenario, evaluator.period, claim)
    (estimate_kw,) = evaluator.estimates_under(profile)
    compiled_kw = scheduler.shortcut(estimate_kw)
    sessions = claim.sessions
    assert np.bincount(sessions.step).max() > 2 * MOST_TURNS
    assert step_by_step(scheduler, estimate_kw) == pytest.approx(compiled_kw, abs=1e-6)
    assert sessions.sums(compiled_kw) == pytest.approx(sessions.need)
    assert (compiled_kw <= sessions.limit_kw + 1e-9).all()
    flattest_kw, even_kw = (
        evaluator.street.baseline(way).outcome.realised_peak_kw for way in (PERFECT, EVENLY)
    )
    assert game.truthful.realised_peak_kw < (flattest_kw + even_kw) / 2


@pytest.mark.parametrize("centre", CENTRES)
def test_the_compiled_loop_is_the_step_called_at_each_event(tmp_path, centre):
    prices = price_file(tmp_path, "p.csv", np.random.default_rng(0).uniform(0.1, 0.4, 72 * 24))
    game = street(tmp_path, erring_sessions(3), clients__price=prices, **CENTRES[centre])
    evaluator = game.evaluator
    profile = game.profile_of(stratfed.Lie(timer=[0, 0, 1], early_cut=[0, 0.5, 0]))
    claim = evaluator.claimed(evaluator.lies_of(profile)).joined
    own = evaluator.centre
    scheduler = own.scheduler(game.scenario, evaluator.period, claim, own.metered_kw)
    (estimate_kw,) = evaluator.estimates_under(profile)
    compiled_kw = scheduler.shortcut(estimate_kw)
    assert compiled_kw.sum() > 1000
    assert step_by_step(scheduler, estimate_kw) == pytest.approx(compiled_kw, abs=1e-6)


@pytest.mark.parametrize("centre", CENTRES)
@pytest.mark.parametrize("billing", ["as-drawn", "guarantee"])
def test_flower_plays_the_closed_loop_in_four_exchanges(tmp_path, centre, billing):
    prices = price_file(tmp_path, "p.csv", np.random.default_rng(0).uniform(0.1, 0.4, 72 * 24))
    keys = CENTRES[centre] | {"centre__billing": billing, "clients__price": prices}
    game = street(tmp_path, erring_sessions(1), **keys)
    lie = stratfed.Lie(
        need_factor=[2, 1, 1], window_cut=[0, 0.5, 0], extra_hours=[3, 0, 0], timer=[0, 0, 1]
    )
    for profile in stratfed.Lie(), lie:
        grid = LocalGrid(game, tmp_path)
        result, outcome = grid.run(profile), game.play(profile)
        assert numbers(result) == pytest.approx(numbers(outcome), abs=1e-9)
        assert result["short_share"] == pytest.approx(outcome.short_share, abs=1e-6)
        assert outcome.short_share > 0.005
        assert len(grid.replies) == 4 * 3


def test_a_car_that_leaves_early_is_short_and_that_costs_its_driver(tmp_path):
    row = "h0", f"{DAY} 18:00", f"{DAY} 23:00", 14, f"{NEXT_DAY} 07:00", 14
    game = few(tmp_path, row, cars__short_price=2)
    timers = game.evaluator.street.baseline(TIMERS)  # an hour from 22:00
    assert timers.outcome.short_share == pytest.approx(0.5)
    assert total_cost(game, timers.outcome) == pytest.approx([7 * 0.16764 + 7 * 2, 0])
    assert game.play(stratfed.Lie(timer=True)).cost == pytest.approx(timers.outcome.cost)


def test_a_car_that_stays_or_takes_more_than_it_said_is_still_filled(tmp_path):
    rows = [
        ("h0", f"{DAY} 18:00", f"{NEXT_DAY} 07:00", 30, f"{DAY} 19:00", 5),
        ("h1", f"{DAY} 18:00", f"{NEXT_DAY} 07:00", 20, f"{NEXT_DAY} 07:00", 8),
    ]
    game = few(tmp_path, *rows, **LIVE | {"centre__limit_kw": 20})
    assert game.truthful.short_share == 0
    assert (rows_of(game).groupby("home").kw.sum() / 2).tolist() == pytest.approx([30, 20])


def test_the_parts_of_a_slot_at_both_ends_are_used(tmp_path):
    game = few(tmp_path, ("h0", f"{DAY} 18:15", f"{DAY} 19:15", 7))
    assert rows_of(game).kw.tolist() == pytest.approx([3.5, 7, 3.5])


def test_the_least_slack_is_served_first(tmp_path):
    rows = [
        ("h0", f"{DAY} 22:00", f"{NEXT_DAY} 07:00", 14),
        ("h1", f"{DAY} 22:30", f"{NEXT_DAY} 00:30", 14),
    ]
    game = few(tmp_path, *rows, **LIVE)
    assert game.truthful.short_share == 0
    shares = game.evaluator.street.baseline(EQUAL_SHARES, None, 9)
    assert total_kw(game, shares).max() == pytest.approx(9)
    assert shares.outcome.short_share == pytest.approx(7 / 28)  # half of the room for two hours


def test_a_driver_who_always_leaves_early_is_learnt(tmp_path):
    dates = START + np.arange(69)
    rows = [
        (home, f"{d} 18:00", f"{d + late} {time}", 14, f"{d + 1} 07:00", 14)
        for d in dates
        for home, late, time in (("h0", 0, "21:00"), ("h1", 1, "07:00"))
    ]
    game = few(tmp_path, *rows, **LIVE | {"centre__limit_kw": 30})
    last_weeks = rows_of(game).query("start >= '2013-02-20' and start < '2013-03-06'")
    assert (last_weeks.groupby("home").kw.sum() / 2).tolist() == pytest.approx([196, 196])
    assert last_weeks.query("home == 'h1'").start.dt.hour.min() == 22
    assert game.evaluator.street.baseline(TIMERS).outcome.short_share == pytest.approx(0.5)


def test_the_margin_is_learnt_from_the_homes_errors(tmp_path):
    def most_charging_kw(spread_kw):
        rng = np.random.default_rng(0)
        meters = [
            Meter(f"h{h}", START + np.arange(70), 2 + spread_kw * rng.uniform(-1, 1, (70, 24)))
            for h in range(3)
        ]
        return operated(street(tmp_path, meters=meters, **FORECAST)).charging_kw.max()

    assert 7.5 < most_charging_kw(0.01) <= 8.01
    assert most_charging_kw(1.5) < 5


def test_a_wider_claim_is_billed_for_the_real_hours(tmp_path):
    row = "h0", f"{DAY} 18:00", f"{DAY} 20:00", 14, f"{NEXT_DAY} 07:00", 91
    game = few(tmp_path, row, centre__billing="guarantee")
    assert total_cost(game, game.truthful)[0] == pytest.approx(14 * 0.6039)


@settings(max_examples=10)
@given(st.integers(0, 999), st.sampled_from(list(CENTRES)))
def test_no_lie_lowers_a_guaranteed_cost_of_exact_drivers(tmp_path_factory, seed, centre):
    keys = CENTRES[centre] | {"centre__billing": "guarantee"}
    if centre != "flat":
        keys["centre__limit_kw"] = 60
    game = street(tmp_path_factory.mktemp("street"), random_sessions(seed), **keys)
    rng = np.random.default_rng(seed)
    lie = stratfed.Lie(
        need_factor=rng.choice([1, 1.5, 4], 3),
        window_cut=rng.choice([0, 0.5, 1], 3),
        early_cut=rng.choice([0, 0.5, 1], 3),
        extra_hours=rng.choice([0, 2, 12], 3),
        timer=rng.random(3) < 0.2,
    )
    assert (game.play(lie).cost >= game.truthful.cost - 1e-6).all()


def test_even_charging_keeps_the_minimum_power(tmp_path):
    game = few(tmp_path, ("h0", f"{DAY} 18:00", f"{NEXT_DAY} 06:00", 3))
    drawn_kw = game.evaluator.street.baseline(EVENLY).drawn_kw
    assert drawn_kw[:6] == pytest.approx([1.4, 1.4, 1.4, 1.4, 0.4, 0])
    assert operated(game.changed({"centre.scheduler": "evenly"})).drawn_kw == pytest.approx(
        drawn_kw
    )


def test_mistakes_have_the_real_quantiles_and_scale():
    drivers = [synthetic_driver(f"d{n}", START, START + 60, 0) for n in range(400)]
    drivers = [own.some(own.plug_out - own.plug_in > np.timedelta64(10, "h")) for own in drivers]
    erring = [with_mistakes(own, 1, 0) for own in drivers]
    late_h = np.concatenate([own.stated_late_min for own in erring]) / 60
    ratio = np.concatenate([own.stated_kwh / own.kwh for own in erring])
    assert np.quantile(late_h, [0.1, 0.5, 0.9]) == pytest.approx([-5.4, -0.4, 4.2], abs=0.9)
    assert np.median(ratio) == pytest.approx(1.73, abs=0.12)
    assert with_mistakes(drivers[0], 0, 0).is_exact
    shares = [game_of(cars={"mistakes": m}, data__homes=8).truthful.short_share for m in (0, 1)]
    assert shares[0] == 0 < shares[1]


def test_a_plan_uses_a_partly_published_day_and_names_who_is_short(tmp_path):
    prices = np.full(51 * 24 + 23, 0.6)  # the last day ends at 23:00
    prices[51 * 24 + 3 : 51 * 24 + 5] = 0.05
    rows = [(f"h{h}", f"{DAY} 10:00", f"{NEXT_DAY} 07:00", 14) for h in range(2)]
    game = few(
        tmp_path,
        rows[0],
        clients__price=price_file(tmp_path, "p.csv", prices),
        centre__price_weight=100,
    )
    assert set(stratfed.plan(game, f"{DAY}T18:00").to_frame().start.dt.hour) == {3, 4}

    rows = [(f"h{h}", f"{DAY} 18:00", f"{DAY} 20:00", 14) for h in range(2)]
    homes = stratfed.plan(few(tmp_path, *rows, centre__limit_kw=13), f"{DAY}T18:00").as_json()[
        "homes"
    ]
    assert sum(home["kwh"] for home in homes) == pytest.approx(2 * (13 - 2 - 2), abs=0.1)
    assert sum(home["kwh"] + home["short_kwh"] for home in homes) == pytest.approx(28)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"centre__limit_kw": 9}, r"needs \[cars\]"),
        ({"cars": {}, "centre__live_meter": True}, "needs centre.limit_kw"),
        ({"cars": {}, "centre__limit_kw": 9, "centre__price_weight": 1}, "no use under"),
        ({"clients__lies": ["early"]}, r"needs \[cars\]"),
    ],
)
def test_a_key_without_effect_is_refused(keys, message):
    with pytest.raises(stratfed.InputError, match=message):
        game_of(**keys)


@pytest.mark.parametrize(
    ("meters", "name", "rating_kw"),
    [("sgsc/32-homes-2013.csv", "sgsc", 55), ("london/36-homes-2013.csv", "london", 49)],
)
def test_real_streets_hold_their_ratings(real_data, meters, name, rating_kw):
    def judged(game):
        own = game.evaluator.street
        charged, timers = operated(game), own.baseline(TIMERS)
        dearer = (charged.outcome.cost - charged.short_cost) - (
            timers.outcome.cost - timers.short_cost
        )
        load_kw = total_kw(game, charged)[own.is_played]
        return load_kw, charged.outcome.short_share, timers.outcome.short_share, 365 * dearer.mean()

    erring = stratfed.Game(
        {
            "data": {"path": real_data / meters},
            "cars": {"path": real_data / f"sessions/{name}-street-stated.csv"},
        }
    )
    live = erring.changed({"centre.limit_kw": rating_kw, "centre.live_meter": True})
    load_kw, short, timers_short, dearer = judged(live)
    assert load_kw.max() <= rating_kw + 1e-9 and short < min(0.01, timers_short) and dearer < 25
    load_kw, short, _, dearer = judged(
        live.changed({"cars.path": real_data / f"sessions/{name}-street.csv"})
    )
    assert load_kw.max() <= rating_kw + 1e-9 and short < 0.0005 and dearer < 10
    load_kw, short, _, _ = judged(erring.changed({"centre.limit_kw": rating_kw}))
    assert (load_kw > rating_kw + 1e-9).sum() / 2 <= 4
    assert load_kw.max() <= 1.05 * rating_kw and short <= 0.025
