"""Regrets where costs are rough, and the most harmful lie that costs nothing."""

import numpy as np
import pytest

import stratfed
from stratfed.game.roughness import roughness_at
from tests.helpers import game_of

STREET = {"data__homes": 5, "data__slots": 24, "data__synthetic_days": 60, "cars": {}}


def gain_by_slot(game, noise, home):
    """A plain search: try each slot at both bounds and at zero, and keep what gains."""
    before = least = game.play(noise).cost[home]
    for slot in np.tile(np.arange(noise.shape[1]), 2):
        trials = np.repeat(noise[None], 3, axis=0)
        trials[:, home, slot] = -1, 0, 1
        costs = game.play(trials).cost[:, home]
        if costs.min() < least:
            least, noise = costs.min(), trials[costs.argmin()]
    return before - least


def test_a_plain_search_of_every_slot_beats_no_regret():
    game = game_of(**STREET)
    solution = stratfed.solve(game)
    (equilibrium,) = solution.equilibria
    assert not equilibrium.lies.is_truth
    for noise, regrets in (
        (equilibrium.noise_kw, equilibrium.regret),
        (np.zeros((5, 24)), stratfed.regret(game, np.zeros((5, 24)))),
    ):
        found = np.array([gain_by_slot(game, noise, home) for home in range(5)])
        assert (found <= regrets + 0.02 * game.reach).all()
    assert (found > game.reach / 2).any()  # at the truth, there is much to find
    assert solution.as_json()["equilibria"][0]["roughness"] == equilibrium.roughness


def test_roughness_comes_from_the_minimum_power():
    def at_the_truth(**keys):
        game = game_of(**keys | {"data__homes": 12, "model__clusters": 1})
        return roughness_at(game, game.profile_of(stratfed.Lie()))

    assert at_the_truth(**STREET) > 2 * at_the_truth(**STREET | {"cars": {"min_kw": 0}})
    assert at_the_truth() == 0


def test_the_check_searches_every_slot_beside_other_lies():
    game = game_of(data__homes=3, data__slots=8)
    profile = game.profile_of(stratfed.Lie(window_cut=[0, 0, 0.5]))
    full = game.best_response(0, profile, game.full_space([0], profile))
    families = game.best_response(0, profile)
    assert full.gain > 1.05 * families.gain > 0


def test_the_most_harmful_lie_moves_no_guaranteed_bill():
    game = game_of(**STREET, centre__billing="guarantee")
    street = game.evaluator.street

    def highest_kw(lie):
        charged = game.evaluator.charge(game.profile_of(lie))
        return street.highest(street.load_kw + charged.charging_kw).kw

    harm = stratfed.most_harmful(game)
    assert harm.outcome.cost == pytest.approx(game.truthful.cost, abs=1e-9)
    assert harm.highest_kw == highest_kw(harm.lies) > 1.1 * highest_kw(stratfed.Lie())
    corners = np.random.default_rng(0).choice([-1.0, 1.0], (300, 24))
    assert max(highest_kw(stratfed.Lie(corner)) for corner in corners) < 1.03 * harm.highest_kw

    few = stratfed.most_harmful(game, 0.4)
    assert few.homes == game.ids[:2] and not few.lies.noise_kw[2:].any()
    assert few.highest_kw < harm.highest_kw


def test_a_harmful_lie_that_costs_is_not_taken():
    def with_fine(ledger):
        return ledger.tariff_cost() + ledger.total(ledger.scheduled_kw**2)

    game = game_of(**STREET, centre__billing=with_fine)
    harm = stratfed.most_harmful(game)
    assert harm.outcome.cost.mean() <= 1.001 * game.truthful.cost.mean() + 1e-9
    unchecked = stratfed.most_harmful(game.changed({"centre.billing": "guarantee"}))
    assert game.play(unchecked.lies).cost.mean() > 1.01 * game.truthful.cost.mean()


def test_no_noise_is_searched_where_a_live_meter_already_holds_the_load():
    game = game_of(**STREET, centre__limit_kw=100, centre__live_meter=True)
    street = game.evaluator.street
    limit_kw = street.highest(street.load_kw).kw + 1
    tight = game.changed({"centre.limit_kw": limit_kw})
    assert stratfed.most_harmful(tight).plays < stratfed.most_harmful(game).plays / 2
    for corner in np.random.default_rng(0).choice([-1.0, 1.0], (20, 24)):
        charged = tight.evaluator.charge(tight.profile_of(stratfed.Lie(corner)))
        assert street.highest(street.load_kw + charged.charging_kw).kw == pytest.approx(limit_kw)


def test_a_share_must_hold_a_home():
    with pytest.raises(stratfed.InputError, match="share above 0"):
        stratfed.most_harmful(game_of(), 0)
