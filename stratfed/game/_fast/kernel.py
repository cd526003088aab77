"""The centre's schedules and their outcome for a batch of models, in one compiled loop.

Each row of a result holds the payers' bills, then the believed and the realised peak.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Flags, Floats, Ints
from stratfed.charging.closed_forms import FLATTEN, Rule, fill, workspace
from stratfed.charging.waterfill import waterfill
from stratfed.compiled import compiled
from stratfed.game._fast.cases import Cases, Days, find_cases, separate_cases


class Payers(NamedTuple):
    home: Ints
    price: Floats
    """(payers, 1 or days, slots)."""
    weight: Floats
    """(payers, days): what turns price . charging into its part of the mean daily bill."""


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
        count = find_cases(labelled, days, cases)
        count_labels(labelled, days.present, cases.first_day[:count], counts)
        settle_feeder(models[profile], counts[:count], days, payers, rule, cases, results[profile])
        if peaks:
            _add_peaks(count, days.load_kw, cases, results[profile])
    return results


@compiled()
def play_homes(
    models: Floats, labels: Ints, days: Days, payers: Payers, own: Floats, peaks: bool
) -> Floats:
    """Under home scope. `own` is (models, groups, clusters, slots): each row's schedule.

    `models` has that shape too, or one model for all groups.
    """
    results = np.zeros((len(models), len(payers.home) + 2))
    cases = separate_cases(len(days.kind), models.shape[3])
    base, charging, first_day = cases.base_kw, cases.charging_kw, cases.first_day
    price, weight, present, size = payers.price, payers.weight, days.present, cases.size
    for profile in range(len(models)):
        labelled = labels[profile].reshape(present.shape)
        count = find_cases(labelled, days, cases)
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
                model, schedules = (
                    models[profile, min(group, models.shape[1] - 1)],
                    own[profile, group],
                )
                for case in range(count):
                    if present[home, first_day[case]]:
                        row = labelled[home, first_day[case]]
                        for slot in range(base.shape[1]):
                            base[case, slot] += model[row, slot]
                            charging[case, slot] += schedules[row, slot]
            _add_peaks(count, days.load_kw, cases, results[profile])
    return results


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
    _add_rows(model, counts, cases.base_kw)
    _settle(len(counts), days, payers, rule, cases, result)


@compiled()
def sum_labelled(models: Floats, labels: Ints, present: Flags) -> Floats:
    """(models, days, slots): the total of the rows that each day's labels point to."""
    days = present.shape[1]
    totals, counts = (
        np.empty((len(models), days, models.shape[2])),
        np.empty((days, models.shape[1])),
    )
    for profile in range(len(models)):
        count_labels(labels[profile].reshape(present.shape), present, np.arange(days), counts)
        _add_rows(models[profile], counts, totals[profile])
    return totals


@compiled()
def play_totals(
    totals: Floats, shifts: Floats, days: Days, payers: Payers, rule: Rule, peaks: bool
) -> Floats:
    """As `play_feeder`, from each profile's estimated load (days, slots) and a shift (slots,)."""
    count, slots = totals.shape[1:]
    results, cases = np.zeros((len(totals), len(payers.home) + 2)), separate_cases(count, slots)
    base = cases.base_kw
    for profile in range(len(totals)):
        for day in range(count):
            for slot in range(slots):
                base[day, slot] = totals[profile, day, slot] + shifts[profile, slot]
        _settle(count, days, payers, rule, cases, results[profile])
        if peaks:
            _add_peaks(count, days.load_kw, cases, results[profile])
    return results


@compiled()
def _add_rows(model: Floats, counts: Floats, base: Floats) -> None:
    base[: len(counts)] = 0
    for case in range(len(counts)):
        for row in range(len(model)):
            count = counts[case, row]
            if count:
                for slot in range(model.shape[1]):
                    base[case, slot] += count * model[row, slot]


@compiled()
def _settle(
    count: int, days: Days, payers: Payers, rule: Rule, cases: Cases, result: Floats
) -> None:
    base, charging, first_day = cases.base_kw, cases.charging_kw, cases.first_day
    price, weight, needs, size = payers.price, payers.weight, rule.needs, cases.size
    slots = base.shape[1]
    work, parts = workspace(slots), np.empty(rule.limits.shape)
    ones, plain = work[-1], rule.kind == FLATTEN and rule.delta == 1
    groups = days.group[payers.home]
    for case in range(count):
        day = first_day[case]
        if plain:  # the usual case skips the dispatch, which would cost as much as the filling
            waterfill(base[case], ones, needs[0, min(day, needs.shape[1] - 1)], charging[case])
        else:
            fill(rule, day, base[case], parts, work)
            for slot in range(slots):
                charging[case, slot] = parts[0, slot]
            for group in range(1, len(parts)):
                for slot in range(slots):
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
