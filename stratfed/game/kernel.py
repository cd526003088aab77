"""The centre's schedules and their outcome for a batch of models, in one compiled loop.

Days that pose the centre the same problem form a *case*, and a case is scheduled once.
Each row of a result holds the payers' bills, then the believed and the realised peak.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Flags, Floats, Ints
from stratfed.centre.closed_forms import FLATTEN, Rule, fill, workspace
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
    group: Ints
    """(homes,): which schedule each takes its charging from."""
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
    keys: Ints
    table: Ints
    base_kw: Floats
    charging_kw: Floats


@compiled()
def play_feeder(
    models: Floats, labels: Ints, days: Days, payers: Payers, rule: Rule, peaks: bool
) -> Floats:
    """`labels` is (models, homes * days). Peaks are left at zero unless asked for."""
    results = np.zeros((len(models), len(payers.home) + 2))
    cases = separate_cases(len(days.kind), models.shape[2])
    counts = np.empty((len(days.kind), models.shape[1]))
    for profile in range(len(models)):
        labelled = labels[profile].reshape(days.present.shape)
        count = _find_cases(labelled, days, cases)
        count_labels(labelled, days.present, cases.first_day[:count], counts)
        settle_feeder(models[profile], counts[:count], days, payers, rule, cases, results[profile])
        if peaks:
            _add_peaks(count, days.load_kw, cases, results[profile])
    return results


@compiled()
def play_homes(
    models: Floats, labels: Ints, days: Days, payers: Payers, own: Floats, peaks: bool
) -> Floats:
    """Under home scope. `own` is (models, groups, clusters, slots): each row's schedule."""
    results = np.zeros((len(models), len(payers.home) + 2))
    cases = separate_cases(len(days.kind), models.shape[2])
    base, charging, first_day = cases.base_kw, cases.charging_kw, cases.first_day
    price, weight, present, size = payers.price, payers.weight, days.present, cases.size
    for profile, model in enumerate(models):
        labelled = labels[profile].reshape(present.shape)
        count = _find_cases(labelled, days, cases)
        for payer, home in enumerate(payers.home):
            schedules = own[profile, days.group[home]]
            for case in range(count):
                day = first_day[case]
                paid = _dot(
                    price[payer, min(day, price.shape[1] - 1)], schedules[labelled[home, day]]
                )
                results[profile, payer] += size[case] * weight[payer, day] * paid
        if peaks:
            base[:count] = 0
            charging[:count] = 0
            for home, group in enumerate(days.group):
                schedules = own[profile, group]
                for case in range(count):
                    if present[home, first_day[case]]:
                        row = labelled[home, first_day[case]]
                        for slot in range(model.shape[1]):
                            base[case, slot] += model[row, slot]
                            charging[case, slot] += schedules[row, slot]
            _add_peaks(count, days.load_kw, cases, results[profile])
    return results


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
def _find_cases(labels: Ints, days: Days, cases: Cases) -> int:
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


@compiled()
def count_labels(labels: Ints, present: Flags, chosen_days: Ints, counts: Floats) -> None:
    counts[: len(chosen_days)] = 0
    for home in range(len(labels)):
        for case in range(len(chosen_days)):
            day = np.uint64(chosen_days[case])
            counts[case, np.uint16(labels[home, day])] += present[home, day]


@compiled()
def settle_feeder(
    model: Floats,
    counts: Floats,
    days: Days,
    payers: Payers,
    rule: Rule,
    cases: Cases,
    result: Floats,
) -> None:
    base, charging, first_day = cases.base_kw, cases.charging_kw, cases.first_day
    price, weight, needs, size = payers.price, payers.weight, rule.needs, cases.size
    base[: len(counts)] = 0
    for case in range(len(counts)):
        for row in range(len(model)):
            count = counts[case, row]
            if count:
                for slot in range(model.shape[1]):
                    base[case, slot] += count * model[row, slot]
    work, parts = workspace(model.shape[1]), np.empty(rule.limits.shape)
    ones, plain = work[-1], rule.kind == FLATTEN and rule.delta == 1
    groups = days.group[payers.home]
    for case in range(len(counts)):
        day = first_day[case]
        if plain:  # the usual case skips the dispatch, which would cost as much as the filling
            waterfill(base[case], ones, needs[0, min(day, needs.shape[1] - 1)], charging[case])
        else:
            fill(rule, day, base[case], parts, work)
            for slot in range(model.shape[1]):
                charging[case, slot] = parts[0, slot]
            for group in range(1, len(parts)):
                for slot in range(model.shape[1]):
                    charging[case, slot] += parts[group, slot]
        for payer in range(len(price)):
            today = price[payer, min(day, price.shape[1] - 1)]
            paid = _dot(today, charging[case]) if plain else _dot(today, parts[groups[payer]])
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
