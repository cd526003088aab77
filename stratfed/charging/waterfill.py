"""Waterfilling: pour a need into the valleys of a load until they share one level.

Loads and charging are in kW. A need is in kW-slots: kWh over the hours in a slot.

From Python, call `fill_within`. The others write into arrays that the caller owns, so that a
compiled loop allocates nothing.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats
from stratfed.compiled import compiled, inner

HUGE = 1e300
"""Stands for infinity, because compiled code needs finite values. Near the largest double."""


class Workspace(NamedTuple):
    """The arrays that `fill_between` works in, each (slots,). The caller sets the first two."""

    low: Floats
    """The least charging in each slot, in kW."""
    high: Floats
    """The most, in kW."""
    floor: Floats
    """The level at which a slot starts to take more than `low`."""
    open_width: Floats
    """A slot's width, or zero once it can take no more."""


def fill_within(base: Floats, need: float, limits: Floats) -> Floats:
    """The charging that meets a need and leaves base + charging as flat as it can be.

    Args:
        base: (slots,), the load in kW before charging.
        need: In kW-slots, and at most the sum of the limits.
        limits: (slots,), the most charging in each slot, in kW.

    Returns:
        (slots,), in kW: clip(level - base, 0, limits), at the level where it sums to `need`.

    Example:
        >>> fill_within(np.array([1.0, 3.0]), 4.0, np.array([2.5, 2.5]))
        array([2.5, 1.5])
    """
    return _fill_within(np.array(base, dtype=float), float(need), np.array(limits, dtype=float))


@compiled()
def _fill_within(base: Floats, need: float, limits: Floats) -> Floats:
    slots = len(base)
    work = Workspace(
        low=np.zeros(slots), high=limits, floor=np.empty(slots), open_width=np.empty(slots)
    )
    charging = np.empty(slots)
    fill_between(base, np.ones(slots), need, charging, work)
    return charging


@inner()
def waterfill(
    floor: Floats, width: Floats, need: float, charging: Floats, guess: float = HUGE
) -> float:
    """Write charging = width * max(level - floor, 0), and return the level. It sums to `need`.

    The arrays are (slots,). A slot is a vessel of some `width`, usually 1, whose `floor` is its
    load over that width. If the slots under water were known, the level would be

        level = (need + sum of width * floor) / (sum of width),  both sums over those slots.

    So start with every slot under water, work out that level, drop the slots that stand clear of
    it, and repeat until none drops. This is Newton's method from above, and needs no sort.

    A `guess` at the level saves steps. If it is too low, the first step lands above the answer.
    """
    level = guess
    last_wet_width = HUGE
    steps = 0
    while True:
        wet_floor = 0.0
        wet_width = 0.0
        for slot in range(len(floor)):
            slot_width = width[slot]  # read on both branches, so that the loop vectorises
            under_water = slot_width if floor[slot] < level else 0.0
            wet_floor += under_water * floor[slot]
            wet_width += under_water
        has_risen = wet_width > last_wet_width and steps > 1  # which only rounding can cause
        if wet_width == last_wet_width or has_risen or (wet_width == 0 and steps > 0):
            break
        steps += 1
        last_wet_width = wet_width
        level = (need + wet_floor) / wet_width if wet_width > 0 else HUGE

    for slot in range(len(floor)):
        charging[slot] = width[slot] * max(level - floor[slot], 0.0) if need > 0 else 0.0
    return level


@inner()
def fill_between(
    base: Floats, width: Floats, need: float, charging: Floats, work: Workspace
) -> None:
    """Write charging = clip(level * width - base, work.low, work.high), summing to `need`.

    The arrays are (slots,). Every slot first gets its `low`, and the rest is waterfilled. A slot
    that overflows is closed at its `high`, and what is left is waterfilled again. Closing a slot
    only raises the level, so none ever needs reopening.
    """
    low, high, floor, open_width = work
    slots = len(base)

    for slot in range(slots):
        need -= low[slot]
        has_room = high[slot] > low[slot]
        slot_width = width[slot]
        floor[slot] = (base[slot] + low[slot]) / slot_width
        open_width[slot] = slot_width if has_room else 0.0

    has_overflowed = True
    while has_overflowed:
        waterfill(floor, open_width, need, charging)
        taken_by_closed = _close_overflowing(charging, low, high, open_width)
        need -= taken_by_closed
        has_overflowed = taken_by_closed > 0

    for slot in range(slots):
        least = low[slot]
        most = max(least, high[slot])
        charging[slot] = least + charging[slot] if open_width[slot] > 0 else most


@inner(reorder=False)
def _close_overflowing(poured: Floats, low: Floats, high: Floats, open_width: Floats) -> float:
    """Close each slot where more was poured than fits above `low`. Return what those slots hold."""
    taken = 0.0
    for slot in range(len(poured)):
        room = high[slot] - low[slot]
        if room > 0 and poured[slot] > room:
            taken += room
            open_width[slot] = 0.0
    return taken
