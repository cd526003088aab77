"""Days that pose the centre the same problem form a *case*, and a case is scheduled once.

A day's problem is set by its kind and its homes' labels. These are packed into one integer,

    key = kind + the sum of place_values * digits,

and days with equal keys are one case.

Indices in hot loops are cast to unsigned types, which spares Numba's test for a negative index.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Flags, Floats, Ints
from stratfed.charging.waterfill import HUGE
from stratfed.compiled import inner

KEY_BITS = 62
"""What a key may take of an int64's 63 bits, with one spare for the rounding of logarithms."""
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""2^64 over the golden ratio: the multiplier of Fibonacci hashing."""
HASH_SHIFT = np.uint64(40)
"""The product's top bits are the best mixed. This keeps 24, more than any table needs."""
PLACES_PER_DAY = 2
"""The table has more places than this for each day, so it is under half full and probes are few."""
EMPTY = -1
"""A place in the table that holds no case."""


class Days(NamedTuple):
    """What the kernels know of the played days. No model changes it."""

    present: Flags
    """(homes, days)."""
    kind: Ints
    """(days,): equal where the same homes are present at the same prices."""
    place_values: Ints
    """(digits,), from `place_values_for`. If it is empty, every day is a case of its own."""
    group: Ints
    """(homes,): which schedule each takes its charging from."""
    need: Floats
    """(days,): the present homes' total, in kW-slots."""
    load_kw: Floats
    """(days, slots): the homes' true total."""


class Cases(NamedTuple):
    """One model's cases. There is room for a case a day, and the next model overwrites them."""

    of_day: Ints
    """(days,): each day's case."""
    first_day: Ints
    """(cases,): the day that stands for each case."""
    size: Floats
    """(cases,): how many days it has."""
    keys: Ints
    """(days,): each day's key."""
    case_keys: Ints
    """(cases,)."""
    table: Ints
    """The hash table: at each place, a case, or EMPTY."""
    base_kw: Floats
    """(cases, slots): the estimated load."""
    charging_kw: Floats
    """(cases, slots): all homes' charging."""
    level_kw: Floats
    """(cases,): the level that it fills up to, which is a guess for the next model."""


def place_values_for(homes: int, rows: int, kinds: int, pooled: bool) -> Ints:
    """(digits,): what each digit of a day's key is worth. It is empty if keys would overflow.

    A key is a number whose lowest digit is the kind. Pooled homes matter only through their total,
    so the other digits count the homes with each label. Otherwise they are the homes' labels.
    """
    if pooled:
        digits = rows
        radix = homes + 1
    else:
        digits = homes
        radix = rows
    if np.log2(kinds) + digits * np.log2(radix) > KEY_BITS:
        return np.empty(0, np.int64)
    return kinds * radix ** np.arange(digits)


@inner(allocates=True)
def separate_cases(days: int, slots: int) -> Cases:
    """Fresh arrays, with every day a case of its own."""
    places = 1  # a power of two, so that a bit mask wraps a place around
    while places <= PLACES_PER_DAY * days:
        places *= 2
    return Cases(
        of_day=np.arange(days),
        first_day=np.arange(days),
        size=np.ones(days),
        keys=np.empty(days, np.int64),
        case_keys=np.empty(days, np.int64),
        table=np.empty(places, np.int16),
        base_kw=np.empty((days, slots)),
        charging_kw=np.empty((days, slots)),
        level_kw=np.full(days, HUGE),
    )


@inner()
def find_cases(digits: Ints, days: Days, cases: Cases) -> int:
    """Group the days by their digits (digits, days) into `cases`, and return how many there are.

    Keys are matched in a hash table with linear probing: a key whose place is taken by another
    tries the next place.
    """
    keys = cases.keys
    table = cases.table
    day_count = len(keys)
    if len(days.place_values) == 0:
        return day_count

    for day in range(day_count):
        keys[day] = days.kind[day]
    for digit in range(len(digits)):
        place_value = days.place_values[digit]
        for day in range(day_count):
            keys[day] += place_value * digits[digit, day]

    for place in range(len(table)):
        table[place] = EMPTY
    mask = np.uint64(len(table) - 1)
    case_count = 0
    for day in range(day_count):
        key = keys[day]
        hashed = (np.uint64(key) * GOLDEN) >> HASH_SHIFT
        probe = hashed & mask
        while table[probe] != EMPTY and cases.case_keys[np.uint16(table[probe])] != key:
            probe = (probe + np.uint64(1)) & mask

        if table[probe] == EMPTY:
            table[probe] = case_count
            cases.case_keys[case_count] = key
            cases.first_day[case_count] = day
            cases.size[case_count] = 0
            case_count += 1

        case = np.uint16(table[probe])
        cases.of_day[day] = case
        cases.size[case] += 1
    return case_count
