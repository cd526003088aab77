"""`Game.play` against the NumPy baseline, on random profiles and synthetic homes."""

import numpy as np
from threadpoolctl import threadpool_limits

import stratfed
from benchmarks.baseline import Baseline
from benchmarks.timing import best_time, duration, print_table

SIZES = [(2, 2, 4), (2, 48, 4), (32, 48, 8), (300, 48, 8)]
"""Homes, slots and clusters."""


def game_of(homes: int, slots: int, clusters: int, **keys: object) -> stratfed.Game:
    sizes = {"data.homes": homes, "data.slots": slots, "model.clusters": clusters}
    if "model.kind" in keys:
        del sizes["model.clusters"]
    keys = {"data.synthetic_days": 352, **sizes, **keys}
    return stratfed.Game(stratfed.load_scenario("default", keys))


def random_profiles(game: stratfed.Game, count: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(-1, 1, (count, *game.noise_shape))


def baseline_seconds(game: stratfed.Game) -> float:
    """Per profile, on one thread; and a check that the two give the same answers."""
    baseline, noise = Baseline(game), random_profiles(game, max(8, 600 // len(game.homes)))
    ours = game.play(noise[0])
    theirs = baseline.play(noise[0])
    same = ours.cost, ours.believed_peak_kw, ours.realised_peak_kw
    np.testing.assert_allclose(np.hstack(theirs), np.hstack(same), rtol=1e-9)
    with threadpool_limits(1):
        return best_time(lambda: [baseline.play(profile) for profile in noise]) / len(noise)


def play_seconds(game: stratfed.Game, budget_s: float = 2) -> float:
    """Per profile, in batches sized by a first small one."""
    game.play(random_profiles(game, 1))
    trial = random_profiles(game, 4)
    count = int(np.clip(budget_s / best_time(lambda: game.play(trial), 1), 4, 100_000))
    noise = random_profiles(game, count)
    return best_time(lambda: game.play(noise), 3) / count


def single_seconds(game: stratfed.Game) -> float:
    """Per profile, one call after another."""
    noise = random_profiles(game, max(8, 600 // len(game.homes)))
    game.play(noise[0])
    return best_time(lambda: [game.play(profile) for profile in noise]) / len(noise)


def main() -> None:
    rows = []
    for size in SIZES:
        game = game_of(*size)
        theirs, ours = baseline_seconds(game), play_seconds(game)
        name = ", ".join(map(str, size))
        ratios = f"{theirs / ours:.1f}", f"{theirs / single_seconds(game):.1f}"
        rows.append([name, duration(theirs), duration(ours), *ratios])
    print_table(
        "Homes, slots, clusters | Baseline | In a batch | Ratio | Ratio, called singly", rows
    )
