"""What both shapes of table have: homes, channels and a unit."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from stratfed.arrays import Ints
from stratfed.meters.files import names
from stratfed.meters.files.table import Distinct, Table
from stratfed.scenario import InputError
from stratfed.scenario.schema import MAX_HOMES, Data

# More than any meter has. They bound the number of (home, channel, unit) combinations.
MAX_CHANNELS = 64
MAX_UNITS = 16


@dataclass(frozen=True)
class Group:
    """The rows of one channel of one home."""

    home: str
    channel: str
    """The channel column's text; empty without such a column."""
    unit: str | None
    """The unit that the unit or channel column states."""
    rows: Ints | slice
    """A slice where the table is already in order, which spares a copy."""

    @property
    def register(self) -> str:
        """The channel's number. Numbered channels of one kind, such as CL1 and CL2, are added."""
        if names.kind_in(self.channel) == names.CONSUMPTION:
            return ""
        return re.sub(r"\D", "", self.channel)


def groups(table: Table, data: Data) -> Iterator[Group]:
    """A group for each home, channel and unit, except those that are not electric energy."""
    homes = _homes(table, data)
    channels = _channels(table, data)
    unit_column = table.find_column(names.UNIT)
    units = table.distinct_or(unit_column, "")
    if len(channels.texts) > MAX_CHANNELS or len(units.texts) > MAX_UNITS:
        raise table.header_error("it has too many different channels or units.")

    # Number each row's combination as a cell of a (homes, channels, units) array.
    shape = (len(homes.texts), len(channels.texts), len(units.texts))
    keys = homes.codes
    if len(channels.texts) > 1 or len(units.texts) > 1:
        keys = (keys * len(channels.texts) + channels.codes) * len(units.texts) + units.codes

    for key, rows in _rows_by_key(keys, math.prod(shape)).items():
        home_code, channel_code, unit_code = map(int, np.unravel_index(key, shape))
        channel = channels.texts[channel_code]
        unit_text = units.texts[unit_code]
        if names.UNUSED in (names.kind_in(unit_text), names.kind_in(channel)):
            continue
        unit = names.unit_in(unit_text)
        if unit_column is not None and unit_text and not unit:
            row = units.first_row_of(unit_code)
            raise table.cell_error(row, unit_column, "not kWh, Wh, kW or W.")
        yield Group(homes.texts[home_code], channel, unit or names.unit_in(channel), rows)


def id_column(table: Table, data: Data) -> int | None:
    """The column of homes' ids, if there is one."""
    return table.column_for(data.columns.home, "data.columns.home", names.HOME)


def check_homes(count: int, source: object) -> None:
    """Refuse a source with more than MAX_HOMES homes."""
    if count > MAX_HOMES:
        raise InputError(f"{source} holds {count:,} homes; the limit is {MAX_HOMES:,}. Split it.")


def _homes(table: Table, data: Data) -> Distinct:
    """Each row's home. Without a column of ids, the table is one home named after its file."""
    column = id_column(table, data)
    homes = table.distinct_or(column, table.file.stem)
    if column is not None and "" in homes.texts:
        row = homes.first_row_of(homes.texts.index(""))
        raise table.cell_error(row, column, "no id. Fill it in, or remove the row.")
    check_homes(len(homes.texts), table.source)
    return homes


def _channels(table: Table, data: Data) -> Distinct:
    """Each row's channel; the empty text if no column tells channels apart."""
    no_channels = table.distinct_or(None, "")
    column = table.column_for(data.columns.channel, "data.columns.channel", names.CHANNEL)
    has_channel_name = column is not None
    if column is None:
        column = table.find_column(names.WEAK_CHANNEL)
    if column is None:
        return no_channels

    channels = table.distinct(column)
    kinds = [names.kind_in(text) for text in channels.texts[: MAX_CHANNELS + 1]]
    if all(kinds):
        return channels
    holds_channels = has_channel_name or any(kinds)
    # One unknown text on every row tells nothing apart, unless the scenario points to it.
    matters = len(channels.texts) > 1 or bool(data.columns.channel)
    if holds_channels and matters:
        problem = "unknown channel. Use consumption (GC), controlled load (CL) or solar (GG)."
        raise table.cell_error(channels.first_row_of(kinds.index(None)), column, problem)
    return no_channels


def _rows_by_key(keys: Ints, key_count: int) -> dict[int, Ints | slice]:
    """The rows of each key that occurs. `keys` is (rows,), each below `key_count`."""
    order = None
    if (keys[1:] < keys[:-1]).any():
        # NumPy sorts small integer types by radix, which is much faster.
        order = np.argsort(keys.astype(np.min_scalar_type(key_count)), kind="stable")
        keys = keys[order]
    bounds = keys.searchsorted(np.arange(key_count + 1, dtype=keys.dtype))
    rows_of: dict[int, Ints | slice] = {}
    for key in np.flatnonzero(np.diff(bounds)).tolist():
        run = slice(bounds[key], bounds[key + 1])
        rows_of[key] = run if order is None else order[run]
    return rows_of
