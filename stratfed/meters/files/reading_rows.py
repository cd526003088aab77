"""Tables with one row per reading."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.meters.files import names
from stratfed.meters.files.clock import Change
from stratfed.meters.files.columns import Group, groups
from stratfed.meters.files.days import Part, is_wanted
from stratfed.meters.files.intervals import stamped_at_end
from stratfed.meters.files.readings import read_numbers
from stratfed.meters.files.series import whole_days
from stratfed.meters.files.stamps import Stamps, known_changes, read_stamps
from stratfed.meters.files.table import Table, in_threads
from stratfed.meters.files.time_columns import time_columns
from stratfed.meters.files.units import SMALL_UNITS, in_kw, unit_of
from stratfed.meters.files.value_columns import value_columns
from stratfed.scenario.schema import Data


class Key(NamedTuple):
    """What series must share to be joined into one."""

    home: str
    kind: str
    register: str
    unit: str | None
    at_end: bool | None
    """Whether stamps mark the ends of intervals; None if that is still to be inferred."""


@dataclass(frozen=True)
class Series:
    """One table's readings for one channel of one home."""

    key: Key
    minutes: Ints
    """(readings,): minutes since 1970, on the local clock."""
    values: Floats = field(repr=False)
    """(readings,), in the key's unit; NaN where one is missing."""
    changes: list[Change] | None
    """Clock changes, where the stamps' UTC offsets show them."""
    source: str


def read_series(table: Table, data: Data) -> Iterator[Series]:
    """A series for each home and wanted channel of the table."""
    columns = time_columns(table, data.columns.time, "data.columns.time", data.timezone)
    stamps = read_stamps(table, columns, data, "data")
    row_groups = list(groups(table, data))
    for column_kind, column in value_columns(table, data).items():
        yield from _series_in_column(table, column, column_kind, row_groups, stamps, data)


def _series_in_column(
    table: Table, column: int, column_kind: str, row_groups: list[Group], stamps: Stamps, data: Data
) -> Iterator[Series]:
    name = table.header[column]
    column_unit = names.unit_in(name)
    units = [column_unit or data.unit, *(group.unit for group in row_groups)]
    may_be_thousands = any(unit in SMALL_UNITS for unit in units)
    (numbers,) = read_numbers(table, [column], may_be_thousands)
    whole_column = cache(numbers.to_numpy)  # a copy, made only if some group's rows are scattered

    for group in row_groups:
        unit = unit_of(table, group.unit or column_unit, data)
        if unit is None and names.says(name, "power|demand"):
            raise table.header_error(f"is {name!r} in kW or W? Set data.unit.")
        kind = names.kind_in(group.channel) or column_kind
        if not is_wanted(kind, data):
            continue
        if isinstance(group.rows, slice):
            values = numbers[group.rows].to_numpy()
        else:
            values = whole_column()[group.rows]
        if kind != names.CONSUMPTION and np.isnan(values).all():  # this home has no such channel
            continue
        key = Key(group.home, kind, group.register, unit, stamps.at_end)
        minutes = stamps.minutes.take(stamps.codes[group.rows])
        yield Series(key, minutes, values, stamps.changes, table.source)


def parts_of(series: list[Series], data: Data) -> Iterator[Part]:
    """Cut series into days. Those of several files are joined first, as one may end mid-day."""
    by_key: dict[Key, list[Series]] = {}
    for one in series:
        by_key.setdefault(one.key, []).append(one)
    minutes_of = {key: _joined([one.minutes for one in own]) for key, own in by_key.items()}

    # Series that do not say which end their stamps mark decide it together.
    undecided = [
        minutes
        for key, minutes in minutes_of.items()
        if key.at_end is None and not _is_one_time(minutes)
    ]
    inferred_at_end = False
    if undecided:
        inferred_at_end = stamped_at_end(undecided, series[0].source, "data")

    def parts_for(key: Key) -> list[Part]:
        at_end = inferred_at_end if key.at_end is None else key.at_end
        return _parts(by_key[key], minutes_of.pop(key), at_end, data.timezone)

    return chain.from_iterable(in_threads(parts_for, by_key))


def _parts(series: list[Series], minutes: Ints, at_end: bool, zone: str | None) -> list[Part]:
    """The days of series that share a key. `minutes` is their stamps, already joined."""
    key = series[0].key
    source = series[0].source
    if _is_one_time(minutes):  # it shows no interval, so it is one incomplete day
        date = minutes[:1].astype("datetime64[m]").astype("datetime64[D]")
        return [Part(key.home, key.kind, date, load_kw=np.full((1, 1), np.nan), layout="")]

    values = _joined([one.values for one in series])
    changes = known_changes([one.changes for one in series], zone)
    stamped_at = "end" if at_end else "start"
    parts = []
    for grid in whole_days(minutes, values, source, at_end, changes):
        converted = in_kw(grid.values, key.unit, source)
        part = Part(
            home=key.home,
            kind=key.kind,
            dates=grid.dates,
            load_kw=converted.load_kw,
            layout=f"one row per reading, stamped at its {stamped_at}; {converted.description}",
            incomplete=grid.incomplete,
            conflicting=grid.conflicting,
            register=key.register,
        )
        parts.append(part)
    return parts


def _is_one_time(minutes: Ints) -> bool:
    return minutes.min() == minutes.max()


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    """The arrays end to end; a lone one is not copied."""
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
