"""Clock changes: the skipped hour has no energy, and the repeated hour has both passes'."""

from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.meters.slots import MINUTES
from stratfed.scenario import InputError

USUAL_ZONES = (
    "Europe/London Europe/Berlin Europe/Helsinki America/New_York Australia/Sydney Pacific/Auckland"
)
"""Between them they change on the dates and hours of nearly every meter."""


class Change(NamedTuple):
    start: int
    """The first minute of the skipped or repeated time, on the local clock."""
    minutes: int
    """Positive when skipped, negative when repeated."""
    certain: bool


def zone_offsets(utc: Ints, zone: str) -> Ints:
    import pandas as pd

    try:
        local = pd.to_datetime(utc, unit="m", utc=True).tz_convert(ZoneInfo(zone))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"The timezone {zone!r} is unknown. Write it as Europe/Dublin.") from None
    return np.asarray(local.tz_localize(None), "M8[m]").astype(np.int64) - utc


def changes_between(utc: Ints, local: Ints, certain: bool = True) -> list[Change]:
    utc, first = np.unique(utc, return_index=True)
    offsets = local[first] - utc
    jumps = np.flatnonzero((np.diff(offsets) != 0) & (np.diff(utc) <= 120))
    return [
        Change(
            int(utc[at + 1] + offsets[at : at + 2].min()) // 60 * 60,
            int(offsets[at + 1] - offsets[at]),
            certain,
        )
        for at in jumps
    ]


@cache
def changes_in(year: int, zone: str | None) -> list[Change]:
    first = np.datetime64(f"{year:04}", "m").astype(np.int64)
    utc = first + 30 * np.arange(366 * 48)
    zones = [zone] if zone else USUAL_ZONES.split()
    return [c for z in zones for c in changes_between(utc, utc + zone_offsets(utc, z), bool(zone))]


def across_change(
    change: Change, slots: Ints, values: Floats, step: int, at_end: bool, add: bool
) -> tuple[Ints, Floats] | None:
    """One day's readings, in time order, with one value for each slot of the changed hour.

    None unless the day shows this change. Prices are not added (`add`): they are averaged, and the
    skipped hour takes the next price.
    """
    first, width = change.start % MINUTES // step, abs(change.minutes) // step
    counts, hour = np.bincount(slots, minlength=MINUTES // step), np.arange(first, first + width)
    copies = int(np.median(counts))
    if not width or not copies or hour[-1] >= len(counts) - 1:
        return None
    wanted, slots = 2 * copies * (change.minutes < 0), slots.copy()
    # An end stamp at the change itself is often written on the new clock.
    if at_end and first and (counts[hour - 1] == wanted).all() and counts[hour[-1]] == copies:
        wrong, right = (hour[-1], first - 1) if change.minutes > 0 else (first - 1, hour[-1])
        slots[np.flatnonzero(slots == wrong)[-copies:]] = right
        counts = np.bincount(slots, minlength=len(counts))
    if change.minutes > 0 and (change.certain or not counts[hour].any()):
        empty, after = hour[counts[hour] == 0], values[slots > hour[-1]][:1].sum()
        return np.append(slots, empty), np.append(values, np.full(len(empty), 0 if add else after))
    if change.minutes < 0 and (counts[hour] == wanted).all():
        once = ~np.isin(slots, hour)
        both = np.bincount(slots, values)[hour] / (copies if add else wanted)
        return np.append(slots[once], hour), np.append(values[once], both)
    return None
