"""A file of prices by timestamp."""

import math

import numpy as np

from stratfed.arrays import Dates, Floats
from stratfed.meters.files import names
from stratfed.meters.files.delimited import NO_HEADER
from stratfed.meters.files.readings import read_numbers
from stratfed.meters.files.series import stamped_at_end, whole_days
from stratfed.meters.files.sources import files_in, tables_in
from stratfed.meters.files.stamps import known_changes, read_stamps
from stratfed.meters.files.table import Table
from stratfed.meters.slots import to_slots
from stratfed.scenario import InputError
from stratfed.scenario.tariff import PriceFile

KEY = "clients.price"
PER_KWH = {"per kWh": 1.0, "cents per kWh": 0.01, "per MWh": 0.001}


def read_prices(tariff: PriceFile, slots: int) -> tuple[Dates, Floats]:
    """The days that have every price, and their money per kWh as (days, slots)."""
    tables = [table for file in files_in(tariff.path) for table in tables_in(file, file.read())]
    if not tables:
        raise InputError(f"{tariff.path}: {NO_HEADER}")
    stamps = [
        read_stamps(t, tariff, tariff.time_column, (KEY, f"{KEY}.time_column")) for t in tables
    ]
    minutes, source = np.concatenate([own.minutes[own.codes] for own in stamps]), str(tariff.path)
    prices = np.concatenate([_prices(table, tariff) for table in tables])
    if not np.ptp(minutes):
        raise InputError(f"{source} holds one time only. Give prices for whole days.")
    at_end = stamps[0].at_end
    at_end = stamped_at_end([minutes], source, KEY) if at_end is None else at_end
    changes = known_changes([own.changes for own in stamps], tariff.timezone)
    grids = list(whole_days(minutes, prices, source, at_end, changes, add=False))
    fine = math.lcm(4, slots, *(grid.values.shape[1] for grid in grids))
    days = [to_slots(g.values.repeat(fine // g.values.shape[1], axis=1), slots) for g in grids]
    dates = np.concatenate([grid.dates for grid in grids])
    return np.sort(dates), np.concatenate(days)[np.argsort(dates)]


def _prices(table: Table, tariff: PriceFile) -> Floats:
    column = table.column_for(tariff.column, f"{KEY}.column")
    if column is None:
        found = [
            column
            for column, name in enumerate(table.header)
            if names.says(name, "prices?|rrp|rate|tariff|k?m?wh") and not names.says(name, "export")
        ]
        if len(found) != 1:
            raise table.header_error(f"which column holds the price? Name it in {KEY}.column.")
        (column,) = found
    units, _ = table.distinct_or(table.find_column(names.UNIT), "")
    if len(units) > 1:
        raise table.header_error("its prices are in several units. Use one.")
    name, unit = f"{table.header[column]} {units[0]}", tariff.unit
    if unit is None and names.says(name, "(p|c|ct|¢)( ?/ ?| per )kwh|cents?|pence"):
        unit = "cents per kWh"
    if unit is None and names.says(name, "mwh|rrp") and not names.says(name, "kwh"):
        unit = "per MWh"
    (prices,) = read_numbers(table, [column], None)
    if unit is None and np.nanmedian(np.abs(prices)) > 3:
        raise table.header_error(f"these prices are high for a kWh. Set {KEY}.unit.")
    return prices.to_numpy() * PER_KWH[unit or "per kWh"]
