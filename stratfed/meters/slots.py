"""How a day is cut into slots."""

import numpy as np

from stratfed.arrays import Dates, Flags, Floats
from stratfed.scenario import InputError

MINUTES = 1440


def to_slots(values: Floats, slots: int) -> Floats:
    """Average the last axis, equal intervals from midnight, into `slots` slots.

    Two slots are day (06:00-18:00) and night, both within one calendar date.
    """
    intervals = values.shape[-1]
    if intervals % (4 if slots == 2 else slots):
        allowed = [str(n) for n in range(1, intervals + 1) if intervals % (4 if n == 2 else n) == 0]
        raise InputError(
            f"data.slots = {slots} does not fit {intervals} intervals a day. "
            f"Use one of {', '.join(allowed)}."
        )
    if slots == 2:
        values = np.roll(values, -intervals // 4, axis=-1)
    if slots == intervals:
        return values
    return values.reshape(*values.shape[:-1], slots, intervals // slots).mean(axis=-1)


def minutes_in(window: str) -> Flags:
    """The day's minutes inside "HH:MM-HH:MM", which wraps at midnight."""
    start, stop = (int(time[:-3]) * 60 + int(time[-2:]) for time in window.split("-"))
    return (np.arange(MINUTES) - start) % MINUTES < ((stop - start) % MINUTES or MINUTES)


def is_held_out(dates: Dates, share: float) -> Flags:
    """Evenly spread, and by date alone, so that all homes agree without talking."""
    number = dates.astype(np.int64)
    return np.floor((number + 1) * share) > np.floor(number * share)


def slot_starts(slots: int) -> Floats:
    """In hours from midnight."""
    return (np.arange(slots) * 24 / slots + 6 * (slots == 2)).astype(np.float64)


def slot_names(slots: int) -> list[str]:
    if slots == 2:
        return ["day", "night"]
    return [clock_time(start) for start in range(0, MINUTES, MINUTES // slots)]


def clock_time(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
