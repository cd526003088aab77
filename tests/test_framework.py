"""The general framework: any model, decision, payment and lie, in memory and on Flower.

All homes and sessions are synthetic.
"""

import inspect
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import stratfed
from server_app.main import run_job
from stratfed import InputError, Lie
from stratfed.game import _fast
from stratfed.protocol.job import Member, job_of
from tests.helpers import awkward_meters, game_on, numbers, write_meters
from tests.local_grid import LocalGrid
from tests.signed_model import Signed
from tests.streets import rows_of

SLOTS = 6
PRICES = [0.1, 0.2, 0.3, 0.6, 0.5, 0.2]
GAMES = {"paper": {}, "cars": {"cars": {}}}
in_both_games = pytest.mark.parametrize("which", GAMES)


def meters():
    """Homes 0 and 2 never export, and no two have the same days."""
    first, *others = awkward_meters(days=20, slots=SLOTS)
    return [replace(first, dates=first.dates[:-3], load_kw=first.load_kw[:-3]), *others]


def small(which="paper", homes=None, **keys):
    return game_on(homes or meters(), **{"clients__price": PRICES} | GAMES[which] | keys)


def some_noise(game):
    return np.random.default_rng(0).uniform(-0.5, 0.5, game.noise_shape)


def assert_close(one, other):
    np.testing.assert_allclose(one, other, rtol=0, atol=1e-9, equal_nan=False)


def assert_differs(one, other):
    assert np.abs(numbers(one) - numbers(other)).max() > 1e-4


def assert_flower_agrees(game, lie, folder):
    """Returns the run."""
    run = stratfed.run(game, lie, engine=LocalGrid(game, folder).engine)
    detail = game.detail(lie)
    assert_close(numbers(run), numbers(game.play(lie)))
    assert_close(numbers(run), numbers(detail.outcome))
    assert_close(run.as_json()["model"], detail.model)
    assert_close(run.federated.reports, detail.reports)
    return run


def weights_of(homes):
    days = np.array([len(meter.dates) for meter in homes])
    return days / days.sum()


# Models


class Shaped(Signed):
    """The same idea, in parameters of any shape that a fixed matrix turns into a day."""

    def __init__(self, shape):
        self.shape = shape
        self.basis = np.random.default_rng(1).normal(size=(np.prod(shape), SLOTS)) / 3

    def fit(self, days_kw):
        return self.refit(np.zeros(self.shape), days_kw)

    def refit(self, parameters, days_kw):
        error_kw = days_kw - self.decode(parameters, self.encode(parameters, days_kw))
        return parameters + 0.3 * (self.basis @ error_kw.mean(axis=0)).reshape(self.shape)

    def decode(self, parameters, codes):
        assert parameters.shape == self.shape
        return codes + parameters.ravel() @ self.basis


class MeanDay:
    """The estimate is the shared model, and a code is the day's mean."""

    def fit(self, days_kw):
        return days_kw.mean(axis=0)

    def encode(self, parameters, days_kw):
        return days_kw.mean(axis=1, keepdims=True)

    def decode(self, parameters, codes):
        return np.tile(parameters, (len(codes), 1))


def plain_fedavg(homes, noise_kw, shifts_kw=(0, 0, 0), rounds=6):
    """`Signed` under FedAvg, with nothing of stratfed's."""
    shared = np.zeros(SLOTS)
    for _ in range(rounds):
        total = np.zeros(SLOTS)
        for meter, own_kw, shift_kw in zip(homes, noise_kw, shifts_kw, strict=True):
            step = np.zeros(SLOTS)
            for day_kw in meter.load_kw + shift_kw:
                step += np.tanh(day_kw - day_kw.mean() - shared) / len(meter.dates)
            total += len(meter.dates) * (shared + 0.4 * step + own_kw)
        shared = total / sum(len(meter.dates) for meter in homes)
    return shared


def test_six_rounds_of_a_signed_model_are_fedavg():
    game = small(model__kind=Signed(), model__rounds=6)
    noise_kw = some_noise(game)
    expected = plain_fedavg(meters(), noise_kw)
    assert expected.min() < -0.1
    assert np.abs(expected - plain_fedavg(meters(), noise_kw, rounds=5)).max() > 1e-3
    assert_close(game.detail(noise_kw).model, expected)


@pytest.mark.slow
def test_six_rounds_are_fedavg_on_real_flower():
    game = small(model__kind=f"{inspect.getfile(Signed)}:Signed", model__rounds=6)
    noise_kw = some_noise(game)
    run = stratfed.run(game, noise_kw)
    assert_close(run.as_json()["model"], plain_fedavg(meters(), noise_kw))
    assert_close(numbers(run), numbers(game.play(noise_kw)))


@pytest.mark.parametrize("lie", ["report", "shift"])
def test_lying_pays_over_six_rounds(lie):
    game = small(model__kind=Signed(), model__rounds=6, clients__lies=[lie])
    reply = game.best_response(0, Lie())
    profile = game.profile_of(Lie()).copy()
    profile[[0]] = reply.lie
    assert reply.gain > 0.01
    assert_close(game.truthful.cost[0] - game.play(profile).cost[0], reply.gain)


SHAPES = (5,), (2, 3), (2, 1, 2)
with_each_shape = pytest.mark.parametrize("shape", SHAPES, ids=str)


def shaped(shape, which="paper", **keys):
    return small(which, model__kind=Shaped(shape), model__rounds=2, **keys)


@in_both_games
@with_each_shape
def test_any_shape_is_played_and_run(tmp_path, shape, which):
    game = shaped(shape, which, noise__std_kw=[0, 0.2, 0], noise__draws=2)
    assert game.noise_shape == (3, *shape)
    noise = some_noise(game)
    run = assert_flower_agrees(game, noise, tmp_path)
    assert_differs(run, game.truthful)
    assert_close(game.play(np.stack([0 * noise, noise])).cost, [game.truthful.cost, run.cost])
    assert_close(run.game.scenario_noise, noise)


def midrange(reports, weights):
    return (reports.min(axis=0) + reports.max(axis=0)) / 2


def clipped(reports, weights):
    middle = np.median(reports, axis=0)
    distances = [np.linalg.norm((report - middle).ravel()) for report in reports]
    kept = np.minimum(1, np.median(distances) / np.array(distances))
    return middle + np.tensordot(weights * kept, reports - middle, 1)


AGGREGATORS = {
    "median": lambda reports, weights: np.median(reports, axis=0),
    "trimmed-mean": lambda reports, weights: np.sort(reports, axis=0)[1],
    "clipping": clipped,
    midrange: midrange,
}


@with_each_shape
@pytest.mark.parametrize("aggregator", AGGREGATORS)
def test_any_shape_is_aggregated(shape, aggregator):
    trim = {"centre__trim": 0.4} if aggregator == "trimmed-mean" else {}
    game = shaped(shape, centre__aggregator=aggregator, **trim)
    detail = game.detail(some_noise(game))
    assert_close(detail.model, AGGREGATORS[aggregator](detail.reports, weights_of(meters())))


@pytest.mark.parametrize(
    ("shape", "which"), [*((shape, "paper") for shape in SHAPES), (SHAPES[2], "cars")], ids=str
)
def test_any_shape_is_solved(tmp_path, shape, which):
    game = shaped(shape, which, clients__honest=[1, 2], search__starts=1, search__steps=2)
    solved = stratfed.solve(game)
    assert solved.shown.noise_kw.shape == (3, *shape)
    assert game.play(solved.shown.lies).cost[0] < game.truthful.cost[0] - 1e-3
    solved.save(tmp_path / "out")


def defended(game_name, remedy="median", **keys):
    sizes = {"defend__shares": [1.0], "defend__rounds": 1, "defend__remedies": [remedy]}
    return stratfed.defend(small(defend__game=game_name, **sizes | keys))


@pytest.mark.parametrize("game_name", ["paper", "rolling"])
@with_each_shape
def test_any_shape_is_defended(shape, game_name):
    result = defended(game_name, model__kind=Shaped(shape))
    assert result.games["median"].noise_shape == (3, *shape)
    assert result.to_frame().gain_per_year.max() > 0


@with_each_shape
def test_any_shape_is_swept(shape):
    """A slot or a direction counts the parameters in order."""
    game = shaped(shape)
    direction = np.linspace(-1, 1, np.prod(shape))
    axes = [
        {"home": 0, "slot": 3, "values": [0, 1]},
        {"home": 1, "direction": direction.tolist(), "values": [0, 2]},
    ]
    swept = stratfed.sweep(game, axes)
    noise = np.zeros(game.noise_shape)
    noise[0].flat[3] = 1
    noise[1].flat = 2 * direction
    assert_close(swept.to_frame().filter(like="cost_").iloc[-1], game.play(noise).cost)
    assert "parameter 3" in swept.plot().axes[0].get_xlabel()
    for axis in {"slot": len(direction)}, {"direction": "heuristic"}:
        with pytest.raises(InputError, match=r"sweep\.axes: with \d parameters"):
            stratfed.sweep(game, [axis | {"values": [1]}])


class Yesterday:
    """Its estimate is the last day that it has read. It keeps all that it was shown."""

    past_days = 2

    def __init__(self):
        self.shown = []

    def fit(self, days_kw, past_kw):
        return self.refit(np.ones(1), days_kw, past_kw)

    def refit(self, parameters, days_kw, past_kw):
        self.shown.append((days_kw, past_kw))
        return parameters

    def encode(self, parameters, days_kw, past_kw):
        return past_kw[:, -1]

    def decode(self, parameters, codes):
        return parameters * codes


@in_both_games
def test_past_days_are_the_readings_before(tmp_path, which):
    model = Yesterday()
    game = small(which, model__kind=model, model__rounds=2)
    (estimate_kw,) = game.evaluator.estimates_under(game.profile_of(Lie()))
    period = game.evaluator.period
    for date in period.played[period.played > period.first]:
        coding = [meter for meter in meters() if which == "cars" or date in meter.dates]
        expected_kw = sum(meter.load_kw[meter.dates < date][-1] for meter in coding)
        assert_close(estimate_kw[0, (date - period.first).astype(int)], expected_kw)

    past_of = {}
    for meter in meters():
        padded_kw = np.vstack([np.zeros((2, SLOTS)), meter.load_kw])
        past_of |= {day.tobytes(): padded_kw[n : n + 2] for n, day in enumerate(meter.load_kw)}
    assert len(model.shown) >= 2 * 3
    for days_kw, past_kw in model.shown:
        assert_close(past_kw, [past_of[day_kw.tobytes()] for day_kw in days_kw])
    lie = Lie(some_noise(game), label_kw=0.1, shift_kw=0.2)
    assert_flower_agrees(game, lie, tmp_path)


class MeanLoad(MeanDay):
    is_load = True


@pytest.mark.parametrize("model", [MeanDay(), MeanLoad()], ids=["signed", "load"])
def test_only_a_load_has_a_floor(tmp_path, model):
    game = small(model__kind=model)
    true_kw = np.array([meter.load_kw.mean(axis=0) for meter in meters()])
    expected_kw = true_kw - 5
    if isinstance(model, MeanLoad):
        expected_kw = np.maximum(expected_kw, true_kw.min(axis=1, keepdims=True).clip(max=0))
    run = assert_flower_agrees(game, Lie(noise_kw=-5), tmp_path)
    assert_close(run.federated.reports, expected_kw)


def test_each_round_has_fresh_noise():
    """With one draw again and again, two rounds of `Still` would hold twice the noise of one."""

    class Still(MeanDay):
        def refit(self, parameters, days_kw):
            return parameters

    def noise_after(rounds):
        keys = {"model__kind": Still(), "model__rounds": rounds}
        noisy = small(noise__std_kw=1, noise__draws=1, **keys)
        return noisy.detail(Lie()).model - small(**keys).detail(Lie()).model

    first = noise_after(1)
    second = noise_after(2) - first
    assert np.abs(second).max() > 0.1
    assert np.abs(second - first).max() > 0.1


# Lies

SHIFTS_KW = np.array([[0.5, 0, 0, 1, 0, 2], [0] * SLOTS, [0, 1, 0, 0, 0, 0]])


def test_a_shift_is_training_on_shifted_days():
    game = small(model__kind=Signed(), model__rounds=6)
    expected = plain_fedavg(meters(), (0, 0, 0), SHIFTS_KW)
    assert_close(game.detail(Lie(shift_kw=SHIFTS_KW)).model, expected)
    assert_close(game.detail(Lie()).model, plain_fedavg(meters(), (0, 0, 0)))


def test_a_shift_makes_no_new_export():
    reports_kw = small(model__kind=MeanDay()).detail(Lie(shift_kw=-1)).reports
    assert_close(reports_kw[0], (meters()[0].load_kw - 1).clip(min=0).mean(axis=0))


def test_a_weight_is_believed_in_a_study_and_capped_by_a_roster(tmp_path):
    game = small(model__kind=MeanDay())
    lie = Lie(weight_factor=[4, 1, 0.5])
    days_kw = [meter.load_kw.mean(axis=0) for meter in meters()]
    honest = weights_of(meters())
    assert_close(game.detail(lie).model, np.average(days_kw, 0, honest * [4, 1, 0.5]))
    capped = LocalGrid(game, tmp_path, caps_weights=True).run(lie)
    assert_close(capped["model"], np.average(days_kw, 0, honest * [1, 1, 0.5]))


class Boastful:
    """A user's lie that is a shift and a weight in one."""

    name = "boastful"
    sizes = (1.0,)

    def train(self, days_kw, size, car):
        return days_kw + size

    def weight(self, days, size, car):
        return days * (1 + size)

    def claim(self, sessions, size, car):
        return sessions


@in_both_games
def test_a_users_lie_trains_and_weighs(tmp_path, which):
    game = small(which, clients__lies=[Boastful()])
    run = assert_flower_agrees(game, Lie(boastful=[2, 0, 0]), tmp_path)
    built_in = Lie(shift_kw=[[2] * SLOTS, [0] * SLOTS, [0] * SLOTS], weight_factor=[3, 1, 1])
    assert_close(numbers(run), numbers(game.play(built_in)))
    assert_differs(run, game.truthful)


@in_both_games
def test_an_absent_home_tells_no_other_lie(which):
    game = small(which, clients__lies=[Boastful()])
    others = Lie(boastful=[1, 0, 0], need_factor=[2, 1, 1], window_cut=[1, 0, 0])
    absent = Lie(absent=[1, 0, 0])
    assert_close(numbers(game.play(others.replaced(**absent.told()))), numbers(game.play(absent)))


@in_both_games
@pytest.mark.parametrize("billing", ["as-drawn", "guarantee"])
def test_an_absent_home_pays_its_tariff_for_its_timer(which, billing):
    game = small(which, centre__billing=billing)
    timers = small(which).play(Lie(timer=True))
    assert_close(game.play(Lie(absent=[0, 1, 0])).cost[1], timers.cost[1])
    nobody = game.play(Lie(absent=True))
    assert_close(nobody.cost, timers.cost)
    assert_close(nobody.realised_peak_kw, timers.realised_peak_kw)


@pytest.mark.parametrize("keys", [{"model__rounds": 3}, {"centre__aggregator": "median"}], ids=str)
def test_the_model_is_that_of_the_homes_that_take_part(keys):
    without = small(homes=meters()[::2], **keys).detail(Lie())
    assert_close(small(**keys).detail(Lie(absent=[0, 1, 0])).model, without.model)


SETTINGS = {
    "plain": {},
    "rounds": {"model__rounds": 2, "noise__std_kw": 0.1, "noise__draws": 2},
    "signed": {"model__kind": Signed(), "model__rounds": 2},
    "guarantee": {"centre__billing": "guarantee", "centre__calibrate": True},
    "leave-one-out": {"centre__leave_one_out": True, "centre__scope": "home"},
}
LIES = {
    "shift": Lie(shift_kw=SHIFTS_KW),
    "weight": Lie(weight_factor=[9, 1, 0.5]),
    "one absent": Lie(absent=[0, 1, 0]),
    "two absent": Lie(absent=[1, 1, 0]),
    "all absent": Lie(absent=True),
}


@in_both_games
@pytest.mark.parametrize("setting", SETTINGS)
def test_flower_agrees_on_each_lie(tmp_path, setting, which):
    game = small(which, **SETTINGS[setting])
    for lie in LIES.values():
        run = assert_flower_agrees(game, lie, tmp_path)
        assert np.abs(run.as_json()["model"] - game.detail(Lie()).model).max() > 1e-4


@in_both_games
@pytest.mark.parametrize("setting", ["rounds", "signed", "guarantee"])
def test_an_absent_homes_replies_hold_nothing_of_its_readings(tmp_path, setting, which):
    def replies(change_kw, absent):
        homes = meters()
        homes[1].load_kw[:] += change_kw
        said = []

        def keep(place, message, reply):
            if place == 1:
                said.extend((name, a.numpy()) for name, a in reply.content["arrays"].items())
            return reply

        LocalGrid(small(which, homes, **SETTINGS[setting]), tmp_path, keep).run(Lie(absent=absent))
        return [(name, values.tolist()) for name, values in said]

    change_kw = np.random.default_rng(0).normal(size=meters()[1].load_kw.shape)
    said = replies(0, [0, 1, 0])
    assert said == replies(change_kw, [0, 1, 0])
    assert said != replies(0, False)
    assert not any(np.any(values) for name, values in said if name in ("need", "past_need"))


# Payments


def score(evidence):
    """It depends on everything in the evidence."""
    homes = len(evidence.weights)
    mean_day_kw = evidence.feeder_kw.mean(axis=0) / homes
    miss_kw = np.abs(evidence.reports - mean_day_kw).reshape(homes, -1).mean(axis=1)
    error_kw = np.abs(evidence.estimate_kw - evidence.feeder_kw).mean()
    said = evidence.codes.mean(axis=(1, 2)) + evidence.present.mean(axis=1)
    return miss_kw + evidence.weights * (error_kw + evidence.model.mean()) + 0.01 * said


def fine(evidence):
    """For a report that strays from the others'."""
    strays_kw = evidence.reports - np.median(evidence.reports, axis=0)
    return 100 * np.abs(strays_kw).reshape(len(strays_kw), -1).mean(axis=1)


def evidence_of(lie, **keys):
    seen = []
    game = small(centre__payment=lambda own: seen.append(own) or [1, 2, 3], **keys)
    return game, game.play(lie), seen


def on_dates(meter, dates):
    """Zero on a date that it lacks."""
    by_date = dict(zip(meter.dates, meter.load_kw, strict=True))
    return np.array([by_date.get(date, np.zeros(SLOTS)) for date in dates])


@pytest.mark.parametrize("held_out", [0, 0.5])
def test_a_payment_sees_what_was_said_and_metered(held_out):
    keys = {"model__kind": MeanDay(), "data__held_out": held_out}
    lie = Lie(noise_kw=SHIFTS_KW, label_kw=0.25, weight_factor=[2, 1, 1])
    game, outcome, (evidence,) = evidence_of(lie, **keys)
    days_kw = np.array([on_dates(meter, game.calendar.dates) for meter in meters()])
    present = days_kw.any(axis=2)
    reports_kw = [home.training_kw.mean(axis=0) for home in game.homes] + SHIFTS_KW
    days = np.array([len(home.training_kw) for home in game.homes]) * [2, 1, 1]
    model_kw = np.average(reports_kw, 0, days)

    assert isinstance(evidence, stratfed.Evidence)
    assert_close(evidence.weights, days / days.sum())
    assert_close(evidence.reports, reports_kw)
    assert_close(evidence.model, model_kw)
    assert_close(evidence.present, present)
    assert_close(evidence.codes[..., 0], (days_kw.mean(axis=2) + 0.25) * present)
    assert_close(evidence.feeder_kw, days_kw.sum(axis=0))
    assert_close(evidence.estimate_kw, present.sum(axis=0)[:, None] * model_kw)
    assert_close(outcome.cost - small(**keys).play(lie).cost, [1, 2, 3])


@in_both_games
def test_an_absent_home_is_not_paid_or_shown(which):
    lie = Lie(absent=[0, 1, 0])
    _, outcome, seen = evidence_of(lie, which=which, model__kind=MeanDay())
    assert seen
    assert_close(outcome.cost - small(which, model__kind=MeanDay()).play(lie).cost, [1, 0, 3])
    for evidence in seen:
        for values in evidence.weights, evidence.reports, evidence.codes, evidence.present:
            assert values[0].any()
            assert not values[1].any()


def test_with_cars_each_fit_has_its_own_evidence():
    homes = awkward_meters(days=100, slots=SLOTS)
    game, outcome, seen = evidence_of(Lie(), which="cars", homes=homes)
    assert len(seen) == len(game.evaluator.period.refits) > 1
    total_kw = sum(on_dates(meter, game.calendar.dates) for meter in homes)
    assert_close(np.vstack([evidence.feeder_kw for evidence in seen]), total_kw)
    assert_close(seen[0].model, game.detail(Lie()).model)
    assert np.abs(seen[1].model - seen[0].model).max() > 1e-3
    assert_close(outcome.cost - small("cars", homes).truthful.cost, [1, 2, 3])


@in_both_games
def test_a_payment_reads_the_substations_file(tmp_path, which):
    feeder = awkward_meters(homes=1, days=18, slots=SLOTS, seed=5)[0]
    substation = {"centre__substation": {"path": write_meters(tmp_path / "f.csv", [feeder])}}
    game, _, (evidence,) = evidence_of(Lie(), which=which, **substation)
    assert_close(evidence.feeder_kw, feeder.load_kw[np.isin(feeder.dates, game.calendar.dates)])
    game = small(which, centre__payment=score, **substation)
    assert_flower_agrees(game, some_noise(game), tmp_path)


@pytest.mark.parametrize("keys", [{}, {"noise__std_kw": 0.1, "noise__draws": 2}], ids=str)
def test_the_compiled_path_pays_as_the_reference_does(keys):
    game = small(centre__payment=score, **keys)
    assert isinstance(game._path, _fast.Path)
    noise = np.stack([some_noise(game), -some_noise(game)])
    assert_close(game.play(noise).cost, [game.detail(own).outcome.cost for own in noise])
    assert_differs(game.truthful, small(**keys).truthful)


@pytest.mark.parametrize(
    ("which", "keys"),
    [("paper", {"data__held_out": 0.5})]
    + [(which, keys) for which in GAMES for keys in SETTINGS.values()],
    ids=["held out", *(f"{which}, {setting}" for which in GAMES for setting in SETTINGS)],
)
def test_flower_pays_as_the_game_does(tmp_path, which, keys):
    game = small(which, centre__payment=score, **keys)
    lie = Lie(some_noise(game), label_kw=0.3, weight_factor=[2, 1, 1], absent=[0, 0, 1])
    assert_differs(assert_flower_agrees(game, lie, tmp_path), small(which, **keys).play(lie))


def alike():
    return [replace(meters()[2], id=f"h{home}") for home in range(3)]


def test_a_fine_makes_truth_the_equilibrium():
    keys = {"homes": alike(), "model__kind": MeanDay(), "search__starts": 1}
    assert small(**keys).best_response(0, Lie()).gain > 0.01
    (equilibrium,) = stratfed.solve(small(centre__payment=fine, **keys)).equilibria
    assert not equilibrium.noise_kw.any()


@pytest.mark.parametrize("game_name", ["paper", "rolling"])
def test_a_payment_reaches_defend(game_name):
    keys = {"homes": alike(), "model__kind": MeanDay(), "centre__payment": lambda _: [1, 2, 3]}
    result = defended(game_name, "your-centre", **keys)
    truthful = {own["name"]: own["truthful"] for own in result.as_json()["defences"]}
    costs = {name: [home["cost"] for home in own["homes"]] for name, own in truthful.items()}
    assert_close(np.subtract(costs["your-centre"], costs["fedavg"]), [1, 2, 3])


# Discharging


def arbitrage(now):
    """Even charging, but for 1 kW that each car sells in its dearest step and buys back."""
    is_there = now.limit_kw > 0
    power_kw = now.limit_kw * (now.need_kwh / (now.hours * now.limit_kw.sum(axis=1)))[:, None]
    for car, own_kw in enumerate(power_kw):
        steps = np.flatnonzero(is_there[car])
        by_price = steps[np.argsort(now.price[car, steps], kind="stable")]
        moved_kw = own_kw[by_price[-1]] + 1
        fits = own_kw[by_price[0]] + moved_kw <= now.limit_kw[car, by_price[0]]
        if len(steps) > 1 and fits and now.limit_kw[car, by_price[-1]] >= 1:
            own_kw[by_price[0]] += moved_kw
            own_kw[by_price[-1]] -= moved_kw
    return power_kw


def test_a_discharge_earns_its_price():
    game = small(centre__scheduler=arbitrage, clients__energy_kwh=12)
    day_kw = np.array([2, 0.5, 0.5, -1, 0.5, 0.5])
    assert_close(game.detail(Lie()).charging_kw[0, 0], day_kw)
    assert_close(game.truthful.cost, [4 * day_kw @ PRICES] * 3)
    total_kw = sum(on_dates(meter, game.calendar.dates) for meter in meters())
    total_kw += game.calendar.present.sum(axis=0)[:, None] * day_kw
    assert_close(game.truthful.realised_peak_kw, total_kw.max(axis=1).mean())


def test_a_home_that_discharges_as_told_keeps_the_guarantee():
    game = small(centre__scheduler=arbitrage, centre__billing="guarantee")
    assert_close(game.truthful.cost, small(centre__billing="guarantee").truthful.cost)


@in_both_games
def test_a_discharge_reaches_flower_and_its_file(tmp_path, which):
    game = small(which, centre__scheduler=arbitrage)
    assert_flower_agrees(game, Lie(), tmp_path).save(tmp_path / "out")
    rows = pd.read_csv(tmp_path / "out/schedules.csv")
    if which == "cars":
        assert rows.kw.min() == -1
        assert_close(rows.kw, rows_of(game).kw)
    else:
        assert rows.select_dtypes("number").min().min() < 0
        assert_close(rows.select_dtypes("number").sum(axis=1), 10 / 4)


def nightly(scheduler):
    return small("cars", centre__scheduler=scheduler, clients__window="16:00-08:00")


def test_a_plan_refuses_to_discharge():
    at = "2013-01-15T16:00"
    assert len(stratfed.plan(nightly("evenly"), at).profiles) == 3
    with pytest.raises(InputError, match=r"^centre\.scheduler .* OCPP 1\.6"):
        stratfed.plan(nightly(arbitrage), at)


def test_a_deployed_plan_refuses_before_any_home_has_a_schedule(tmp_path):
    game = nightly(arbitrage)
    grid = LocalGrid(game, tmp_path)
    job = job_of(game.scenario, [Member(id=home, max_days=20) for home in game.ids], 3, [])
    with pytest.raises(InputError, match=r"^centre\.scheduler .* OCPP 1\.6"):
        run_job(
            grid, job.model_copy(update={"now": pd.Timestamp("2013-01-15T16:00").to_pydatetime()})
        )
    assert not any(reply.metadata.message_type == "evaluate" for reply in grid.replies)
