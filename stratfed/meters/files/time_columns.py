"""Which columns hold the time, in a table with one row per reading."""

import re
from typing import NamedTuple

from stratfed.meters.files import names
from stratfed.meters.files.dates import looks_dated
from stratfed.meters.files.table import Table

CLOCK = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:\.\d+)?)?"
    r" ?(?P<am_pm>am|pm)?"
    r" ?(?P<zone>z|utc|gmt|(?P<sign>[+-])(?P<offset_hours>\d\d):?(?P<offset_minutes>\d\d)?)?"
)
"""A lower-case time of day, with any UTC offset."""


class TimeColumns(NamedTuple):
    """Where a table keeps each row's date and time of day."""

    date: int
    clock: int | None
    """None if the date's column holds the time of day too."""


def time_columns(table: Table, named: str | None, key: str) -> TimeColumns:
    """Find the columns from a sample of their cells. `named` is what the scenario's `key` says."""
    samples = [table.sample(column) for column in range(len(table.header))]
    dated = [column for column, cells in enumerate(samples) if looks_dated(cells[0])]
    clocks = [
        column for column, cells in enumerate(samples) if _holds_clocks(table.header[column], cells)
    ]
    chosen = table.column_for(named, key)
    if chosen is not None:
        if chosen in clocks:
            clocks = [chosen]
        else:
            dated = [chosen]

    stamped = [column for column in dated if _time_of_day_varies(samples[column])]
    if stamped:
        return TimeColumns(date=_best(table, stamped, key), clock=None)
    if clocks:
        return TimeColumns(date=_best(table, dated, key), clock=_best(table, clocks, key))
    return TimeColumns(date=_best(table, dated, key), clock=None)


def _holds_clocks(name: str, cells: list[str]) -> bool:
    if not CLOCK.fullmatch(cells[0].lower()):
        return False
    # A column that always says 00:30 is more likely the interval's length.
    return len(set(cells)) > 1 or names.says(name, "time")


def _time_of_day_varies(cells: list[str]) -> bool:
    times = {tuple(CLOCK.findall(cell)) for cell in cells}
    return len(times) > 1


def _best(table: Table, columns: list[int], key: str) -> int:
    """The column that marks starts, else the one whose name does not say, else the one for ends."""
    marks_end = {column: names.marks_end(table.header[column]) for column in columns}
    starts = [column for column in columns if marks_end[column] is False]
    silent = [column for column in columns if marks_end[column] is None]
    ends = [column for column in columns if marks_end[column] is True]
    found = starts or silent or ends
    if len(found) != 1:
        raise table.header_error(f"which column holds the time? Name it in {key}.")
    return found[0]
