"""One day's schedule wherever no general solver is needed.

Homes whose limits are in proportion to their needs form a *group*: it is scheduled as one home,
and its charging is split in proportion to need. Loads and charging are in kW, and needs in
kW-slots. A days axis of length 1 stands for every day.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.charging.schedulers._peak_bounds import Day, bound_by_peak, bound_by_trade_off
from stratfed.charging.schedulers._sharing import new_sharing, share
from stratfed.charging.waterfill import HUGE, Workspace, fill_between, waterfill
from stratfed.compiled import compiled, inner, larger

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

    @property
    def is_the_papers(self) -> bool:
        """Whether `flatten` will do. It is quicker to run, and much quicker to compile."""
        return self.kind == FLATTEN and self.delta == 1


def fill_days(rule: Rule, estimates: Floats) -> Floats:
    """Each group's charging (days, groups, slots), from the estimated load (days, slots)."""
    days = np.arange(len(estimates))
    if not rule.is_the_papers:
        return fill_chosen_days(rule, days, estimates)
    charging = np.empty(estimates.shape)
    flatten(rule.needs[ONLY_GROUP], days, estimates, charging, np.full(len(days), HUGE))
    return charging[:, None]


@compiled()
def flatten(needs: Floats, days: Ints, estimates: Floats, charging: Floats, levels: Floats) -> None:
    """Write the paper's charging for some days. Row i of the last three is for days[i].

    `levels` holds a guess at each water level, or HUGE, and is given the true ones.
    """
    even_width = np.ones(estimates.shape[1])
    for row in range(len(days)):
        need = needs[min(days[row], len(needs) - 1)]
        levels[row] = waterfill(estimates[row], even_width, need, charging[row], levels[row])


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
    sharing = new_sharing(groups, slots)
    limits = rule.limits[ONLY_GROUP]

    for row in range(len(days)):
        day = days[row]
        for slot in range(slots):
            base[slot] = rule.delta * estimates[row, slot]
        need_day = min(day, rule.needs.shape[1] - 1)
        if rule.kind == SHARE:
            share(base, rule.needs[:, need_day], rule.limits, by_group[row], sharing)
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
            least_peak = larger(least_peak, abs(base[slot] + charging[slot]) / width[slot])
        if rule.kind == TRADE_OFF:
            price_day = min(day, len(rule.price) - 1)
            problem = Day(base, limits, need, rule.price[price_day], rule.order[price_day])
            bound_by_trade_off(problem, least_peak, work.low, work.high)
        else:
            bound_by_peak(base, limits, need, least_peak, width, work.low, work.high)
        fill_between(base, even_width, need, charging, work)
    return by_group


@inner()
def _bound_by_limits(limits: Floats, need: float, low: Floats, high: Floats) -> None:
    for slot in range(len(limits)):
        low[slot] = 0.0
        high[slot] = limits[slot] * need
