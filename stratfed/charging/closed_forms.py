"""One day's schedule wherever no general solver is needed.

Homes whose limits are in proportion to their needs form a *group*: it is scheduled as one home,
and its charging is split in proportion to need. Loads and charging are in kW, and needs in
kW-slots. A days axis of length 1 stands for every day.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.charging._peak_bounds import Day, bound_by_peak, bound_by_trade_off
from stratfed.charging.waterfill import Workspace, fill_between, waterfill
from stratfed.compiled import compiled

FLATTEN = 0
"""One group with no limits: plain waterfilling. This is the paper's rule."""
WITHIN_LIMITS = 1
"""One group: waterfilling up to its limits, in slots that may differ in width."""
WEIGHTED_PEAK = 2
"""One group: the least weighted peak."""
TRADE_OFF = 3
"""One group: the least peak plus bill."""
SHARE = 4
"""Several groups, each with its own limits: the flattest total."""

SETTLED = 1e-13
"""A relative move that counts as none: some hundreds of times a double's rounding, 2e-16."""
MAX_SWEEPS = 20_000
"""A safety cap on the rounds of `SHARE`. Every round ends on a feasible schedule."""


class Rule(NamedTuple):
    """Which closed form schedules a pool of homes, and all that it needs but the day's load."""

    kind: int
    """FLATTEN, WITHIN_LIMITS, WEIGHTED_PEAK, TRADE_OFF or SHARE."""
    delta: float
    """The estimated load's factor."""
    needs: Floats
    """(groups, 1 or days), in kW-slots."""
    limits: Floats
    """(groups, slots), in kW per unit of need."""
    width: Floats
    """(1 or days, slots): at the optimum, a free slot's total is in proportion to its width."""
    price: Floats
    """(1 or days, slots): kW of peak that a kW of charging is worth."""
    order: Ints
    """The same shape: slots from cheap to dear."""


class Scratch(NamedTuple):
    """The arrays that `fill_day` works in, each (slots,). One set serves any number of days."""

    base: Floats
    """The load that charging is poured onto."""
    poured: Floats
    """A group's new charging, before it replaces the old."""
    even_width: Floats
    """All ones."""
    work: Workspace


@compiled()
def fill_days(rule: Rule, estimates: Floats) -> Floats:
    """Each group's charging (days, groups, slots), from the estimated load (days, slots)."""
    days, slots = estimates.shape
    charging = np.empty((days, len(rule.needs), slots))
    scratch = new_scratch(slots)
    for day in range(days):
        fill_day(rule, day, estimates[day], charging[day], scratch)
    return charging


@compiled()
def new_scratch(slots: int) -> Scratch:
    """Fresh arrays for days of this many slots."""
    work = Workspace(
        low=np.empty(slots), high=np.empty(slots), floor=np.empty(slots), open_width=np.empty(slots)
    )
    return Scratch(
        base=np.empty(slots), poured=np.empty(slots), even_width=np.ones(slots), work=work
    )


@compiled()
def fill_day(rule: Rule, day: int, estimate: Floats, by_group: Floats, scratch: Scratch) -> None:
    """Write each group's charging (groups, slots), from one day's estimated load (slots,)."""
    base, poured, even_width, work = scratch
    for slot in range(len(base)):
        base[slot] = rule.delta * estimate[slot]
    needs = rule.needs[:, min(day, rule.needs.shape[1] - 1)]

    if rule.kind == SHARE:
        _share(base, needs, rule.limits, by_group, poured, even_width, work)
        return

    only_group = 0
    need = needs[only_group]
    charging = by_group[only_group]
    if rule.kind == FLATTEN:
        waterfill(base, even_width, need, charging)
        return

    limits = rule.limits[only_group]
    width = rule.width[min(day, len(rule.width) - 1)]
    _bound_by_limits(limits, need, work.low, work.high)
    fill_between(base, width, need, charging, work)
    if rule.kind == WITHIN_LIMITS:
        return

    # That schedule has the least peak. Narrow the bounds to the optimal ones; take the flattest.
    least_peak = 0.0
    for slot in range(len(base)):
        least_peak = max(least_peak, abs(base[slot] + charging[slot]) / width[slot])
    if rule.kind == TRADE_OFF:
        today = min(day, len(rule.price) - 1)
        problem = Day(base, limits, need, rule.price[today], rule.order[today])
        bound_by_trade_off(problem, least_peak, work.low, work.high)
    else:
        bound_by_peak(base, limits, need, least_peak, width, work.low, work.high)
    fill_between(base, even_width, need, charging, work)


@compiled()
def _bound_by_limits(limits: Floats, need: float, low: Floats, high: Floats) -> None:
    for slot in range(len(limits)):
        low[slot] = 0.0
        high[slot] = limits[slot] * need


@compiled()
def _share(
    load: Floats,
    needs: Floats,
    limits: Floats,
    by_group: Floats,
    poured: Floats,
    even_width: Floats,
    work: Workspace,
) -> None:
    """Write the groups' charging that makes the total flattest. It is also added to `load`.

    This is block coordinate descent on |load + all charging|^2. Start from the schedule that has no
    limits, split by need. Then each group in turn takes its charging out and waterfills it back,
    within its own limits, until no group moves.
    """
    groups, slots = by_group.shape
    total_need = needs.sum()
    waterfill(load, even_width, total_need, poured)
    for slot in range(slots):
        load[slot] += poured[slot]
        for group in range(groups):
            part = poured[slot] * needs[group] / total_need if total_need > 0 else 0.0
            by_group[group, slot] = part

    scale = np.abs(load).max() + total_need
    for _ in range(MAX_SWEEPS):
        largest_move = 0.0
        for group in range(groups):
            for slot in range(slots):
                load[slot] -= by_group[group, slot]
            _bound_by_limits(limits[group], needs[group], work.low, work.high)
            fill_between(load, even_width, needs[group], poured, work)
            for slot in range(slots):
                largest_move = max(largest_move, abs(poured[slot] - by_group[group, slot]))
                load[slot] += poured[slot]
                by_group[group, slot] = poured[slot]
        if largest_move <= SETTLED * scale:
            break
