"""A player's search for its best noise mean, over any cost function.

Costs are piecewise linear, flat where a report is clipped, and jump where a label changes. So the
search uses no gradient. It is a pattern search: it takes the cheapest of some starting lies, then
moves coordinates up and down, in ever smaller steps. Candidates are priced in batches.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stratfed.arrays import Floats
from stratfed.home.lie import Lie
from stratfed.home.space import FINEST_SHARE, Space
from stratfed.scenario import Scenario

CostOf = Callable[[Floats], Floats]
"""From candidate noise means (candidates, ...) to their costs (candidates,)."""

ROUNDING = 1e-13
"""Costs that differ by less are equal."""
COMBINATIONS = 5
"""How many sums of gainful moves a pass tries: the best move, a few more, and so on up to all."""
WORTH_ANOTHER_PASS = 1 / 4
"""Of the tolerance. After a pass that gains less, the step shrinks."""


@dataclass(frozen=True)
class Reply:
    """A player's best response, as far as the search could tell."""

    noise: Floats
    """Its noise mean in kW: (slots,), or (rows, slots)."""
    cost: float
    """Per day; for a coalition, its members' mean."""
    gain: float
    """What it saves a day, over the noise it had. That is negative only if that noise broke the
    bound."""
    lie: Lie = field(default_factory=Lie)
    """From `Game.best_response`: every kind of lie, for each of the player's homes in turn."""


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
    candidates = np.concatenate([current[None], space.starts])
    costs = cost_of(candidates)
    current_cost = float(costs[0])
    is_within_bound = np.allclose(space.project(current), current, rtol=1e-12, atol=0)
    if not is_within_bound:
        costs = np.append(np.inf, costs[1:])
    # The first of the cheapest, so that a plateau gives the same lie every time.
    first = np.flatnonzero(costs <= costs.min() + ROUNDING)[0]
    best = _Point(candidates[first], float(costs[first]))

    least_gain = ROUNDING if space.combines_small_gains else tolerance
    for moves in _moves_in_turn(current.shape, space):
        for _ in range(space.passes):
            if best.cost - least <= ROUNDING:
                break
            before = best
            best = _pass(cost_of, before, moves, space, least_gain)
            if before.cost - best.cost <= max(least_gain, WORTH_ANOTHER_PASS * tolerance):
                break
    return Reply(best.noise, best.cost, current_cost - best.cost)


def _moves_in_turn(shape: tuple[int, ...], space: Space) -> Iterator[Floats]:
    """For each step size, that step up and down in each coordinate.

    With a mean per row, a slot first moves in all rows together, and then in each row alone.
    """
    slots = shape[-1]
    unit_sets: list[Floats]
    if len(shape) == 1:
        unit_sets = [np.eye(slots)]
    else:
        rows = shape[0]
        unit_sets = [np.eye(slots)[:, None]]
        if rows > 1:
            unit_sets.append(np.eye(rows * slots).reshape(-1, rows, slots))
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
