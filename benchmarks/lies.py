"""Our lies against the paper's heuristic and differential evolution, on pairs of SGSC homes."""

import time

import numpy as np
from scipy.optimize import differential_evolution

import stratfed
from benchmarks import data
from benchmarks.timing import print_table
from stratfed.home.space import heuristic_direction


def heuristic_saving(game: stratfed.Game, bound: float) -> float:
    """At the best pair of scales on a 41 x 41 grid."""
    scales = np.mgrid[-bound:bound:41j, -bound:bound:41j].reshape(2, -1).T
    directions = np.array([heuristic_direction(h.training_kw.mean(axis=0)) for h in game.homes])
    costs = game.play(scales[..., None] * directions).cost.mean(axis=1)
    return game.truthful.cost.mean() - costs.min()


def evolution_gain(game: stratfed.Game, bound: float) -> float:
    """What SciPy improves on the first home's reply to truth in ten times the time, as a share."""
    start = time.perf_counter()
    reply = game.best_response(0, np.zeros(game.noise_shape))
    deadline = time.perf_counter() + 10 * (time.perf_counter() - start)

    def cost(columns: np.ndarray) -> np.ndarray:
        return game.play(np.stack([columns.T, 0 * columns.T], axis=1)).cost[:, 0]

    found = differential_evolution(
        cost, [(-bound, bound)] * 48, popsize=3, maxiter=10**6, tol=0, rng=0, polish=False,
        x0=reply.noise * (1 - 1e-12), vectorized=True, updating="deferred",
        callback=lambda intermediate_result: time.perf_counter() > deadline,
    )  # fmt: skip
    return max(0, 1 - found.fun / reply.cost)


def main() -> None:
    if not data.present():
        return
    keys = {"data.path": data.SGSC, "search.starts": 1}
    street, rows = stratfed.Game(keys), []
    for price in "paper", "time-of-use":
        for bound in 0.5, 2:
            own, ratios, gains = {"clients.price": price, "noise.bound_kw": bound}, [], []
            for first in range(0, len(street.ids), 2):
                game = street.changed(own | {"data.homes": street.ids[first : first + 2]})
                saving = (game.truthful.cost - stratfed.solve(game).shown.outcome.cost).mean()
                ratios.append(saving / heuristic_saving(game, bound))
                gains.append(evolution_gain(game, bound))
            ratio = f"{np.median(ratios):.2f}", f"{min(ratios):.2f}"
            rows.append([price, f"{bound} kW", *ratio, f"{max(gains):.2%}"])
    header = "Prices | Bound | Saving over the heuristic's, median | Least"
    print_table(f"{header} | Most that evolution improves a reply", rows)
