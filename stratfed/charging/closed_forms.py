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

ONLY_GROUP = 0
"""The index of the group, in every kind of rule but SHARE."""
SETTLED = 1e-13
"""A relative move that counts as none: some hundreds of times a double's rounding, 2e-16."""
MAX_SWEEPS = 20_000
"""A safety cap on the rounds of `SHARE`. Every round ends on a feasible schedule."""


class Rule(NamedTuple):
    """Which closed form schedules a pool of homes, and all that it needs but the day's load."""

    kind: int
    """FLATTEN, WITHIN_LIMITS, WEIGHTED_PEAK, TRADE_OFF or SHARE."""
    delta: float
    """delta_0, which multiplies the estimated load: 1 as in the paper, 0 or -1."""
    needs: Floats
    """(groups, 1 or days), in kW-slots."""
    limits: Floats
    """(groups, slots), in kW per unit of need."""
    width: Floats
    """(1 or days, slots): at the optimum, a free slot's total is in proportion to its width.

    A width has no unit and is no length of time. It is 1 unless slots weigh unevenly.
    """
    price: Floats
    """(1 or days, slots): kW of peak that a kW of charging is worth."""
    order: Ints
    """The same shape: slots from cheap to dear."""


def fill_days(rule: Rule, estimates: Floats) -> Floats:
    """Each group's charging (days, groups, slots), from the estimated load (days, slots)."""
    return fill_chosen_days(rule, np.arange(len(estimates)), estimates)


@compiled()
def fill_chosen_days(rule: Rule, days: Ints, estimates: Floats) -> Floats:
    """As `fill_days`, for some of the rule's days. Row i of `estimates` is the load on days[i]."""
    groups, slots = rule.limits.shape
    by_group = np.empty((len(days), groups, slots))
    base = np.empty(slots)
    even_width = np.ones(slots)
    work = Workspace(
        low=np.empty(slots), high=np.empty(slots), floor=np.empty(slots), open_width=np.empty(slots)
    )
    limits = rule.limits[ONLY_GROUP]

    for row in range(len(days)):
        day = days[row]
        for slot in range(slots):
            base[slot] = rule.delta * estimates[row, slot]
        need_day = min(day, rule.needs.shape[1] - 1)
        if rule.kind == SHARE:
            _share(base, rule.needs[:, need_day], rule.limits, even_width, by_group[row], work)
            continue

        need = rule.needs[ONLY_GROUP, need_day]
        charging = by_group[row, ONLY_GROUP]
        if rule.kind == FLATTEN:
            waterfill(base, even_width, need, charging)
            continue

        width = rule.width[min(day, len(rule.width) - 1)]
        _bound_by_limits(limits, need, work.low, work.high)
        fill_between(base, width, need, charging, work)
        if rule.kind == WITHIN_LIMITS:
            continue

        # That schedule has the least peak. Bound the optimal ones, and take the flattest of them.
        least_peak = 0.0
        for slot in range(slots):
            least_peak = max(least_peak, abs(base[slot] + charging[slot]) / width[slot])
        if rule.kind == TRADE_OFF:
            price_day = min(day, len(rule.price) - 1)
            problem = Day(base, limits, need, rule.price[price_day], rule.order[price_day])
            bound_by_trade_off(problem, least_peak, work.low, work.high)
        else:
            bound_by_peak(base, limits, need, least_peak, width, work.low, work.high)
        fill_between(base, even_width, need, charging, work)
    return by_group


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
    even_width: Floats,
    by_group: Floats,
    work: Workspace,
) -> None:
    """Write the groups' charging that makes the total flattest. It is also added to `load`.

    This is block coordinate descent on |load + all charging|^2. Start from the schedule that has no
    limits, split by need. Then each group in turn takes its charging out and waterfills it back,
    within its own limits, until no group moves.
    """
    groups, slots = by_group.shape
    poured = np.empty(slots)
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
