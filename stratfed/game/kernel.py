"""The centre's schedules and their outcome for a batch of models, in one compiled loop.

Days that pose the centre the same problem form a *case*, and a case is scheduled once.
Each row of a result holds the payers' bills, then the believed and the realised peak.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Flags, Floats, Ints
from stratfed.centre.waterfill import waterfill
from stratfed.compiled import compiled

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Days(NamedTuple):
    present: Flags
    """(homes, days)."""
    kind: Ints
    """(days,): equal where the same homes are present at the same prices."""
    codes: Ints
    """(homes, clusters): what a label adds to its day's kind to name the case; empty if too big."""
    needs: Floats
    """(homes,) in kW-slots."""
    pooled_need: Floats
    """(days,)."""
    load_kw: Floats
    """(days, slots): the homes' true total."""


class Payers(NamedTuple):
    home: Ints
    price: Floats
    """(payers, 1 or days, slots)."""
    weight: Floats
    """(payers, days): what turns price . charging into its part of the mean daily bill."""


class Cases(NamedTuple):
    of_day: Ints
    first_day: Ints
    size: Floats
    base_kw: Floats
    charging_kw: Floats


@compiled()
def play_models(
    models: Floats, labels: Ints, days: Days, payers: Payers, pooled: bool, peaks: bool
) -> Floats:
    """`labels` is (models, homes * days). Peaks are left at zero unless asked for."""
    homes, length = days.present.shape
    results = np.zeros((len(models), len(payers.home) + 2))
    cases = separate_cases(length, models.shape[2])
    counts = np.empty((length, models.shape[1]))
    keys = np.empty(length, np.int64)
    table = np.empty(1 << (int(np.log2(length)) + 2), np.int32)
    own = np.empty((homes, models.shape[1], models.shape[2]))
    for profile in range(len(models)):
        model, result = models[profile], results[profile]
        labelled = labels[profile].reshape(homes, length)
        count = _find_cases(labelled, days, keys, table, cases) if len(days.codes) else length
        if pooled:
            count_labels(labelled, days.present, cases.first_day[:count], counts)
            settle_feeder(model, counts[:count], days, payers, cases, result)
        else:
            _settle_homes(model, labelled, count, days, payers, cases, own, result)
        if peaks:
            _add_peaks(count, days.load_kw, cases, result)
    return results


@compiled()
def separate_cases(days: int, slots: int) -> Cases:
    """Every day a case of its own."""
    return Cases(
        np.arange(days),
        np.arange(days),
        np.ones(days),
        np.empty((days, slots)),
        np.empty((days, slots)),
    )


@compiled()
def _find_cases(labels: Ints, days: Days, keys: Ints, table: Ints, cases: Cases) -> int:
    """Group days by key, through an open-addressed hash table."""
    kind, codes, present = days.kind, days.codes, days.present
    of_day, first_day, size = cases.of_day, cases.first_day, cases.size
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


@compiled()
def count_labels(labels: Ints, present: Flags, chosen_days: Ints, counts: Floats) -> None:
    counts[: len(chosen_days)] = 0
    for home in range(len(labels)):
        for case in range(len(chosen_days)):
            day = np.uint64(chosen_days[case])
            counts[case, np.uint16(labels[home, day])] += present[home, day]


@compiled()
def settle_feeder(
    model: Floats, counts: Floats, days: Days, payers: Payers, cases: Cases, result: Floats
) -> None:
    base, charging, first_day = cases.base_kw, cases.charging_kw, cases.first_day
    price, weight, needs, size = payers.price, payers.weight, days.pooled_need, cases.size
    base[: len(counts)] = 0
    for case in range(len(counts)):
        for row in range(len(model)):
            count = counts[case, row]
            if count:
                for slot in range(model.shape[1]):
                    base[case, slot] += count * model[row, slot]
    for case in range(len(counts)):
        waterfill(base[case], needs[first_day[case]], charging[case])
    for payer in range(len(price)):
        bill = 0.0
        for case in range(len(counts)):
            day = first_day[case]
            paid = _dot(price[payer, min(day, price.shape[1] - 1)], charging[case])
            bill += size[case] * weight[payer, day] * paid
        result[payer] = bill


@compiled()
def _settle_homes(
    model: Floats,
    labels: Ints,
    count: int,
    days: Days,
    payers: Payers,
    cases: Cases,
    own: Floats,
    result: Floats,
) -> None:
    base, charging, first_day = cases.base_kw, cases.charging_kw, cases.first_day
    price, weight, present, size = payers.price, payers.weight, days.present, cases.size
    base[:count] = 0
    charging[:count] = 0
    for home in range(len(labels)):
        for row in range(len(model)):
            waterfill(model[row], days.needs[home], own[home, row])
        for case in range(count):
            if present[home, first_day[case]]:
                row = labels[home, first_day[case]]
                for slot in range(model.shape[1]):
                    base[case, slot] += model[row, slot]
                    charging[case, slot] += own[home, row, slot]
    for payer, home in enumerate(payers.home):
        for case in range(count):
            day = first_day[case]
            paid = _dot(price[payer, min(day, price.shape[1] - 1)], own[home, labels[home, day]])
            result[payer] += size[case] * weight[payer, day] * paid


@compiled()
def _add_peaks(count: int, load_kw: Floats, cases: Cases, result: Floats) -> None:
    base, charging, size, of_day = cases.base_kw, cases.charging_kw, cases.size, cases.of_day
    believed = realised = 0.0
    for case in range(count):
        believed += size[case] * _peak(base, case, charging, case)
    for day in range(len(load_kw)):
        realised += _peak(load_kw, day, charging, np.uint64(of_day[day]))
    result[-2], result[-1] = believed / len(load_kw), realised / len(load_kw)


@compiled()
def _peak(loads: Floats, day: int, charging: Floats, case: int) -> float:
    peak = -1e300
    for slot in range(loads.shape[1]):
        total = loads[day, slot] + charging[case, slot]
        peak = total if total > peak else peak
    return peak


@compiled()
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for slot in range(len(a)):
        total += a[slot] * b[slot]
    return total
