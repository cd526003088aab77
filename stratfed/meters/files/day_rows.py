"""Tables with one row per home and day, and one column per interval."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from stratfed.arrays import Dates, Floats
from stratfed.meters.files import names
from stratfed.meters.files.columns import Group, groups
from stratfed.meters.files.dates import dates_of, looks_dated
from stratfed.meters.files.days import Part, is_wanted
from stratfed.meters.files.readings import read_numbers
from stratfed.meters.files.table import Table, in_threads
from stratfed.meters.files.units import SMALL_UNITS, in_kw, unit_of
from stratfed.meters.slots import MINUTES, clock_time
from stratfed.scenario.schema import Data

AUSGRID_DATE = r"[1-9]\d?/\d\d/\d{4}"
"""Ausgrid's solar home files write 1/07/2012, always day first."""


def has_this_shape(header: list[str]) -> bool:
    """Whether several columns are named after times of day."""
    time_labels = [name for name in header if names.minute_of(name) is not None]
    return len(time_labels) > 1


def read_days(table: Table, data: Data) -> Iterator[Part]:
    """A part for each home and channel of the table."""
    columns = _interval_columns(table)
    dates = _dates(table, data)
    header_unit = names.unit_in(table.header[columns[0]])
    may_be_thousands = unit_of(table, header_unit, data) in SMALL_UNITS
    numbers = read_numbers(table, columns, may_be_thousands)
    row_groups = list(groups(table, data))
    wanted = [group for group in row_groups if is_wanted(_kind(group), data)]
    values = _gathered(numbers, wanted, len(dates))

    start = 0
    for group in row_groups:
        kind = _kind(group)
        if not is_wanted(kind, data):
            yield Part.unused(group.home, group.channel, kind)
            continue
        own_dates = dates[group.rows]
        stop = start + len(own_dates)
        unit = unit_of(table, group.unit or header_unit, data)
        converted = in_kw(values[start:stop], unit, table.source)
        layout = f"one row per day; {converted.description}"
        yield Part(group.home, kind, own_dates, converted.load_kw, layout, register=group.register)
        start = stop


def _kind(group: Group) -> str:
    return names.kind_in(group.channel) or names.CONSUMPTION


def _gathered(numbers: list[pa.ChunkedArray], row_groups: list[Group], row_count: int) -> Floats:
    """(rows, intervals): the groups' readings, one group after another."""
    if not row_groups:
        return np.empty((0, len(numbers)))
    all_rows = np.arange(row_count)
    rows = np.concatenate([all_rows[group.rows] for group in row_groups])
    by_interval = np.empty((len(numbers), len(rows)))

    def fill(interval: int) -> None:
        # No row is out of range, but in its default mode `take` would buffer its output.
        numbers[interval].to_numpy().take(rows, out=by_interval[interval], mode="clip")

    in_threads(fill, range(len(numbers)))
    return by_interval.T


def _dates(table: Table, data: Data) -> Dates:
    """(rows,): each row's date."""
    column = _date_column(table, data)
    days = table.distinct(column)
    order = data.date_order
    is_ausgrid = table.find_column(["consumption category"]) is not None
    if not order and is_ausgrid and all(re.fullmatch(AUSGRID_DATE, text) for text in days.texts):
        order = "day-first"
    dates = dates_of(days.texts, lambda: days.codes, table, column, order, "data")
    return dates[days.codes]


def _date_column(table: Table, data: Data) -> int:
    named = table.column_for(data.columns.time, "data.columns.time", ["date"])
    if named is not None:
        return named
    dated = [column for column in range(len(table.header)) if looks_dated(table.sample(column)[0])]
    if len(dated) != 1:
        raise table.header_error("which column holds the date? Name it in data.columns.time.")
    return dated[0]


def _interval_columns(table: Table) -> list[int]:
    """The reading columns in time order. Midnight first marks starts; midnight last, ends."""
    columns = []
    minutes = []
    for column, name in enumerate(table.header):
        minute = names.minute_of(name)
        if minute is not None:
            columns.append(column)
            minutes.append(minute % MINUTES)  # 24:00 is midnight too
    _check_whole_day(table, minutes)

    as_starts = sorted(minutes)
    as_ends = [*as_starts[1:], 0]
    if minutes in (as_starts, as_ends):
        return columns
    if minutes[::-1] in (as_starts, as_ends):
        return columns[::-1]
    raise table.header_error(
        "the time columns are out of order, so they could mark starts or ends. Sort them by time."
    )


def _check_whole_day(table: Table, minutes: list[int]) -> None:
    """Refuse columns whose minutes of the day repeat, are uneven or leave a gap."""
    fix = "Give one column per interval, evenly spaced from midnight to midnight."
    minute, times = Counter(minutes).most_common(1)[0]
    if times > 1:
        raise table.header_error(f"{times} columns are for {clock_time(minute)}. {fix}")
    gaps = np.diff(sorted(minutes))
    commonest_gap = int(np.bincount(gaps).argmax())
    expected = set(range(0, MINUTES, commonest_gap))
    if MINUTES % commonest_gap or not expected.issuperset(minutes):
        raise table.header_error(f"the time columns are uneven. {fix}")
    missing = expected.difference(minutes)
    if missing:
        raise table.header_error(f"no column is for {clock_time(min(missing))}. {fix}")
