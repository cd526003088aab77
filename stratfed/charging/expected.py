"""The charging to expect of cars that have not plugged in yet, from the sessions of recent weeks.

A past session counts as spread evenly over its stay, and as coming again at the same time of day.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.compiled import compiled

RECENT_DAYS = 28
"""Four of each weekday."""
DAYS_AHEAD = 2
"""Further ahead than this, each day is expected to be like the one before."""


class Arrivals(NamedTuple):
    """Sessions in order of plugging in. Each array is (sessions,)."""

    day: Ints
    slot: Ints
    steps: Ints
    """How long the car stays."""
    even_kw: Floats
    """Its need, spread over those steps."""


@compiled(reorder=False)
def learn_expected(arrivals: Arrivals, today: int, expected_kw: Floats) -> None:
    """From the days before `today`, write `expected_kw`, which is (DAYS_AHEAD * slots, slots).

    `expected_kw[ahead, slot]` is what cars that plug in after `slot` draw `ahead` steps after it.
    """
    horizon, slots = expected_kw.shape
    first_day = max(0, today - RECENT_DAYS)
    days = max(1, today - first_day)

    # by_age_kw[age, slot]: what the cars that plug in at `slot` draw `age` steps later.
    by_age_kw = np.zeros((horizon + 1, slots))
    recent = np.searchsorted(arrivals.day, first_day), np.searchsorted(arrivals.day, today)
    for session in range(*recent):  # first as changes from one age to the next
        slot = arrivals.slot[session]
        daily_kw = arrivals.even_kw[session] / days
        by_age_kw[0, slot] += daily_kw
        by_age_kw[min(arrivals.steps[session], horizon), slot] -= daily_kw
    for age in range(1, horizon):
        for slot in range(slots):
            by_age_kw[age, slot] += by_age_kw[age - 1, slot]

    # The cars after a slot are those of the next slot, and those after that one.
    expected_kw[0] = 0.0
    for ahead in range(1, horizon):
        for slot in range(slots):
            following = slot + 1 if slot + 1 < slots else 0
            later_kw = expected_kw[ahead - 1, following]
            expected_kw[ahead, slot] = by_age_kw[ahead - 1, following] + later_kw
