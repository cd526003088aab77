"""A home's forecast of its coming day, from its own past days alone."""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Dates, Floats
from stratfed.compiled import compiled

NEWEST_WEIGHT = 0.15
"""Of the latest day in the mean. Peaks barely change between 0.08 and 0.25."""


class Forecasts(NamedTuple):
    """For each of some dates. Before a home has `min_days` days, they are zero."""

    daily_kw: Floats
    """(dates, slots): the exponential mean of the days before each date."""
    held_kw: Floats
    """The same, but moving on only after every `min_days` days. Models are fitted to these.

    Any two of them differ by whole groups of days, so no sum of reports can single out one day.
    """


def forecasts_for(dates: Dates, own_dates: Dates, own_kw: Floats, min_days: int = 1) -> Forecasts:
    """From a home's days `own_kw`, (own dates, slots)."""
    means_kw = _running_means(own_kw)
    means_kw[:min_days] = 0
    days_seen = np.searchsorted(own_dates, dates)
    whole_groups = days_seen // min_days * min_days
    return Forecasts(means_kw[days_seen], means_kw[whole_groups])


@compiled(reorder=False)
def _running_means(days_kw: Floats) -> Floats:
    """(days + 1, slots): row k is the mean of k days, plain at first, then exponential."""
    days, slots = days_kw.shape
    means_kw = np.zeros((days + 1, slots))
    for day in range(days):
        weight = max(NEWEST_WEIGHT, 1 / (day + 1))
        for slot in range(slots):
            before_kw = means_kw[day, slot]
            means_kw[day + 1, slot] = before_kw + weight * (days_kw[day, slot] - before_kw)
    return means_kw
