"""A file of prices by timestamp."""

import math
from typing import NamedTuple

import numpy as np

from stratfed.arrays import Dates, Floats
from stratfed.meters.files import names
from stratfed.meters.files.delimited import NO_HEADER
from stratfed.meters.files.formats import tables_in
from stratfed.meters.files.intervals import stamped_at_end
from stratfed.meters.files.readings import read_numbers
from stratfed.meters.files.series import whole_days
from stratfed.meters.files.sources import files_in
from stratfed.meters.files.stamps import known_changes, read_stamps
from stratfed.meters.files.table import Table
from stratfed.meters.files.time_columns import time_columns
from stratfed.meters.slots import QUARTERS, to_slots
from stratfed.scenario import InputError
from stratfed.scenario.tariff import PriceFile

KEY = "clients.price"
PER_KWH = {"per kWh": 1.0, "cents per kWh": 0.01, "per MWh": 0.001}
"""What turns a price in each unit into money per kWh."""
HIGHEST_LIKELY_PER_KWH = 3
"""In dollars, euros or pounds, a higher median price is probably in cents or per MWh."""
PRICE_WORDS = "prices?|rrp|rate|tariff|k?m?wh"
CENT_WORDS = "(p|c|ct|¢)( ?/ ?| per )kwh|cents?|pence"
MWH_WORDS = "mwh|rrp"
"""RRP is the Australian market's regional reference price, which is per MWh."""


class DailyPrices(NamedTuple):
    """The days that have every price."""

    dates: Dates
    """(days,), increasing."""
    per_kwh: Floats
    """(days, slots): money per kWh."""


def read_prices(tariff: PriceFile, slots: int) -> DailyPrices:
    """The prices in a tariff's file, folder or zip, averaged to `slots` slots a day."""
    source = str(tariff.path)
    tables: list[Table] = []
    for file in files_in(tariff.path):
        tables.extend(tables_in(file, file.read()))
    if not tables:
        raise InputError(f"{source}: {NO_HEADER}")

    stamps = [
        read_stamps(
            table,
            time_columns(table, tariff.time_column, f"{KEY}.time_column", tariff.timezone),
            tariff,
            KEY,
        )
        for table in tables
    ]
    minutes = np.concatenate([own.minutes[own.codes] for own in stamps])
    prices = np.concatenate([_prices_per_kwh(table, tariff) for table in tables])
    if minutes.min() == minutes.max():
        raise InputError(f"{source} holds one time only. Give prices for whole days.")
    at_end = stamps[0].at_end
    if at_end is None:
        at_end = stamped_at_end([minutes], source, KEY)
    changes = known_changes([own.changes for own in stamps], tariff.timezone)
    grids = list(whole_days(minutes, prices, source, at_end, changes, are_prices=True))

    # Cut the day so finely that every price and every slot is made of whole pieces.
    pieces = math.lcm(QUARTERS, slots, *(grid.values.shape[1] for grid in grids))
    by_slot = []
    for grid in grids:
        pieces_per_price = pieces // grid.values.shape[1]
        by_slot.append(to_slots(grid.values.repeat(pieces_per_price, axis=1), slots))
    dates = np.concatenate([grid.dates for grid in grids])
    order = np.argsort(dates)
    return DailyPrices(dates[order], np.concatenate(by_slot)[order])


def _prices_per_kwh(table: Table, tariff: PriceFile) -> Floats:
    """(rows,): each row's money per kWh."""
    column = _price_column(table, tariff)
    stated_unit = _stated_unit(table, column)
    unit = tariff.unit or stated_unit
    (prices,) = read_numbers(table, [column], may_be_thousands=False)
    if unit is None and np.nanmedian(np.abs(prices)) > HIGHEST_LIKELY_PER_KWH:
        raise table.header_error(f"these prices are high for a kWh. Set {KEY}.unit.")
    return prices.to_numpy() * PER_KWH[unit or "per kWh"]


def _price_column(table: Table, tariff: PriceFile) -> int:
    named = table.column_for(tariff.column, f"{KEY}.column")
    if named is not None:
        return named
    found = [
        column
        for column, name in enumerate(table.header)
        if names.says(name, PRICE_WORDS) and not names.says(name, "export")
    ]
    if len(found) != 1:
        raise table.header_error(f"which column holds the price? Name it in {KEY}.column.")
    return found[0]


def _stated_unit(table: Table, column: int) -> str | None:
    """Cents or MWh, if the column's name or a unit column says so."""
    units = table.distinct_or(table.find_column(names.UNIT), "").texts
    if len(units) > 1:
        raise table.header_error("its prices are in several units. Use one.")
    label = f"{table.header[column]} {units[0]}"
    if names.says(label, CENT_WORDS):
        return "cents per kWh"
    if names.says(label, MWH_WORDS) and not names.says(label, "kwh"):
        return "per MWh"
    return None
