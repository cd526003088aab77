"""Days that pose the centre the same problem form a *case*, and a case is scheduled once."""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Flags, Floats, Ints
from stratfed.compiled import compiled

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Days(NamedTuple):
    present: Flags
    """(homes, days)."""
    kind: Ints
    """(days,): equal where the same homes are present at the same prices."""
    codes: Ints
    """(homes, clusters): what a label adds to its day's kind to name the case; empty if too big."""
    group: Ints
    """(homes,): which schedule each takes its charging from."""
    load_kw: Floats
    """(days, slots): the homes' true total."""


class Cases(NamedTuple):
    of_day: Ints
    first_day: Ints
    size: Floats
    keys: Ints
    table: Ints
    base_kw: Floats
    charging_kw: Floats


def case_codes(homes: int, clusters: int, kinds: int, pooled: bool) -> Ints:
    """Digits that spell a day's case: its label counts when pooled, else its homes' labels."""
    radix, digits = (homes + 1, clusters) if pooled else (clusters, homes)
    if np.log2(kinds) + digits * np.log2(radix) > 62:
        return np.empty((0, clusters), np.int64)
    places = kinds * radix ** np.arange(digits)
    return np.tile(places, (homes, 1)) if pooled else np.outer(places, np.arange(clusters))


@compiled()
def separate_cases(days: int, slots: int) -> Cases:
    """Every day a case of its own."""
    return Cases(
        np.arange(days),
        np.arange(days),
        np.ones(days),
        np.empty(days, np.int64),
        np.empty(4 << int(np.log2(days)), np.int32),
        np.empty((days, slots)),
        np.empty((days, slots)),
    )


@compiled()
def find_cases(labels: Ints, days: Days, cases: Cases) -> int:
    """Group days by key, through an open-addressed hash table."""
    kind, codes, present = days.kind, days.codes, days.present
    of_day, first_day, size = cases.of_day, cases.first_day, cases.size
    keys, table = cases.keys, cases.table
    if not len(codes):
        return len(keys)
    for day in range(len(keys)):
        keys[day] = kind[day]
    for home in range(len(labels)):
        for day in range(len(keys)):
            keys[day] += codes[home, np.uint16(labels[home, day])] * present[home, day]
    table[:] = -1
    mask, count = np.uint64(len(table) - 1), 0
    for day in range(len(keys)):
        place = (np.uint64(keys[day]) * GOLDEN >> np.uint64(40)) & mask
        while table[place] >= 0 and keys[np.uint32(table[place])] != keys[day]:
            place = (place + np.uint64(1)) & mask
        if table[place] < 0:
            table[place], of_day[day], first_day[count], size[count] = day, count, day, 0
            count += 1
        case = np.uint64(of_day[np.uint32(table[place])])
        of_day[day] = case
        size[case] += 1
    return count
