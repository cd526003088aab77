"""Waterfilling for a charger that is either off or draws at least a minimum.

The lowest steps are switched on one by one, for as long as that flattens the load. The need is then
waterfilled over those steps alone, between the minimum and the limit.
"""

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.charging.schedulers.one_car import Scratch, pour_between
from stratfed.compiled import inner

ROUNDING = 1e-9
"""In kW or kW-steps. Every test has this margin, so that the last digits decide nothing."""
EARLIER_FIRST_KW = 1e-7
"""Added to the base for each step of waiting. Waterfilling leaves many steps level, and the choice
among them must not depend on rounding."""
CLOSED_KW = 1e12
"""The base of a step in which a car cannot charge, so that it comes last."""


@inner(reorder=False, inlined=True)
def pour_above_minimum(scratch: Scratch, need: float, min_kw: float, limit_kw: Floats) -> None:
    """As `pour`, but each step charges nothing, or at least `min_kw` or its limit.

    Where no such plan meets the need exactly, the last step that charges draws less.
    """
    work = scratch.work
    steps = len(limit_kw)
    lowest_first = scratch.order[:steps]
    for step in range(steps):
        base_kw = scratch.base_kw[step] if limit_kw[step] > 0 else CLOSED_KW + step
        work.floor[step] = base_kw + EARLIER_FIRST_KW * step
        work.low[step] = 0.0
        work.high[step] = 0.0
    _sort_steps(work.floor[:steps], lowest_first)
    count = _steps_to_switch_on(scratch.base_kw, lowest_first, need, min_kw, limit_kw)

    last_step = 0
    least = 0.0
    for place in range(count):
        on = np.uint64(lowest_first[place])  # unsigned, which spares Numba a check on each index
        work.low[on] = min(min_kw, limit_kw[on])
        work.high[on] = limit_kw[on]
        least += work.low[on]
        last_step = max(last_step, lowest_first[place])
    if least > need + ROUNDING:
        work.low[last_step] = 0.0  # the finishing step
        left = need
        for step in range(steps):  # if that was only part of a slot, the car finishes earlier
            if work.low[step] > left + ROUNDING:
                work.low[step] = left
            left = max(left - work.low[step], 0.0)
    pour_between(scratch, steps, need)


@inner(reorder=False, inlined=True)
def _steps_to_switch_on(
    base_kw: Floats, lowest_first: Ints, need: float, min_kw: float, limit_kw: Floats
) -> int:
    """Switching one more step on pays while the water stands over half the minimum above it."""
    room = 0.0  # in the steps that are on
    full = 0  # of those, the lowest this many are at their limits
    in_full_steps = 0.0
    sum_of_bases_kw = 0.0  # of the others
    for count in range(len(lowest_first)):
        next_step = np.uint64(lowest_first[count])
        is_needed = room < need - ROUNDING
        if not is_needed:
            if (count + 1) * min_kw > need + ROUNDING or limit_kw[next_step] == 0:
                return count
            level_kw = (need - in_full_steps + sum_of_bases_kw) / (count - full)
            # A step that is at its limit takes no more, so the water rises over the others.
            while full + 1 < count:
                lowest = lowest_first[full]
                if level_kw - base_kw[lowest] <= limit_kw[lowest] + ROUNDING:
                    break
                sum_of_bases_kw -= base_kw[lowest]
                in_full_steps += limit_kw[lowest]
                full += 1
                level_kw = (need - in_full_steps + sum_of_bases_kw) / (count - full)
            if level_kw - base_kw[next_step] <= min_kw / 2 + ROUNDING:
                return count
        room += limit_kw[next_step]
        sum_of_bases_kw += base_kw[next_step]
    return len(lowest_first)


@inner(reorder=False)
def _sort_steps(keys_kw: Floats, order: Ints) -> None:
    """Write the steps to `order`, lowest key first.

    Each step's place is the count of those before it. That has no branch to mispredict, and on the
    few dozen steps of a usual stay it is several times faster than a sort that moves them.
    """
    order[:] = -1
    for step in range(len(keys_kw)):
        key_kw = keys_kw[step]
        place = 0
        for other in range(len(keys_kw)):
            place += 1 if keys_kw[other] < key_kw else 0
        while order[place] >= 0:  # an exact tie
            place += 1
        order[place] = step
