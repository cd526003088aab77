"""A home's search for its best lie, over any cost callback.

Costs are piecewise linear, flat where a report is clipped, and jump where a label changes. So the
search uses no gradient: it starts from price-threshold lies, then moves coordinates, in batches.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stratfed.arrays import Floats
from stratfed.meters.tariffs import scaled_to_unit

CostOf = Callable[[Floats], Floats]
"""From candidate noise means (candidates, ...) to their costs (candidates,)."""

MAX_THRESHOLDS = 48
MAX_PASSES = 200
ROUNDING = 1e-13
STEPS = 2.0 ** -np.arange(-1, 8)
"""Coordinate moves, as multiples of the bound."""


@dataclass(frozen=True)
class Reply:
    noise: Floats
    cost: float
    gain: float
    """Over the noise that the search started from."""


def threshold_lies(price: Floats, bound_kw: float) -> Floats:
    """Minus the bound up to a price and plus the bound above it, cheapest threshold first."""
    levels = np.unique(price)
    levels = levels[np.unique(np.linspace(0, len(levels) - 1, MAX_THRESHOLDS).astype(int))]
    return np.where(price <= np.append(levels, -np.inf)[:, None], -bound_kw, bound_kw)


def heuristic_direction(mean_day_kw: Floats) -> Floats:
    """The paper's lie: -1 where the home's mean load is highest, +1 where it is lowest."""
    return 1 - 2 * scaled_to_unit(mean_day_kw)


def best_reply(
    cost_of: CostOf, current: Floats, starts: Floats, bound_kw: float, tolerance: float
) -> Reply:
    """The cheapest noise found. Steps shrink once a pass gains no more than `tolerance`."""
    candidates = np.concatenate([current[None], starts])
    costs = cost_of(candidates)
    before = float(costs[0])
    if np.abs(current).max() > bound_kw:
        costs = np.append(np.inf, costs[1:])
    # The first of the cheapest, so that a plateau gives the same lie every time.
    first = int(np.argmax(costs <= costs.min() + ROUNDING))
    noise, cost = candidates[first], float(costs[first])
    for step in STEPS * bound_kw:
        for _ in range(MAX_PASSES):
            moved, moved_cost = _coordinate_pass(cost_of, noise, cost, step, bound_kw)
            gain, noise, cost = cost - moved_cost, moved, moved_cost
            if gain <= tolerance:
                break
    return Reply(noise, cost, before - cost)


def _coordinate_pass(
    cost_of: CostOf, noise: Floats, cost: float, step: float, bound_kw: float
) -> tuple[Floats, float]:
    """Try every coordinate up and down, then the best 2, 4, 8 ... of those moves together."""
    units = np.eye(noise.size).reshape(-1, *noise.shape)
    moves = np.clip(noise + step * np.concatenate([units, -units]), -bound_kw, bound_kw) - noise
    moves = moves[moves.reshape(len(moves), -1).any(axis=1)]
    if not len(moves):
        return noise, cost
    costs = cost_of(noise + moves)
    gainful = np.argsort(costs, kind="stable")[: np.count_nonzero(costs < cost - ROUNDING)]
    if not len(gainful):
        return noise, cost
    counts = np.unique(np.geomspace(1, len(gainful), 8).round().astype(int))
    together = np.clip(noise + moves[gainful].cumsum(axis=0)[counts - 1], -bound_kw, bound_kw)
    costs = cost_of(together) if len(gainful) > 1 else costs[gainful]
    return together[costs.argmin()], float(costs.min())
