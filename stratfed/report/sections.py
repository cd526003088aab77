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
    return Section("Bills and peaks", [PEAKS], figures.bills_and_peaks(outcomes))


def home_sections(
    homes: list[Home], dates: Dates, charging_kw: dict[str, Floats], reports: Floats
) -> list[Section]:
    load_kw = sum(
        home.meter.load_kw[np.isin(home.meter.dates, dates)].sum(axis=0) for home in homes
    )
    price = np.mean([home.price.mean(axis=0) for home in homes], axis=0)
    first = homes[: figures.MOST_HOMES]
    true = np.stack([home.representatives for home in first])
    return [
        Section(
            "Load and charging against price",
            ["The feeder's mean day, and the homes' mean price."],
            figures.load_and_price(np.divide(load_kw, len(dates)), charging_kw, price),
        ),
        Section(
            "True and reported representatives",
            ["A home gains by making its cheap slots look empty. These are the first homes."],
            figures.representatives([home.id for home in first], true, reports),
        ),
    ]


def home_table(ids: list[str], columns: dict[str, Floats]) -> list[list[str]]:
    rows = [
        [home, *(f"{values[i]:.4g}" for values in columns.values())] for i, home in enumerate(ids)
    ]
    return [["Home", *columns], *rows]
