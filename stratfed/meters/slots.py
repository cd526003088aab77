"""How a day is cut into slots."""

import numpy as np

from stratfed.arrays import Dates, Flags, Floats
from stratfed.scenario import InputError

DAYS_A_YEAR = 365
MINUTES_PER_HOUR = 60
HOURS_PER_DAY = 24
MINUTES = HOURS_PER_DAY * MINUTES_PER_HOUR
"""The minutes in a day."""

DAY_AND_NIGHT = 2
"""Two slots are not the halves of a date. They are day (06:00-18:00) and night."""
DAY_START_HOUR = 6
QUARTERS = HOURS_PER_DAY // DAY_START_HOUR
"""Day and night begin at 06:00 and 18:00, so they are built from quarters of a day."""


def to_slots(values: Floats, slots: int) -> Floats:
    """Average (..., intervals), equal intervals from midnight, into (..., slots).

    Two slots are day (06:00-18:00) and night, both within one calendar date.
    """
    intervals = values.shape[-1]
    if not _fits(slots, intervals):
        allowed = [str(count) for count in range(1, intervals + 1) if _fits(count, intervals)]
        raise InputError(
            f"data.slots = {slots} does not fit {intervals} intervals a day. "
            f"Use one of {', '.join(allowed)}."
        )
    if slots == DAY_AND_NIGHT:
        # Move the small hours to the end, beside the evening.
        small_hours = intervals // QUARTERS
        values = np.roll(values, -small_hours, axis=-1)
    if slots == intervals:
        return values
    by_slot = values.reshape(*values.shape[:-1], slots, intervals // slots)
    return by_slot.mean(axis=-1)


def _fits(slots: int, intervals: int) -> bool:
    """Whether every slot is made of whole intervals."""
    if slots == DAY_AND_NIGHT:
        return intervals % QUARTERS == 0
    return intervals % slots == 0


def check_whole_minutes(slots: int) -> None:
    """Refuse a number of slots whose boundaries would fall inside a minute."""
    if MINUTES % slots:
        raise InputError(
            f"data.slots = {slots} does not cut a day into whole minutes. "
            f"Use a divisor of {MINUTES}, such as 2, 24, 48 or 96."
        )


def minutes_in(window: str) -> Flags:
    """(MINUTES,): the day's minutes inside "HH:MM-HH:MM", which wraps at midnight."""
    start_text, stop_text = window.split("-")
    start = _minute_of_day(start_text)
    length_minutes = (_minute_of_day(stop_text) - start) % MINUTES
    if length_minutes == 0:  # such as 00:00-24:00
        length_minutes = MINUTES
    minutes_since_start = (np.arange(MINUTES) - start) % MINUTES
    return minutes_since_start < length_minutes


def _minute_of_day(time: str) -> int:
    hour, minute = time.split(":")
    return int(hour) * MINUTES_PER_HOUR + int(minute)


def is_held_out(dates: Dates, share: float) -> Flags:
    """(days,): which dates are among the `share` that is kept from fitting.

    They are evenly spread, and chosen by date alone, so that all homes agree without talking.
    """
    # Each day since 1970 adds `share` to a total. A day that completes a whole one is held out.
    day_number = dates.astype(np.int64)
    held_out_before = np.floor(day_number * share)
    held_out_after = np.floor((day_number + 1) * share)
    return held_out_after > held_out_before


def slot_starts(slots: int) -> Floats:
    """(slots,): when each slot starts, in hours from midnight."""
    first_hour = DAY_START_HOUR if slots == DAY_AND_NIGHT else 0
    return first_hour + np.arange(slots, dtype=np.float64) * HOURS_PER_DAY / slots


def slot_names(slots: int) -> list[str]:
    """Each slot's start as HH:MM; or "day" and "night"."""
    if slots == DAY_AND_NIGHT:
        return ["day", "night"]
    return [clock_time(start) for start in range(0, MINUTES, MINUTES // slots)]


def clock_time(minute: int) -> str:
    """A minute of the day as HH:MM."""
    hour, minute_of_hour = divmod(minute, MINUTES_PER_HOUR)
    return f"{hour:02}:{minute_of_hour:02}"
