"""Waterfilling without a sort. A need is in kW-slots: kWh over the hours in a slot."""

from stratfed.arrays import Floats
from stratfed.compiled import compiled

WORK_ROWS = 4


@compiled()
def waterfill(base: Floats, width: Floats, need: float, charging: Floats) -> None:
    """Write width * max(level - base, 0), at the level where it sums to `need`."""
    # Newton's method from above: each pass drops the slots that stand clear of the water.
    level, wet = 1e300, 1e300
    while True:
        total, area = 0.0, 0.0
        for slot in range(len(base)):
            own = width[slot]
            under = own if base[slot] < level else 0.0
            total += under * base[slot]
            area += under
        if area >= wet or area == 0:
            break
        wet, level = area, (need + total) / area
    for slot in range(len(base)):
        charging[slot] = width[slot] * max(level - base[slot], 0.0) if need > 0 else 0.0


@compiled()
def fill_between(base: Floats, width: Floats, need: float, charging: Floats, work: Floats) -> None:
    """Write clip(level * width - base, low, high). Rows 0 and 1 of `work` hold low and high."""
    slots = len(base)
    for slot in range(slots):
        low, is_open = work[0, slot], work[1, slot] > work[0, slot]
        need -= low
        work[2, slot] = (base[slot] + low) / width[slot]
        work[3, slot] = width[slot] if is_open else 0.0
    # A slot that overflows is closed. That only raises the level, so it never needs reopening.
    overflowed = True
    while overflowed:
        waterfill(work[2], work[3], need, charging)
        spilled = 0.0
        for slot in range(slots):
            room = work[1, slot] - work[0, slot]
            over = room > 0 and charging[slot] > room
            spilled += room if over else 0.0
            work[3, slot] = 0.0 if over else work[3, slot]
        need, overflowed = need - spilled, spilled > 0
    for slot in range(slots):
        low, high = work[0, slot], work[1, slot]
        charging[slot] = low + charging[slot] if work[3, slot] > 0 else max(low, high)
