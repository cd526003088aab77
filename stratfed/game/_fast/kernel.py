"""The centre's schedules and their outcome for a batch of models, in one compiled loop.

For each model, a kernel groups the days into cases, schedules each case once, and adds up

    bill = the sum over cases of size * weight * (price . charging),
    believed peak = the mean over days of max(estimated load + charging),
    realised peak = the mean over days of max(true load + charging).

Under another `clients.norm`, that norm of price * charging stands for the dot product.

Models, loads and charging are in kW. A days axis of length 1 stands for every day. As in `cases`,
unsigned indices spare Numba's test for a negative one.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.charging.schedulers.closed_forms import Rule, fill_chosen_days, flatten
from stratfed.charging.waterfill import HUGE
from stratfed.compiled import compiled, inner, larger
from stratfed.game._fast.cases import Cases, Days, find_cases, separate_cases
from stratfed.game._fast.counts import count_labels, sum_rows

BILL = 0
EUCLIDEAN = 1
HIGHEST = 2
NORMS = {1: BILL, 2: EUCLIDEAN, np.inf: HIGHEST}
"""The values of `clients.norm` that the kernels know."""


class Payers(NamedTuple):
    """The homes whose bills are wanted. One may stand for several that pay alike."""

    home: Ints
    """(payers,): each one's place among the homes."""
    price: Floats
    """(payers, 1 or days, slots): money per kW of charging in a slot."""
    norm: Ints
    """(payers,): one of NORMS. Each grows in proportion to the charging."""
    weight: Floats
    """(payers, days): a bill is the sum over days of weight * (price . charging).

    It is 1 over the days present and, where homes share a schedule, also over their total need.
    """


class Tally(NamedTuple):
    """The outcome of each model in a batch. The peaks are zero unless they were asked for."""

    bills: Floats
    """(models, payers): the mean daily bill for charging, as scaled by `Payers.weight`."""
    believed_peak_kw: Floats
    """(models,)."""
    realised_peak_kw: Floats
    """(models,)."""


@compiled()
def play_feeder(
    models: Floats,
    labels: Ints,
    shifts: Floats,
    days: Days,
    payers: Payers,
    rule: Rule | None,
    peaks: bool,
) -> Tally:
    """Play models when all homes are scheduled together.

    Args:
        models: (models, clusters, slots).
        labels: (models, homes, days).
        shifts: (models, slots), added to each day's estimate.
        days: The played days.
        payers: Whose bills to add up.
        rule: The pool's closed form, or None for the paper's.
        peaks: Whether to work out the peaks.
    """
    model_count, clusters, slots = models.shape
    day_count = len(days.kind)
    tally = empty_tally(model_count, len(payers.home))
    cases = separate_cases(day_count, slots)
    counts = np.empty((clusters, day_count), np.int16)

    for model in range(model_count):
        count_labels(labels[model], days.present, counts)
        case_count = find_cases(counts, days, cases)
        sum_rows(models[model], shifts[model], counts, cases.first_day[:case_count], cases.base_kw)
        schedule_and_bill(case_count, days, payers, rule, cases, tally.bills[model])
        if peaks:
            _write_peaks(case_count, days.load_kw, cases, tally, model)
    return tally


@compiled()
def play_homes(
    models: Floats, labels: Ints, days: Days, payers: Payers, own: Floats, peaks: bool
) -> Tally:
    """Play models when each home is scheduled alone, so that its label sets its charging.

    Args:
        models: (models, 1 or groups, clusters, slots): one for all groups, or one for each.
        labels: (models, homes, days).
        days: The played days.
        payers: Whose bills to add up.
        own: (models, groups, clusters, slots): a group's charging on a day with each label.
        peaks: Whether to work out the peaks.
    """
    tally = empty_tally(len(models), len(payers.home))
    cases = separate_cases(len(days.kind), models.shape[3])
    cost_of_row = np.empty(models.shape[2])

    for model in range(len(models)):
        home_labels = labels[model]
        case_count = find_cases(home_labels, days, cases)
        bills = tally.bills[model]
        _bill_homes(case_count, own[model], home_labels, days, payers, cases, cost_of_row, bills)
        if peaks:
            _sum_homes(case_count, models[model], own[model], home_labels, days, cases)
            _write_peaks(case_count, days.load_kw, cases, tally, model)
    return tally


@compiled()
def play_totals(
    totals: Floats, shifts: Floats, days: Days, payers: Payers, rule: Rule | None, peaks: bool
) -> Tally:
    """As `play_feeder`, but from the estimated load itself. Every day is a case of its own.

    `totals` (models, days, slots) is that load, and `shifts` (models, slots) is added to each day.
    """
    model_count, day_count, slots = totals.shape
    tally = empty_tally(model_count, len(payers.home))
    cases = separate_cases(day_count, slots)

    for model in range(model_count):
        for day in range(day_count):
            for slot in range(slots):
                cases.base_kw[day, slot] = totals[model, day, slot] + shifts[model, slot]
        schedule_and_bill(day_count, days, payers, rule, cases, tally.bills[model])
        if peaks:
            _write_peaks(day_count, days.load_kw, cases, tally, model)
    return tally


@inner(allocates=True)
def empty_tally(models: int, payers: int) -> Tally:
    """All zeros, for a kernel to add to."""
    return Tally(np.zeros((models, payers)), np.zeros(models), np.zeros(models))


@inner(allocates=True)
def schedule_and_bill(
    case_count: int, days: Days, payers: Payers, rule: Rule | None, cases: Cases, bills: Floats
) -> None:
    """Write `cases.charging_kw` from `cases.base_kw`, and add its cost to `bills` (payers,)."""
    charging_kw = cases.charging_kw
    chosen_days = cases.first_day[:case_count]
    # Numba compiles only the branch that is taken, since this test is of the argument's type.
    if rule is None:
        flatten(days.need, chosen_days, cases.base_kw, charging_kw, cases.level_kw)
        # Not `[:, None]`, after which Numba no longer knows that the slots are adjacent.
        as_one_group = charging_kw.reshape(len(charging_kw), 1, charging_kw.shape[1])
        _bill(chosen_days, cases.size, days.group, payers, as_one_group, bills)
    else:
        by_group = fill_chosen_days(rule, chosen_days, cases.base_kw)
        _bill(chosen_days, cases.size, days.group, payers, by_group, bills)
        _add_groups(by_group, charging_kw)


@inner()
def _bill(
    chosen_days: Ints,
    sizes: Floats,
    group_of: Ints,
    payers: Payers,
    by_group: Floats,
    bills: Floats,
) -> None:
    """Add the cost of some cases' charging (cases, groups, slots) to `bills`."""
    for payer in range(len(bills)):
        group = group_of[payers.home[payer]]
        for case in range(len(chosen_days)):
            day = chosen_days[case]
            price = payers.price[payer, min(day, payers.price.shape[1] - 1)]
            paid = _cost(price, by_group[case, group], payers.norm[payer])
            bills[payer] += sizes[case] * payers.weight[payer, day] * paid


@inner()
def _add_groups(by_group: Floats, charging_kw: Floats) -> None:
    case_count, groups, slots = by_group.shape
    for case in range(case_count):
        for slot in range(slots):
            charging_kw[case, slot] = by_group[case, 0, slot]
        for group in range(1, groups):
            for slot in range(slots):
                charging_kw[case, slot] += by_group[case, group, slot]


@inner()
def _bill_homes(
    case_count: int,
    schedules: Floats,
    labels: Ints,
    days: Days,
    payers: Payers,
    cases: Cases,
    cost_of_row: Floats,
    bills: Floats,
) -> None:
    """Write each payer's bill, from `schedules` (groups, rows, slots). `cost_of_row` is scratch."""
    has_one_price = payers.price.shape[1] == 1
    for payer in range(len(bills)):
        home = payers.home[payer]
        schedule = schedules[days.group[home]]
        norm = payers.norm[payer]
        if has_one_price:
            for label in range(len(schedule)):
                cost_of_row[label] = _cost(payers.price[payer, 0], schedule[label], norm)
        bill = 0.0
        for case in range(case_count):
            day = np.uint64(cases.first_day[case])
            row = np.uint32(labels[home, day])
            if has_one_price:
                paid = cost_of_row[row]
            else:
                paid = _cost(payers.price[payer, day], schedule[row], norm)
            bill += cases.size[case] * payers.weight[payer, day] * paid
        bills[payer] = bill


@inner()
def _sum_homes(
    case_count: int, models: Floats, schedules: Floats, labels: Ints, days: Days, cases: Cases
) -> None:
    """Write each case's estimated load and charging, as sums over its present homes.

    `models` is (1 or groups, clusters, slots), and `schedules` is (groups, clusters, slots).
    """
    base_kw = cases.base_kw
    charging_kw = cases.charging_kw
    for case in range(case_count):
        for slot in range(base_kw.shape[1]):
            base_kw[case, slot] = 0
            charging_kw[case, slot] = 0
    for home in range(len(labels)):
        group = days.group[home]
        model = models[min(group, len(models) - 1)]
        schedule = schedules[group]
        for case in range(case_count):
            day = np.uint64(cases.first_day[case])
            if days.present[home, day]:
                row = np.uint32(labels[home, day])
                for slot in range(base_kw.shape[1]):
                    base_kw[case, slot] += model[row, slot]
                    charging_kw[case, slot] += schedule[row, slot]


@inner()
def _write_peaks(case_count: int, load_kw: Floats, cases: Cases, tally: Tally, model: int) -> None:
    """Write one model's two mean peaks. The days of a case share an estimate, but not a load."""
    day_count = len(load_kw)

    believed_kw = 0.0
    for case in range(case_count):
        believed_kw += cases.size[case] * _peak(cases.base_kw, case, cases.charging_kw, case)
    tally.believed_peak_kw[model] = believed_kw / day_count

    realised_kw = 0.0
    for day in range(day_count):
        realised_kw += _peak(load_kw, day, cases.charging_kw, cases.of_day[day])
    tally.realised_peak_kw[model] = realised_kw / day_count


@inner()
def _peak(loads_kw: Floats, row: int, charging_kw: Floats, case: int) -> float:
    """max(loads_kw[row] + charging_kw[case]), without the cost of making those views."""
    peak = -HUGE
    for slot in range(loads_kw.shape[1]):
        total = loads_kw[np.uint64(row), slot] + charging_kw[np.uint64(case), slot]
        peak = larger(peak, total)
    return peak


@inner()
def _cost(price: Floats, charging_kw: Floats, norm: int) -> float:
    """As `bills.daily_cost` of charging alone, for one of NORMS."""
    total = 0.0
    if norm == BILL:
        for slot in range(len(price)):
            total += price[slot] * charging_kw[slot]
    elif norm == EUCLIDEAN:
        for slot in range(len(price)):
            total += (price[slot] * charging_kw[slot]) ** 2
        total = np.sqrt(total)
    else:
        for slot in range(len(price)):
            total = larger(total, abs(price[slot] * charging_kw[slot]))
    return total
