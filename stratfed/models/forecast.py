"""A home's forecast of its coming day, from its own past days alone."""

import numpy as np

from stratfed.arrays import Dates, Floats
from stratfed.compiled import compiled
from stratfed.meters import Meter

NEWEST_WEIGHT = 0.15
"""Of the latest day in the mean. Peaks barely change between 0.08 and 0.25."""


def forecasts_for(dates: Dates, own_dates: Dates, own_kw: Floats, min_days: int = 1) -> Floats:
    """(dates, slots): the exponential mean of the days `own_kw` before each date, in kW.

    Until there are `min_days` of them, it is zero.
    """
    means_kw = _running_means(own_kw, NEWEST_WEIGHT)
    means_kw[:min_days] = 0
    return means_kw[np.searchsorted(own_dates, dates)]


def grouped_forecasts_for(dates: Dates, own_dates: Dates, own_kw: Floats, min_days: int) -> Floats:
    """As `forecasts_for`, but from the means of groups of `min_days` days. Models fit these.

    The calendar fixes the groups, and only complete ones count. So no sum of reports can single
    out a day, wherever a later export of the home's readings begins or ends.
    """
    group_of_day = own_dates.astype(np.int64) // min_days
    _, firsts, sizes = np.unique(group_of_day, return_index=True, return_counts=True)
    members = firsts[sizes == min_days, None] + np.arange(min_days)  # (groups, min_days)
    group_weight = 1 - (1 - NEWEST_WEIGHT) ** min_days
    means_kw = _running_means(own_kw[members].mean(axis=1), group_weight)
    return means_kw[np.searchsorted(own_dates[members[:, -1]], dates)]


def mean_of_first_days(date: np.datetime64, meter: Meter, min_days: int) -> Floats:
    """(slots,): what stands in until a group is complete. It is zero before `min_days` days.

    It takes a multiple of `min_days` days in a row, so it too singles out none of them.
    """
    days = np.searchsorted(meter.dates, date) // min_days * min_days
    return meter.load_kw[:days].sum(axis=0) / max(days, 1)


@compiled(reorder=False)
def _running_means(days_kw: Floats, newest_weight: float) -> Floats:
    """(days + 1, slots): row k is the mean of k days, plain at first, then exponential."""
    days, slots = days_kw.shape
    means_kw = np.zeros((days + 1, slots))
    for day in range(days):
        weight = max(newest_weight, 1 / (day + 1))
        for slot in range(slots):
            before_kw = means_kw[day, slot]
            means_kw[day + 1, slot] = before_kw + weight * (days_kw[day, slot] - before_kw)
    return means_kw
