"""A home's search for its best lie, over any cost callback.

Costs are piecewise linear, flat where a report is clipped, and jump where a label changes. So the
search uses no gradient: it starts from price-threshold lies, then moves coordinates, in batches.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stratfed.arrays import Floats
from stratfed.charging.tariffs import scaled_to_unit
from stratfed.home.home import Home
from stratfed.scenario import Scenario

CostOf = Callable[[Floats], Floats]
"""From candidate noise means (candidates, ...) to their costs (candidates,)."""

ROUNDING = 1e-13
SMALL = 1 / 65
"""A weight below which tiny gains are mostly luck: labels that happen to change one way."""
STEPS: Floats = np.geomspace(2, 1 / 128, 9).round(12)
"""Coordinate moves, as multiples of the bound."""


@dataclass(frozen=True)
class Reply:
    noise: Floats
    cost: float
    gain: float
    """Over the noise that the search started from."""


@dataclass(frozen=True)
class Space:
    """The noise means open to a player, and where to look among them."""

    bound_kw: float
    euclidean: bool
    starts: Floats
    steps: Floats
    adds_up: bool = True
    """Whether moves whose own gains do not count are still combined."""
    passes: int = 200

    def project(self, noise: Floats) -> Floats:
        if not self.euclidean:
            return np.clip(noise, -self.bound_kw, self.bound_kw)
        length = np.linalg.norm(noise, axis=-1, keepdims=True)
        return noise * np.minimum(1, self.bound_kw / np.maximum(length, ROUNDING))


def space_of(homes: list[Home], weight: float) -> Space:
    """For one home or a coalition, whose reports carry `weight` in the model."""
    noise, search = homes[0].scenario.noise, homes[0].scenario.search
    price = np.mean([home.terms.weights.mean(axis=0) for home in homes], axis=0)
    # The less a player moves the model, the nearer its cost is to linear in its report, and the
    # less there is to find between the corners of the box.
    euclidean = noise.bound == "euclidean"
    finest = min(1 / (2000 * weight**2), 1 / 16 if euclidean else 2)
    lies = [threshold_lies(price, int(np.clip(400 * weight, 3, 48))), np.zeros((1, len(price)))]
    if weight >= 0.1:
        direction = heuristic_direction(homes[0].training_kw.mean(axis=0))
        lies.append(np.linspace(-1, 1, 20)[:, None] * direction)
    if weight >= 0.1 and len(price) == 2:  # small enough to cover
        lies.append(np.mgrid[-1:1:41j, -1:1:41j].reshape(2, -1).T)
    if euclidean:
        lies.append(1e6 * (price - price.mean())[None])
    space = Space(
        noise.bound_kw,
        euclidean,
        np.vstack(lies),
        STEPS[finest <= STEPS][: search.steps],
    )
    starts = space.project(space.starts * noise.bound_kw)
    if noise.per_representative:
        starts = np.repeat(starts[:, None], homes[0].scenario.model.clusters, axis=1)
    return Space(
        noise.bound_kw,
        euclidean,
        starts,
        space.steps * noise.bound_kw,
        weight > SMALL,
        search.passes,
    )


def tolerance_of(
    scenario: Scenario, truthful: ArrayLike, least: ArrayLike, weight: ArrayLike
) -> Floats:
    """The least gain that counts: a share of what is at stake, times the home's weight."""
    at_stake = np.abs(np.subtract(truthful, np.nan_to_num(least)))
    floor = 10 * ROUNDING * np.maximum(1, np.abs(truthful))
    return np.maximum(scenario.search.tolerance * at_stake * np.asarray(weight), floor)


def threshold_lies(price: Floats, most: int) -> Floats:
    """-1 up to a price and +1 above it, for at most `most` thresholds, cheapest first."""
    levels = np.unique(price)
    spread = np.linspace(0, len(levels) - 1, most + 1).astype(int)
    thresholds = np.append(levels[np.unique(spread)], -np.inf)
    return np.where(price <= thresholds[:, None], -1.0, 1.0)


def heuristic_direction(mean_day_kw: Floats) -> Floats:
    """The paper's lie: -1 where the home's mean load is highest, +1 where it is lowest."""
    return 1 - 2 * scaled_to_unit(mean_day_kw)


def best_reply(
    cost_of: CostOf, current: Floats, space: Space, tolerance: float, least: float = -np.inf
) -> Reply:
    """The cheapest noise found. Steps shrink once a pass gains under a quarter of `tolerance`.

    No noise costs less than `least`, so the search ends there.
    """
    candidates = np.concatenate([current[None], space.starts])
    costs = cost_of(candidates)
    before = float(costs[0])
    if not np.allclose(space.project(current), current, rtol=1e-12, atol=0):
        costs = np.append(np.inf, costs[1:])
    # The first of the cheapest, so that a plateau gives the same lie every time.
    first = int(np.argmax(costs <= costs.min() + ROUNDING))
    noise, cost = candidates[first], float(costs[first])
    worth = ROUNDING if space.adds_up else tolerance
    # With a mean per representative, move all of them together before moving each.
    for shape in dict.fromkeys([(1,) * (noise.ndim - 1) + noise.shape[-1:], noise.shape]):
        units = np.eye(int(np.prod(shape))).reshape(-1, *shape)
        for step in space.steps:
            for _ in range(space.passes):
                if cost - least <= ROUNDING:
                    break
                moved, moved_cost = _pass(cost_of, noise, cost, step * units, space, worth)
                gain, noise, cost = cost - moved_cost, moved, moved_cost
                if gain <= max(worth, tolerance / 4):
                    break
    return Reply(noise, cost, before - cost)


def _pass(
    cost_of: CostOf, noise: Floats, cost: float, steps: Floats, space: Space, worth: float
) -> tuple[Floats, float]:
    """Try every step up and down, then more and more of the gainful ones together."""
    moves = space.project(noise + np.concatenate([steps, -steps])) - noise
    moves = moves[moves.reshape(len(moves), -1).any(axis=1)]
    if not len(moves):
        return noise, cost
    costs = cost_of(noise + moves)
    if costs.min() >= cost - ROUNDING:
        return noise, cost
    gainful = np.argsort(costs, kind="stable")[: max(1, np.count_nonzero(costs < cost - worth))]
    counts = np.unique(np.geomspace(1, len(gainful), 5).round().astype(int))
    together = space.project(noise + moves[gainful].cumsum(axis=0)[counts - 1])
    costs = cost_of(together) if len(gainful) > 1 else costs[gainful]
    return together[costs.argmin()], float(costs.min())
