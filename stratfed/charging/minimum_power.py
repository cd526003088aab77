"""Waterfilling for a charger that is either off or draws at least a minimum.

The lowest steps are switched on one by one, for as long as that flattens the load. The need is then
waterfilled over those steps alone, between the minimum and the limit.
"""

from stratfed.arrays import Floats, Ints
from stratfed.charging.one_car import Basin, pour_between
from stratfed.compiled import compiled

ROUNDING = 1e-9
"""In kW or kW-steps. Every test has this margin, so that the last digits decide nothing."""
EARLIER_FIRST_KW = 1e-7
"""Added to the base for each step of waiting. Waterfilling leaves many steps level, and the choice
among them must not depend on rounding."""


@compiled(reorder=False, allocates=False)
def keep_above_minimum(
    basin: Basin, steps: int, need: float, min_kw: float, limit_kw: float
) -> None:
    """Replace the basin's charging, which was poured without a minimum, by a plan that keeps one.

    Where no such plan meets the need exactly, the last step that charges draws less.
    """
    base_kw = basin.base_kw[:steps]
    charging_kw = basin.charging_kw[:steps]
    work = basin.work
    if _keeps_minimum(charging_kw, min_kw):
        return
    lowest_first = basin.order[:steps]
    _sort_steps(base_kw, work.floor, lowest_first)
    count = 0
    sum_of_bases_kw = 0.0
    for step in lowest_first:
        is_needed = count * limit_kw < need - ROUNDING
        if not is_needed:
            has_enough = (count + 1) * min_kw <= need + ROUNDING
            level_kw = (need + sum_of_bases_kw) / count
            # Switching a step on pays once the water stands half the minimum above it.
            depth_kw = max(level_kw - base_kw[step], charging_kw[step])
            if not (has_enough and depth_kw > min_kw / 2 + ROUNDING):
                break
        count += 1
        sum_of_bases_kw += base_kw[step]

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


@compiled(reorder=False, allocates=False)
def _keeps_minimum(charging_kw: Floats, min_kw: float) -> bool:
    too_low = 0
    for power_kw in charging_kw:
        if 0 < power_kw < min_kw:
            too_low += 1
    return too_low == 0


@compiled(reorder=False, allocates=False)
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
