"""Parts of a page that `solve` and `run` share."""

from typing import Any

import numpy as np

from stratfed.arrays import Dates, Floats
from stratfed.home.home import Home
from stratfed.report import figures
from stratfed.report.page import Section

PEAKS = (
    "The believed peak is the centre's estimate. The realised peak uses the true readings. "
    "Each is the mean over days of the day's highest total load, charging included."
)


def outcome_section(outcomes: dict[str, dict[str, Any]]) -> Section:
    """The bills and peaks of each named `Outcome.as_json`."""
    return Section("Bills and peaks", [PEAKS], figures.bills_and_peaks(outcomes))


def home_sections(
    homes: list[Home], dates: Dates, charging_kw: dict[str, Floats], reports: Floats
) -> list[Section]:
    """The sections that need the homes' own readings.

    `dates` are the played days. `charging_kw` holds the feeder's mean charging, (slots,), under
    each named profile. `reports` is (homes, clusters, slots), in kW.
    """
    total_kw = np.zeros(homes[0].meter.load_kw.shape[1])
    for home in homes:
        is_played = np.isin(home.meter.dates, dates)
        total_kw += home.meter.load_kw[is_played].sum(axis=0)
    mean_day_kw = total_kw / len(dates)
    price = np.mean([home.price.mean(axis=0) for home in homes], axis=0)
    first = homes[: figures.MOST_HOMES]
    true_kw = np.stack([home.representatives for home in first])
    return [
        Section(
            "Load and charging against price",
            ["The feeder's mean day, and the homes' mean price."],
            figures.load_and_price(mean_day_kw, charging_kw, price),
        ),
        Section(
            "True and reported representatives",
            ["A home gains by making its cheap slots look empty. These are the first homes."],
            figures.representatives([home.id for home in first], true_kw, reports),
        ),
    ]


def home_table(ids: list[str], columns: dict[str, Floats]) -> list[list[str]]:
    """A header and a row for each home, from (homes,) under each heading."""
    table = [["Home", *columns]]
    for place, home in enumerate(ids):
        cells = [f"{values[place]:.4g}" for values in columns.values()]
        table.append([home, *cells])
    return table
