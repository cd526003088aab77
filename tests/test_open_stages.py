"""A user's scheduler, forecaster and lie are honoured everywhere, in both games."""

from pathlib import Path

import numpy as np
import pytest

import stratfed
from stratfed import InputError, Lie
from stratfed.centre import step
from stratfed.centre.step import step_by_step
from stratfed.charging.schedulers.in_turn import InTurn
from stratfed.charging.schedulers.whole_day import WholeDay
from stratfed.game import _fast
from stratfed.game.evaluator import Evaluator
from stratfed.scenario.stages import load_stage
from tests.helpers import game_of, numbers
from tests.local_grid import LocalGrid

EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
WATERFILLING = f"{EXAMPLES}/scheduler.py:waterfilling"
EVENLY = f"{EXAMPLES}/scheduler.py:evenly"
LAST_WEEK = f"{EXAMPLES}/forecast.py:last_week"
PICKY = f"{EXAMPLES}/lie.py:Picky"

GAMES = {"paper": {}, "cars": {"cars__uptake": 1.0}}
in_both_games = pytest.mark.parametrize("which", GAMES)


def small(which, **keys):
    sizes = {"data__homes": 3, "data__slots": 12, "data__synthetic_days": 24, "model__clusters": 2}
    return game_of(**sizes | GAMES[which] | keys)


def tiny(which, **keys):
    """For searches, which call a user's scheduler for each day of each trial."""
    sizes = {"data__homes": 2, "data__slots": 6, "data__synthetic_days": 12}
    return small(which, **sizes | keys)


def some_noise(game):
    return np.random.default_rng(0).uniform(-0.5, 0.5, game.noise_shape)


def assert_same(one, other):
    np.testing.assert_allclose(numbers(one), numbers(other), rtol=0, atol=1e-9)


def assert_differs(one, other):
    assert np.abs(numbers(one) - numbers(other)).max() > 1e-4


def calls_to(monkeypatch, owner, name):
    """A list that gains the arguments of each call to the function."""
    calls = []
    function = getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or function(*given))
    return calls


# The examples


@pytest.mark.parametrize(
    "keys",
    [{}, {"clients__charger_kw": 2.0, "clients__window": "18:00-08:00"}, {"centre__scope": "home"}],
    ids=["plain", "limits", "home scope"],
)
def test_a_users_waterfilling_is_the_papers(keys):
    built_in = small("paper", **keys)
    own = small("paper", centre__scheduler=WATERFILLING, **keys)
    noise = some_noise(own)
    assert_same(own.play(noise), built_in.play(noise))
    np.testing.assert_allclose(
        own.detail(noise).charging_kw, built_in.detail(noise).charging_kw, atol=1e-9
    )


@in_both_games
@pytest.mark.parametrize("scheduler", [EVENLY, "evenly"], ids=["a user's", "built in"])
def test_even_charging_is_the_baseline(which, scheduler):
    keys = {"cars__min_kw": 0} if which == "cars" and scheduler == EVENLY else {}
    game = small(which, centre__scheduler=scheduler, **keys)
    baseline = game.evaluator.street.baseline("evenly")
    charged = game.evaluator.charge(game.profile_of(Lie()))
    np.testing.assert_allclose(charged.drawn_kw, baseline.drawn_kw, atol=1e-9)
    np.testing.assert_allclose(game.truthful.cost, baseline.outcome.cost, atol=1e-9)
    assert game.truthful.realised_peak_kw == pytest.approx(baseline.outcome.realised_peak_kw)
    assert_differs(game.truthful, small(which).truthful)


class Verbatim:
    """A model whose code is the day itself, so that the centre's estimate is the forecast."""

    def fit(self, days_kw):
        return days_kw.mean(axis=0, keepdims=True)

    def encode(self, parameters, days_kw):
        return days_kw

    def decode(self, parameters, codes):
        return codes


@in_both_games
def test_the_scheduler_sees_a_users_forecast_of_the_days_before(which):
    seen_kw = []

    def watching(now):
        seen_kw.append(now.day_kw)
        return load_stage(EVENLY)(now)

    keys = {"model__forecast": LAST_WEEK, "model__kind": Verbatim(), "centre__scheduler": watching}
    game = small(which, model__clusters=4, **keys)
    game.play(Lie())
    period = game.evaluator.period
    last_day = period.dates[period.timeline.day[game.evaluator.sessions.start.max()]]
    weeks_kw = [home.meter.load_kw[home.meter.dates < last_day][-7:] for home in game.homes]
    np.testing.assert_allclose(seen_kw[-1], np.mean(weeks_kw, axis=1).sum(axis=0))


@in_both_games
def test_a_users_lie_pays_and_leaves_no_car_short(which):
    game = small(which, clients__lies=[PICKY])
    lie = Lie(picky=[1, 0, 0])
    assert game.play(lie).cost[0] < game.truthful.cost[0] - 0.01
    charged = game.evaluator.charge(game.profile_of(lie))
    np.testing.assert_allclose(
        charged.sessions.sums(charged.drawn_kw), game.evaluator.sessions.need
    )
    assert_same(game.play(Lie(picky=0)), small(which).truthful)


@in_both_games
def test_solve_honours_each_example(which):
    stages = {"centre__scheduler": WATERFILLING, "model__forecast": LAST_WEEK}
    game = small(which, clients__lies=[PICKY], **stages)
    shown = stratfed.solve(game).shown
    assert shown.lies.told().keys() == {"picky"}
    assert_same(shown.outcome, game.play(shown.lies))
    assert (shown.outcome.cost < game.truthful.cost).all()
    for other in {"centre.scheduler": EVENLY}, {"model.forecast": None}:
        assert_differs(shown.outcome, game.changed(other).play(shown.lies))


@in_both_games
def test_defend_honours_each_example(which):
    keys = {"defend__remedies": ["your-centre"], "defend__shares": [1.0], "defend__rounds": 1}
    if which == "paper":
        keys |= {"defend__game": "paper", "data__held_out": 0.5}
        keys |= {"search__steps": 1, "search__passes": 1}
    else:  # the mean of a week is the built-in forecast until there are more days than that
        keys |= {"data__synthetic_days": 36, "cars__mistakes": 0}
    stages = {"centre__scheduler": EVENLY, "model__forecast": LAST_WEEK, "clients__lies": [PICKY]}
    game = tiny(which, **keys | stages)
    remedies = {own["name"]: own for own in stratfed.defend(game).as_json()["defences"]}

    def judged_kw(name):
        truthful = remedies[name]["truthful"]
        return pytest.approx([truthful["believed_peak_kw"], truthful["realised_peak_kw"]])

    def played_kw(keys):
        return numbers(game.changed(keys).truthful)[-2:].tolist()

    assert judged_kw("your-centre") == played_kw({})
    assert judged_kw("fedavg") != played_kw({})
    assert judged_kw("fedavg") == played_kw({"centre.scheduler": None})
    assert judged_kw("fedavg") != played_kw({"centre.scheduler": None, "model.forecast": None})
    for remedy in remedies.values():
        assert remedy["lies"]["picky"]["result"] == "pays"


@in_both_games
@pytest.mark.slow
def test_real_flower_honours_all_three_examples(which):
    stages = {"centre.scheduler": WATERFILLING, "model.forecast": LAST_WEEK}
    lie_as_object = load_stage(PICKY)()
    game = small(which, clients__lies=["report", lie_as_object]).changed(stages)
    lie = Lie(some_noise(game), picky=[1, 0, 0.5])
    on_flower = stratfed.run(game, lie)
    assert_same(on_flower, game.play(lie))
    assert_differs(on_flower, game.play(lie.replaced(picky=0)))
    for other in {"centre.scheduler": EVENLY}, {"model.forecast": None}:
        assert_differs(on_flower, game.changed(other).play(lie))


# The shortcuts


@pytest.mark.parametrize(
    ("which", "keys"),
    [
        ("paper", {}),
        ("paper", {"clients__charger_kw": [2.0, 3.0, 7.0], "clients__window": "18:00-08:00"}),
        ("paper", {"centre__alpha": 0.5}),
        ("cars", {}),
        ("cars", {"cars__min_kw": 0.0}),
        ("cars", {"centre__price_weight": 2.0}),
    ],
    ids=str,
)
@pytest.mark.parametrize("told", [{}, {"picky": [1, 0, 0]}], ids=["truth", "picky"])
def test_a_built_in_rule_gives_the_same_step_by_step(which, keys, told):
    if told and "centre__alpha" in keys:  # unlike homes would need the convex solver
        told = {"picky": 1}
    game = small(which, clients__lies=[PICKY], **keys)
    evaluator = game.evaluator
    profile = game.profile_of(Lie(some_noise(game), **told))
    claim = evaluator.claimed(evaluator.lies_of(profile)).joined
    (estimate_kw,) = evaluator.estimates_under(profile)
    rule = {"paper": WholeDay, "cars": InTurn}[which](game.scenario, evaluator.period, claim)
    np.testing.assert_allclose(
        step_by_step(rule, estimate_kw), rule.shortcut(estimate_kw), atol=1e-9
    )


@pytest.mark.parametrize(("which", "rule"), [("paper", WholeDay), ("cars", InTurn)])
def test_a_schedulers_shortcut_is_taken_unless_the_scheduler_is_a_users(which, rule, monkeypatch):
    shortcuts = calls_to(monkeypatch, rule, "shortcut")
    loops = calls_to(monkeypatch, step, "step_by_step")
    small(which).play(Lie(timer=True))
    assert (len(shortcuts), len(loops)) == (1, 0)
    small(which, centre__scheduler=WATERFILLING).play(Lie(timer=True))
    assert (len(shortcuts), len(loops)) == (1, 1)


@pytest.mark.parametrize(
    ("keys", "path"),
    [
        ({}, _fast.FeederPath),
        ({"model__forecast": LAST_WEEK}, _fast.FeederPath),
        ({"model__blocks": 3}, _fast.TotalsPath),
        ({"centre__scope": "home"}, _fast.HomePath),
    ],
    ids=["plain", "a user's forecast", "blocks", "home scope"],
)
def test_a_compiled_path_is_taken_and_gives_the_references_numbers(keys, path, monkeypatch):
    game = small("paper", **keys)
    compiled = calls_to(monkeypatch, _fast.Path, "outcomes")
    reference = calls_to(monkeypatch, Evaluator, "settle")
    outcome = game.play(some_noise(game)[None]).mapped(lambda batch: batch[0])
    assert [type(call[0]) for call in compiled] == [path]
    assert not reference
    assert_same(outcome, game.detail(some_noise(game)).outcome)


def flat_cost(charging, load, price):
    return charging.sum(axis=1)


@pytest.mark.parametrize(
    ("keys", "lie"),
    [
        ({"centre__scheduler": WATERFILLING}, Lie()),
        ({"clients__cost": flat_cost}, Lie()),
        ({"centre__billing": stratfed.Ledger.tariff_cost}, Lie()),
        ({"clients__lies": [PICKY]}, Lie(picky=1)),
    ],
    ids=["scheduler", "cost", "billing", "lie"],
)
def test_no_compiled_path_stands_in_for_a_users_stage(keys, lie, monkeypatch):
    compiled = calls_to(monkeypatch, _fast.Path, "outcomes")
    reference = calls_to(monkeypatch, Evaluator, "settle")
    small("paper", **keys).play(lie)
    assert reference
    assert not compiled


# The contracts


@in_both_games
@pytest.mark.parametrize(
    ("scheduler", "why"),
    [
        (lambda now: now.limit_kw + 1, "outside a car's limits"),
        (lambda now: 0.99 * load_stage(EVENLY)(now), "does not meet a car's need"),
        (lambda now: now.load_kw, "shape"),
        (lambda now: now.limit_kw * np.nan, "NaN"),
    ],
)
def test_a_bad_schedule_is_refused(which, scheduler, why):
    with pytest.raises(InputError, match=why):
        small(which, centre__scheduler=scheduler).play(Lie())


@in_both_games
def test_a_forecast_of_the_wrong_shape_is_refused(which):
    with pytest.raises(InputError, match=r"shape \(12,\)"):
        small(which, model__forecast=lambda past_kw: past_kw[-1:]).play(Lie())


class Smoothing(Verbatim):
    def encode(self, parameters, days_kw):
        return (days_kw + np.roll(days_kw, 1, axis=0)) / 2


@in_both_games
def test_a_code_that_looks_at_neighbouring_days_is_refused(which):
    with pytest.raises(InputError, match="each day on its own"):
        small(which, model__kind=Smoothing(), model__clusters=4).play(Lie())


def kind_with(**members):
    usual = {"name": "mine", "sizes": (1.0,)}
    methods = {name: staticmethod(m) if callable(m) else m for name, m in members.items()}
    return type("Mine", (), usual | methods)()


def unchanged(values, size, car):
    return values


MALFORMED = {
    "must change something": kind_with(),
    "`sizes` to search": kind_with(sizes=(), forecast=unchanged),
    "`name` of its own": kind_with(name="timer", forecast=unchanged),
    "report: it must return finite numbers": kind_with(report=lambda rows, size, car: rows[0]),
    "forecast: it must return finite numbers": kind_with(forecast=lambda days, size, car: None),
    "must return the sessions": kind_with(claim=lambda said, size, car: said.need),
    "the car is away": kind_with(
        claim=lambda said, size, car: said.replaced(start=said.start + 1, stop=said.stop + 1)
    ),
    "more power than the charger has": kind_with(
        claim=lambda said, size, car: said.replaced(limit_kw=2 * said.limit_kw)
    ),
    "claim: it would leave the car short": kind_with(
        claim=lambda said, size, car: said.replaced(need=said.need / 2)
    ),
    "draws more than": kind_with(draw=lambda kw, size, car, claimed: claimed.limit_kw + 1),
    "draw: it would leave the car short": kind_with(draw=lambda kw, size, car, claimed: kw / 2),
}


@in_both_games
@pytest.mark.parametrize("why", MALFORMED)
def test_a_malformed_lie_is_refused(which, why):
    with pytest.raises(InputError, match=why):
        small(which, clients__lies=[MALFORMED[why]], clients__charger_kw=7.0).play(Lie(mine=1))


def test_an_unknown_kind_or_field_is_refused():
    with pytest.raises(InputError, match="picky"):
        small("paper", clients__lies=["picky"])
    with pytest.raises(InputError, match="No kind of lie has the field picky"):
        small("paper").play(Lie(picky=1))


# One game


def test_a_kmeans_object_is_the_named_model_with_cars():
    as_object = small("cars", model__kind=stratfed.KMeans(2), model__clusters=4)
    assert_same(as_object.truthful, small("cars").truthful)


def test_the_refit_of_a_kmeans_subclass_is_used():
    class Raised(stratfed.KMeans):
        def refit(self, forecasts_kw):
            return super().refit(forecasts_kw) + 1

    game = small("cars", model__kind=Raised(2), model__clusters=4)
    np.testing.assert_allclose(game.representatives, small("cars").representatives + 1)


@in_both_games
def test_weights_are_read_only(which):
    game = small(which)
    with pytest.raises(AttributeError):
        game.weights = np.array([1.0, 0.0, 0.0])
    with pytest.raises(ValueError, match="read-only"):
        game.weights[0] = 1


@in_both_games
def test_the_evaluator_serves_under_both_of_its_names(which):
    game = small(which)
    assert_same(game.evaluator.detail(game.profile_of(Lie())).outcome, game.truthful)
    assert set(game.rolling.sessions.home) == {0, 1, 2}
    assert game.rolling.period.days == 24
    baselines = game.rolling.street.yardsticks()
    assert baselines["perfect"].outcome.realised_peak_kw < game.truthful.realised_peak_kw


HOME_SCOPE = {"centre__scope": "home"}


@pytest.mark.parametrize(
    ("keys", "beside"),
    [
        ({"model__rounds": 3}, {}),
        ({"clients__cost": f"{EXAMPLES}/plugins.py:demand_charge"}, {}),
        ({"clients__norm": 2}, {}),
        ({"clients__delta": 1}, {}),
        ({"clients__weights": list(np.linspace(1, 2, 12))}, {}),
        (HOME_SCOPE, {}),
        ({"centre__leave_one_out": True}, HOME_SCOPE),
    ],
    ids=lambda keys: next(iter(keys), "alone"),
)
def test_a_key_of_the_papers_game_works_with_cars(keys, beside, tmp_path):
    game = small("cars", **keys | beside)
    noise = some_noise(game)
    assert_differs(game.play(noise), small("cars", **beside).play(noise))
    assert_same(LocalGrid(game, tmp_path).run(noise), game.play(noise))


@in_both_games
def test_live_learning_starts_from_the_truth_and_lowers_bills(which, tmp_path):
    game = tiny(which, federation__learning_rounds=1)
    result = LocalGrid(game, tmp_path).run()
    first, *_, last = (step["costs"] for step in result["learning"]["path"])
    np.testing.assert_allclose(first, game.truthful.cost, atol=1e-9)
    np.testing.assert_allclose(last, numbers(result)[:2], atol=1e-9)
    assert sum(last) < sum(first)
