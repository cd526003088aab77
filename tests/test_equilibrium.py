import numpy as np
import pytest

import stratfed
from stratfed.home.search import Reply
from stratfed.meters import Meter
from stratfed.meters.slots import is_held_out
from tests.helpers import START, awkward_meters, game_of, game_on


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


def test_a_cycle_is_named_and_claims_no_equilibrium(monkeypatch):
    game = game_of(data__slots=2, search__starts=1)

    def flip(player, profile, *space):
        noise = 0.5 - profile.noise_kw[player[0]]
        return Reply(noise, 1.0, 0.25, stratfed.Lie(noise))

    monkeypatch.setattr(game, "best_response", flip)
    solution = stratfed.solve(game)
    assert (solution.equilibria, solution.runs[0].ending) == ([], "cycle")
    assert solution.least_regret.regret.tolist() == [0.25, 0.25]


@pytest.mark.parametrize("scope", ["feeder", "home"])
@pytest.mark.parametrize("bound", ["per-slot", "euclidean"])
def test_two_slots_match_brute_force(scope, bound):
    prices = [[0.15, 0.45], [0.4, 0.2]]
    game = game_of(
        data__slots=2,
        centre__scope=scope,
        noise__bound=bound,
        clients__price=prices,
        noise__bound_kw=0.4,
    )
    grid = np.stack(np.meshgrid(*[np.linspace(-0.4, 0.4, 201)] * 2), -1).reshape(-1, 2)
    grid = grid[np.linalg.norm(grid, axis=1) <= 0.4] if bound == "euclidean" else grid
    trials = np.tile([[0.0, 0.0], [0.1, -0.2]], (len(grid), 1, 1))
    reply = game.best_response(0, trials[0])
    trials[:, 0] = grid
    assert reply.cost <= game.play(trials).cost[:, 0].min() + game.tolerance[0]
    assert np.linalg.norm(reply.noise, 2 if bound == "euclidean" else np.inf) <= 0.4 + 1e-12


def test_a_mean_per_representative_does_at_least_as_well():
    keys = {"data__slots": 6, "data__homes": 1, "noise__bound_kw": 0.2}
    one = game_of(**keys).best_response(0, np.zeros((1, 6)))
    each = game_of(**keys, noise__per_representative=True).best_response(0, np.zeros((1, 4, 6)))
    assert each.noise.shape == (4, 6)
    assert each.cost <= one.cost + 1e-12


def test_honest_homes_stay_honest_and_a_coalition_shares_one_lie():
    game = game_of(data__homes=5, data__slots=6, clients__honest=[4], clients__coalition=0.4)
    noise = stratfed.solve(game).shown.noise_kw
    assert noise[0].any() and (noise[0] == noise[1]).all() and not noise[4].any()
    with pytest.raises(stratfed.InputError, match="both hold home 'synthetic-1'"):
        stratfed.solve(game_of(clients__honest=[0], clients__coalition=[0, 1]))


def test_regret_meets_its_bound_at_the_cheapest_schedule():
    rich, poor = (stratfed.solve(game_of(noise__bound_kw=kw)).shown for kw in (5, 0.05))
    assert rich.outcome.cost == pytest.approx([1.6764] * 2) and rich.proven.all()
    assert poor.regret_bound == pytest.approx(poor.outcome.cost - 1.6764)
    assert not poor.proven.any()


def test_equally_cheap_equilibria_have_a_range_of_peaks():
    solution = stratfed.solve(game_of(data__homes=4, noise__bound_kw=3))
    low, high = solution.peak_range_kw
    assert len(solution.equilibria) > 1
    assert low <= solution.shown.outcome.realised_peak_kw <= high and low < high


def test_held_out_days_change_no_model_and_no_lie():
    meters, others = awkward_meters(), awkward_meters()
    for meter in others:
        meter.load_kw[is_held_out(meter.dates, 0.5)] *= 2
    games = [game_on(m, data__held_out=True, search__starts=1) for m in (meters, others)]
    one, other = (stratfed.solve(game).shown for game in games)
    assert (games[0].representatives == games[1].representatives).all()
    assert (one.noise_kw == other.noise_kw).all()
    assert one.outcome.realised_peak_kw < other.outcome.realised_peak_kw


def test_among_many_homes_replies_are_exact():
    tariffs = ["time-of-use", "paper"]
    meters = awkward_meters(homes=70, days=150, slots=24)
    game = game_on(meters, clients__price_mix=tariffs, noise__bound_kw=0.5)
    shown = stratfed.solve(game).shown
    for home in 0, 33, 69:
        noise = shown.noise_kw.copy()
        assert game.best_response(home, noise).gain <= shown.regret[home] + 1e-12
        noise[home] = 0
        reply = game.best_response(home, noise)
        noise[home] = reply.noise
        assert game.play(noise).cost[home] == pytest.approx(reply.cost, 1e-12)


def test_aligned_homes_gain_next_to_nothing():
    days = np.concatenate(
        [
            home.meter.load_kw
            for home in game_of(data__homes=1, data__slots=8, data__synthetic_days=1800).homes
        ]
    )
    shards = np.random.default_rng(0).permutation(days).reshape(3, 600, 8)
    meters = [Meter(str(i), START + np.arange(600), shard) for i, shard in enumerate(shards)]
    aligned = {"centre__weights": 0, "centre__alpha": 1, "clients__norm": 2, "clients__delta": -1}

    def saving(**keys):
        game = game_on(meters, **keys)
        return game.best_response(0, np.zeros((3, 8))).gain / game.truthful.cost[0]

    assert saving(**aligned, clients__weights=1) < 0.01
    assert saving() > 0.1
