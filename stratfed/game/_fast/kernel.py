"""The centre's schedules and their outcome for a batch of models, in one compiled loop.

For each model, a kernel groups the days into cases, schedules each case once, and adds up

    bill = the sum over cases of size * weight * (price . charging),
    believed peak = the mean over days of max(estimated load + charging),
    realised peak = the mean over days of max(true load + charging).

Models, loads and charging are in kW. A days axis of length 1 stands for every day. As in `cases`,
unsigned indices spare Numba's test for a negative one.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Flags, Floats, Ints
from stratfed.charging.closed_forms import FLATTEN, ONLY_GROUP, Rule, fill_chosen_days
from stratfed.charging.waterfill import HUGE, waterfill
from stratfed.compiled import compiled
from stratfed.game._fast.cases import Cases, Days, find_cases, separate_cases


class Payers(NamedTuple):
    """The homes whose bills are wanted. One may stand for several that pay alike."""

    home: Ints
    """(payers,): each one's place among the homes."""
    price: Floats
    """(payers, 1 or days, slots): money per kW of charging in a slot."""
    weight: Floats
    """(payers, days): a bill is the sum over days of weight * (price . charging).

    It is 1 over the days present and, where homes share a schedule, also over their total need.
    """


class Played(NamedTuple):
    """The outcome of each model in a batch. The peaks are zero unless they were asked for."""

    bills: Floats
    """(models, payers): the mean daily bill for charging, as scaled by `Payers.weight`."""
    believed_peak_kw: Floats
    """(models,)."""
    realised_peak_kw: Floats
    """(models,)."""


@compiled()
def play_feeder(
    models: Floats, labels: Ints, days: Days, payers: Payers, rule: Rule, peaks: bool
) -> Played:
    """Play models when all homes are scheduled together.

    Args:
        models: (models, clusters, slots).
        labels: (models, homes * days), one home's days after another's.
        days: The played days.
        payers: Whose bills to add up.
        rule: The pool's closed form.
        peaks: Whether to work out the peaks.
    """
    model_count, clusters, slots = models.shape
    day_count = len(days.kind)
    played = nothing_played(model_count, len(payers.home))
    cases = separate_cases(day_count, slots)
    counts = np.empty((day_count, clusters))

    for model in range(model_count):
        home_labels = labels[model].reshape(days.present.shape)
        case_count = find_cases(home_labels, days, cases)
        _count_labels(home_labels, days.present, cases.first_day[:case_count], counts)
        sum_rows(models[model], counts[:case_count], cases.base_kw)
        schedule_and_bill(case_count, days.group, payers, rule, cases, played.bills[model])
        if peaks:
            _write_peaks(case_count, days.load_kw, cases, played, model)
    return played


@compiled()
def play_homes(
    models: Floats, labels: Ints, days: Days, payers: Payers, own: Floats, peaks: bool
) -> Played:
    """Play models when each home is scheduled alone, so that its label sets its charging.

    Args:
        models: (models, 1 or groups, clusters, slots): one for all groups, or one for each.
        labels: (models, homes * days), one home's days after another's.
        days: The played days.
        payers: Whose bills to add up.
        own: (models, groups, clusters, slots): a group's charging on a day with each label.
        peaks: Whether to work out the peaks.
    """
    played = nothing_played(len(models), len(payers.home))
    cases = separate_cases(len(days.kind), models.shape[3])

    for model in range(len(models)):
        home_labels = labels[model].reshape(days.present.shape)
        case_count = find_cases(home_labels, days, cases)
        for payer, home in enumerate(payers.home):
            schedules = own[model, days.group[home]]
            for case in range(case_count):
                day = cases.first_day[case]
                price_day = min(day, payers.price.shape[1] - 1)
                paid = _dot(payers.price[payer, price_day], schedules[home_labels[home, day]])
                played.bills[model, payer] += cases.size[case] * payers.weight[payer, day] * paid
        if peaks:
            _sum_homes(case_count, models[model], own[model], home_labels, days, cases)
            _write_peaks(case_count, days.load_kw, cases, played, model)
    return played


@compiled()
def play_totals(
    totals: Floats, shifts: Floats, days: Days, payers: Payers, rule: Rule, peaks: bool
) -> Played:
    """As `play_feeder`, but from the estimated load itself. Every day is a case of its own.

    `totals` (models, days, slots) is that load, and `shifts` (models, slots) is added to each day.
    """
    model_count, day_count, slots = totals.shape
    played = nothing_played(model_count, len(payers.home))
    cases = separate_cases(day_count, slots)

    for model in range(model_count):
        for day in range(day_count):
            for slot in range(slots):
                cases.base_kw[day, slot] = totals[model, day, slot] + shifts[model, slot]
        schedule_and_bill(day_count, days.group, payers, rule, cases, played.bills[model])
        if peaks:
            _write_peaks(day_count, days.load_kw, cases, played, model)
    return played


@compiled()
def sum_labelled(models: Floats, labels: Ints, present: Flags) -> Floats:
    """(models, days, slots): the total of the rows that each day's labels point to.

    `models` and `labels` are as in `play_feeder`, and `present` is (homes, days).
    """
    model_count, clusters, slots = models.shape
    day_count = present.shape[1]
    every_day = np.arange(day_count)
    counts = np.empty((day_count, clusters))
    totals = np.empty((model_count, day_count, slots))
    for model in range(model_count):
        _count_labels(labels[model].reshape(present.shape), present, every_day, counts)
        sum_rows(models[model], counts, totals[model])
    return totals


@compiled()
def nothing_played(models: int, payers: int) -> Played:
    """All zeros, for a kernel to add to."""
    return Played(np.zeros((models, payers)), np.zeros(models), np.zeros(models))


@compiled()
def sum_rows(model: Floats, counts: Floats, base_kw: Floats) -> None:
    """Write counts (cases, clusters) @ model (clusters, slots) into the first rows of `base_kw`."""
    base_kw[: len(counts)] = 0
    for case in range(len(counts)):
        for row in range(len(model)):
            homes = counts[case, row]
            if homes != 0:
                for slot in range(model.shape[1]):
                    base_kw[case, slot] += homes * model[row, slot]


@compiled()
def schedule_and_bill(
    case_count: int, group_of_home: Ints, payers: Payers, rule: Rule, cases: Cases, bills: Floats
) -> None:
    """Write `cases.charging_kw` from `cases.base_kw`, and add its cost to `bills` (payers,)."""
    base_kw = cases.base_kw
    charging_kw = cases.charging_kw
    groups, slots = rule.limits.shape

    if rule.kind == FLATTEN and rule.delta == 1:
        # The usual rule is filled in place, because copying would cost as much as the filling.
        even_width = np.ones(slots)
        for case in range(case_count):
            need_day = min(cases.first_day[case], rule.needs.shape[1] - 1)
            need = rule.needs[ONLY_GROUP, need_day]
            waterfill(base_kw[case], even_width, need, charging_kw[case])
        by_group = charging_kw.reshape((len(charging_kw), groups, slots))
    else:
        by_group = fill_chosen_days(rule, cases.first_day[:case_count], base_kw)
        for case in range(case_count):
            for slot in range(slots):
                charging_kw[case, slot] = by_group[case, 0, slot]
            for group in range(1, groups):
                for slot in range(slots):
                    charging_kw[case, slot] += by_group[case, group, slot]

    for case in range(case_count):
        day = cases.first_day[case]
        price_day = min(day, payers.price.shape[1] - 1)
        for payer in range(len(bills)):
            group = group_of_home[payers.home[payer]]
            paid = _dot(payers.price[payer, price_day], by_group[case, group])
            bills[payer] += cases.size[case] * payers.weight[payer, day] * paid


@compiled()
def _count_labels(labels: Ints, present: Flags, chosen_days: Ints, counts: Floats) -> None:
    """Write how many present homes have each label, in a row of `counts` for each chosen day."""
    counts[: len(chosen_days)] = 0
    for home in range(len(labels)):
        for case in range(len(chosen_days)):
            day = np.uint64(chosen_days[case])
            if present[home, day]:
                counts[case, np.uint16(labels[home, day])] += 1


@compiled()
def _sum_homes(
    case_count: int, models: Floats, schedules: Floats, labels: Ints, days: Days, cases: Cases
) -> None:
    """Write each case's estimated load and charging, as sums over its present homes.

    `models` is (1 or groups, clusters, slots), and `schedules` is (groups, clusters, slots).
    """
    base_kw = cases.base_kw
    charging_kw = cases.charging_kw
    base_kw[:case_count] = 0
    charging_kw[:case_count] = 0
    for home, group in enumerate(days.group):
        model = models[min(group, len(models) - 1)]
        schedule = schedules[group]
        for case in range(case_count):
            day = cases.first_day[case]
            if days.present[home, day]:
                row = labels[home, day]
                for slot in range(base_kw.shape[1]):
                    base_kw[case, slot] += model[row, slot]
                    charging_kw[case, slot] += schedule[row, slot]


@compiled()
def _write_peaks(
    case_count: int, load_kw: Floats, cases: Cases, played: Played, model: int
) -> None:
    """Write one model's two mean peaks. The days of a case share an estimate, but not a load."""
    day_count = len(load_kw)

    believed_kw = 0.0
    for case in range(case_count):
        believed_kw += cases.size[case] * _peak(cases.base_kw, case, cases.charging_kw, case)
    played.believed_peak_kw[model] = believed_kw / day_count

    realised_kw = 0.0
    for day in range(day_count):
        realised_kw += _peak(load_kw, day, cases.charging_kw, np.uint64(cases.of_day[day]))
    played.realised_peak_kw[model] = realised_kw / day_count


@compiled()
def _peak(loads_kw: Floats, row: int, charging_kw: Floats, case: int) -> float:
    """max(loads_kw[row] + charging_kw[case]), without the cost of making those views."""
    peak = -HUGE
    for slot in range(loads_kw.shape[1]):
        total = loads_kw[row, slot] + charging_kw[case, slot]
        peak = total if total > peak else peak
    return peak


@compiled()
def _dot(price: Floats, charging_kw: Floats) -> float:
    total = 0.0
    for slot in range(len(price)):
        total += price[slot] * charging_kw[slot]
    return total
