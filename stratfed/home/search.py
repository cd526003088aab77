"""A player's search for its best noise mean, over any cost function.

Costs are piecewise linear, flat where a report is clipped, and jump where a label changes. So the
search uses no gradient. It is a pattern search: it takes the cheapest of some starting lies, then
moves coordinates up and down, in ever smaller steps. Candidates are priced in batches. The
full search adds random moves, and restarts.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stratfed.arrays import Floats
from stratfed.home.lie import Lie
from stratfed.home.space import FINEST_SHARE, Space
from stratfed.scenario import InputError, Scenario

CostOf = Callable[[Floats], Floats]
"""From candidate noise means (candidates, ...) to their costs (candidates,)."""

ROUNDING = 1e-13
"""Costs that differ by less are equal."""
COMBINATIONS = 5
"""How many sums of gainful moves a pass tries: the best move, a few more, and so on up to all."""
WORTH_ANOTHER_PASS = 1 / 4
"""Of the tolerance. After a pass that gains less, the step shrinks."""
MOST_COORDINATES = 5000
LEAPS_PER_SLOT = 2
"""In a batch, which is then as large as a pass."""
MOST_MOVED = 0.6
"""The share of the coordinates that a leap moves, at most."""


@dataclass(frozen=True)
class Reply:
    """A player's best response, as far as the search could tell."""

    noise: Floats
    """Its noise mean in kW: (slots,), or (rows, slots)."""
    cost: float
    """Per day; for a coalition, its members' mean."""
    gain: float
    """What it saves a day, over the noise it had. Negative only if that broke the bound."""
    lie: Lie = field(default_factory=Lie)
    """From `Game.best_response`: every kind of lie, for the player's homes alone, in turn."""
    profile: Lie = field(default_factory=Lie)
    """From `Game.best_response`: everyone's lies once the player has moved, for `Game.play`."""


class _Point(NamedTuple):
    noise: Floats
    cost: float


def reach_of(truthful: ArrayLike, least: ArrayLike, weight: ArrayLike) -> Floats:
    """About the most that a home's report can gain it a day: its stake times its weight.

    Its *stake* is the `truthful` cost less the `least`; where that is NaN, the whole cost.
    """
    stake = np.abs(np.subtract(truthful, np.nan_to_num(least)))
    above_rounding = 10 * ROUNDING * np.maximum(1, np.abs(truthful)) / FINEST_SHARE
    return np.maximum(stake * np.asarray(weight), above_rounding)


def tolerance_of(scenario: Scenario, reach: Floats) -> Floats:
    """The least gain a day that a home moves for."""
    return max(scenario.search.tolerance, FINEST_SHARE) * reach


def best_reply(
    cost_of: CostOf, current: Floats, space: Space, tolerance: float, least: float = -np.inf
) -> Reply:
    """The cheapest noise found in `space`, for a player whose noise is now `current`.

    No noise costs less than `least`, so the search ends there.
    """
    if current.size > MOST_COORDINATES:
        raise InputError(
            f"A home's noise has {current.size:,} values, and a search takes at most "
            f'{MOST_COORDINATES:,}. Set clients.lies = ["shift"], which has one for each slot.'
        )
    candidates = np.concatenate([current[None], space.starts])
    costs = cost_of(candidates)
    current_cost = float(costs[0])
    is_within_bound = np.allclose(space.project(current), current, rtol=1e-12, atol=0)
    if not is_within_bound:
        costs = np.append(np.inf, costs[1:])
    # The first of the cheapest, so that a plateau gives the same lie every time.
    first = np.flatnonzero(costs <= costs.min() + ROUNDING)[0]
    search = _Search(cost_of, space, tolerance + space.roughness, least + space.roughness)
    best = search.leapt(search.descended(_Point(candidates[first], float(costs[first]))))

    own = _Point(space.project(current), float(costs[0]))
    for _ in range(space.restarts):
        if search.is_done(best):
            break
        other = search.leapt(search.descended(search.leapt(own)))
        if other.cost < best.cost - ROUNDING:
            best = other
    return Reply(best.noise, best.cost, current_cost - best.cost)


class _Search:
    """The two ways in which one player's search moves on from a point."""

    def __init__(self, cost_of: CostOf, space: Space, tolerance: float, least: float) -> None:
        self.cost_of = cost_of
        self.space = space
        self.tolerance = tolerance
        self.least = least
        self.generator = np.random.default_rng(0)  # so that a profile always has the same regret

    def is_done(self, point: _Point) -> bool:
        return point.cost - self.least <= ROUNDING

    def descended(self, best: _Point) -> _Point:
        """After passes over the coordinates, in ever smaller steps."""
        space = self.space
        least_gain = ROUNDING if space.combines_small_gains else self.tolerance
        for moves in _moves_in_turn(best.noise.shape, space):
            for _ in range(space.passes):
                if self.is_done(best):
                    break
                before = best
                best = _pass(self.cost_of, before, moves, space, least_gain)
                if before.cost - best.cost <= max(least_gain, WORTH_ANOTHER_PASS * self.tolerance):
                    break
        return best

    def leapt(self, best: _Point) -> _Point:
        """After random moves of several coordinates, which find jumps that no single move does."""
        count = LEAPS_PER_SLOT * best.noise.shape[-1]
        shape = count, *best.noise.shape
        one_for_each = count, *[1] * best.noise.ndim
        in_vain = 0
        while in_vain < self.space.leaps and not self.is_done(best):
            size_kw = self.generator.choice(self.space.steps, one_for_each)
            share_moved = self.generator.uniform(0, MOST_MOVED, one_for_each)
            is_moved = self.generator.random(shape) < share_moved
            moves_kw = size_kw * is_moved * self.generator.normal(size=shape)
            trials = self.space.project(best.noise + moves_kw)
            costs = self.cost_of(trials)
            gain = best.cost - costs.min()
            if gain > ROUNDING:
                best = _Point(trials[costs.argmin()], float(costs.min()))
            in_vain = 0 if gain > self.tolerance else in_vain + 1
        return best


def _moves_in_turn(shape: tuple[int, ...], space: Space) -> Iterator[Floats]:
    """For each step size, that step up and down in each coordinate.

    With a mean per row, a slot first moves in all rows together, and then in each row alone.
    """
    slots = shape[-1]
    unit_sets: list[Floats] = [np.eye(slots).reshape(slots, *[1] * (len(shape) - 1), slots)]
    if math.prod(shape) > slots:
        unit_sets.append(np.eye(math.prod(shape)).reshape(-1, *shape))
    for units in unit_sets:
        for step in space.steps:
            yield np.concatenate([step * units, -(step * units)])


def _pass(cost_of: CostOf, start: _Point, moves: Floats, space: Space, least_gain: float) -> _Point:
    """Try each move alone, then sums of those that gain more than `least_gain`."""
    moves = space.project(start.noise + moves) - start.noise
    goes_somewhere = moves.reshape(len(moves), -1).any(axis=1)
    moves = moves[goes_somewhere]
    if not len(moves):
        return start
    costs = cost_of(start.noise + moves)
    if costs.min() >= start.cost - ROUNDING:
        return start

    best_first = np.argsort(costs, kind="stable")
    gainful = np.count_nonzero(costs < start.cost - least_gain)
    if gainful <= 1:
        best = best_first[0]
        return _Point(space.project(start.noise + moves[best]), float(costs[best]))
    sums = moves[best_first[:gainful]].cumsum(axis=0)
    counts = np.unique(np.geomspace(1, gainful, COMBINATIONS).round().astype(int))
    combined = space.project(start.noise + sums[counts - 1])
    costs = cost_of(combined)
    return _Point(combined[costs.argmin()], float(costs.min()))
