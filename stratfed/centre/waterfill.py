"""Waterfilling without a sort. A need is in kW-slots: kWh over the hours in a slot."""

from stratfed.arrays import Floats
from stratfed.compiled import compiled


@compiled()
def waterfill(base: Floats, need: float, charging: Floats) -> None:
    """Write max(level - base, 0), at the level where it sums to `need`."""
    # Newton's method from above: each pass drops the slots that stand clear of the water.
    total = 0.0
    for slot in range(len(base)):
        total += base[slot]
    wet = float(len(base))
    level = (need + total) / wet
    while True:
        total, count = 0.0, 0.0
        for slot in range(len(base)):
            under = base[slot] < level
            total += base[slot] if under else 0.0
            count += 1.0 if under else 0.0
        if count >= wet or count == 0:
            break
        wet, level = count, (need + total) / count
    for slot in range(len(base)):
        charging[slot] = max(level - base[slot], 0.0) if need > 0 else 0.0
