"""From the days that a file holds to each home's complete days. Nothing is filled in."""

from dataclasses import dataclass, field

import numpy as np

from stratfed.arrays import Dates, Flags, Floats, Ints
from stratfed.meters.meter import Meter


@dataclass(frozen=True)
class Days:
    """What any shape of file is turned into: rows in any order, with gaps and repeats."""

    ids: list[str]
    homes: Ints
    """Each row's index into `ids`."""
    dates: Dates
    load_kw: Floats = field(repr=False)
    """(rows, intervals), NaN where a reading is missing."""


def complete_days(days: Days) -> list[Meter]:
    """One meter per id. A day that is left out counts once, under one reason."""
    rows, conflicting = _one_row_a_day(days)
    faults = {
        "incomplete": np.isnan(days.load_kw)[rows].any(axis=1) & ~conflicting,
        "all zero": (days.load_kw == 0)[rows].all(axis=1) & ~conflicting,
        "conflicting duplicates": conflicting,
    }
    counts = {
        reason: np.bincount(days.homes[rows[faulty]], minlength=len(days.ids))
        for reason, faulty in faults.items()
    }
    kept = rows[~np.logical_or.reduce(list(faults.values()))]
    by_home = np.split(kept, np.searchsorted(days.homes[kept], range(1, len(days.ids))))
    return [
        Meter(
            days.ids[home],
            days.dates[own],
            np.ascontiguousarray(days.load_kw[own]),
            {reason: int(count[home]) for reason, count in counts.items() if count[home]},
        )
        for home, own in enumerate(by_home)
    ]


def _one_row_a_day(days: Days) -> tuple[Ints, Flags]:
    """Each day's first row, by home and then date, and whether another row contradicts it."""
    order = np.lexsort((days.dates, days.homes))
    homes, dates = days.homes[order], days.dates[order]
    first = np.ones(len(order), dtype=bool)
    first[1:] = (homes[1:] != homes[:-1]) | (dates[1:] != dates[:-1])

    repeats = np.flatnonzero(~first)
    repeat, previous = days.load_kw[order[repeats]], days.load_kw[order[repeats - 1]]
    same = ((repeat == previous) | (np.isnan(repeat) & np.isnan(previous))).all(axis=1)
    conflicting = np.zeros(first.sum(), dtype=bool)
    conflicting[np.cumsum(first)[repeats[~same]] - 1] = True
    return order[first], conflicting
