import numpy as np
import pytest

import stratfed
from stratfed.home.search import Reply
from tests.helpers import game_of


def test_no_random_deviation_beats_an_equilibrium():
    game = game_of(data__homes=3, data__slots=6, noise__bound_kw=0.3)
    found = stratfed.solve(game).equilibria[0]
    assert (found.outcome.cost < game.truthful.cost).all()
    assert np.abs(found.noise_kw).max() <= 0.3
    for home in range(3):
        trials = np.repeat(found.noise_kw[None], 2000, axis=0)
        trials[:, home] = np.random.default_rng(home).uniform(-0.3, 0.3, (2000, 6))
        least = game.play(trials).cost[:, home].min()
        assert least >= found.outcome.cost[home] - game.tolerance[home]


@pytest.mark.parametrize("keys", [{"clients__price": [0.2] * 48}, {"noise__bound_kw": 0}])
def test_truth_stands_when_nothing_can_be_gained(keys):
    assert not stratfed.solve(game_of(**keys)).equilibria[0].noise_kw.any()


def test_a_reply_costs_what_playing_it_costs():
    game = game_of(centre__scope="home", noise__std_kw=0.1, noise__draws=2, data__slots=4)
    noise = np.full((2, 4), 0.2)
    reply = game.best_response(1, noise)
    noise[1] = reply.noise
    assert game.play(noise).cost[1] == pytest.approx(reply.cost, 1e-12)


def test_a_search_that_never_settles_claims_no_equilibrium(monkeypatch):
    game = game_of(data__slots=2, search__max_rounds=4)
    monkeypatch.setattr(game, "best_response", lambda i, x, *_: Reply(0.5 - x[i], 1.0, 0.25))
    solution = stratfed.solve(game)
    assert solution.equilibria == []
    assert solution.least_regret.regret.tolist() == [0.25, 0.25]
