"""Waterfilling for a charger that is either off or draws at least a minimum.

The lowest steps are switched on one by one, for as long as that flattens the load. The need is then
waterfilled over those steps alone, between the minimum and the limit.
"""

from stratfed.arrays import Floats, Ints
from stratfed.charging.one_car import Basin, pour_between
from stratfed.compiled import inner

ROUNDING = 1e-9
"""In kW or kW-steps. Every test has this margin, so that the last digits decide nothing."""
EARLIER_FIRST_KW = 1e-7
"""Added to the base for each step of waiting. Waterfilling leaves many steps level, and the choice
among them must not depend on rounding."""


@inner(reorder=False)
def pour_above_minimum(
    basin: Basin, steps: int, need: float, min_kw: float, limit_kw: float
) -> None:
    """As `pour`, but each step charges nothing or at least `min_kw`.

    Where no such plan meets the need exactly, the last step that charges draws less.
    """
    work = basin.work
    lowest_first = basin.order[:steps]
    _sort_steps(basin.base_kw[:steps], work.floor, lowest_first)
    count = _steps_to_switch_on(basin.base_kw, lowest_first, need, min_kw, limit_kw)

    for step in range(steps):
        work.low[step] = 0.0
        work.high[step] = 0.0
    last_step = 0
    for step in lowest_first[:count]:
        work.low[step] = min_kw
        work.high[step] = limit_kw
        last_step = max(last_step, step)
    if count * min_kw > need + ROUNDING:
        work.low[last_step] = 0.0  # the finishing step
    pour_between(basin, steps, need)


@inner(reorder=False)
def _steps_to_switch_on(
    base_kw: Floats, lowest_first: Ints, need: float, min_kw: float, limit_kw: float
) -> int:
    """Switching one more step on pays while the water stands over half the minimum above it."""
    full = 0  # of the steps that are on, the lowest this many are at the limit
    sum_of_bases_kw = 0.0  # of the others
    for count in range(len(lowest_first)):
        next_base_kw = base_kw[lowest_first[count]]
        is_needed = count * limit_kw < need - ROUNDING
        if not is_needed:
            if (count + 1) * min_kw > need + ROUNDING:
                return count
            level_kw = (need - full * limit_kw + sum_of_bases_kw) / (count - full)
            # A step that is at the limit takes no more, so the water rises over the others.
            while full + 1 < count and level_kw - base_kw[lowest_first[full]] > limit_kw:
                sum_of_bases_kw -= base_kw[lowest_first[full]]
                full += 1
                level_kw = (need - full * limit_kw + sum_of_bases_kw) / (count - full)
            if level_kw - next_base_kw <= min_kw / 2 + ROUNDING:
                return count
        sum_of_bases_kw += next_base_kw
    return len(lowest_first)


@inner(reorder=False)
def _sort_steps(base_kw: Floats, keys_kw: Floats, order: Ints) -> None:
    """Write the steps to `order`, lowest first. `keys_kw` is scratch.

    Each step's place is the count of those before it. That has no branch to mispredict, and on the
    few dozen steps of a usual stay it is several times faster than a sort that moves them.
    """
    for step in range(len(base_kw)):
        keys_kw[step] = base_kw[step] + EARLIER_FIRST_KW * step
    order[:] = -1
    for step in range(len(base_kw)):
        key_kw = keys_kw[step]
        place = 0
        for other in range(len(base_kw)):
            place += 1 if keys_kw[other] < key_kw else 0
        while order[place] >= 0:  # an exact tie
            place += 1
        order[place] = step
