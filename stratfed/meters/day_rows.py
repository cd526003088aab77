"""Tables with one row per home and day, and one column per interval."""

import re
from collections import Counter

import numpy as np

from stratfed.arrays import Ints
from stratfed.meters.dates import read_dates
from stratfed.meters.days import Days
from stratfed.meters.readings import read_kw
from stratfed.meters.slots import MINUTES
from stratfed.meters.table import Table, plain_name

HOME_NAMES = ("customer", "customer id", "home", "home id", "household", "meter", "meter id", "id")
DATE_NAMES = ("date", "day")
CHANNEL_NAMES = ("consumption category", "channel")
CONSUMPTION = "GC"
CHANNELS = (CONSUMPTION, "CL", "GG")
AUSGRID_DATE = r"[1-9]\d?/\d\d/\d{4}"
CLOCK = re.compile(r"(\d\d?):([0-5]\d)(?::00)? ?(am|pm)?")
EXPECTED_HEADER = (
    "Give one row per home and day, under a header such as customer,date,00:00,00:30,...,23:30."
)


def is_header(cells: list[str]) -> bool:
    has_date = any(plain_name(cell) in DATE_NAMES for cell in cells)
    return has_date and sum(map(is_reading, cells)) > 1


def is_reading(name: str) -> bool:
    return _minute(name) is not None


def read_days(table: Table, unit: str | None) -> Days:
    home_column, date_column = table.find_column(HOME_NAMES), table.find_column(DATE_NAMES)
    if home_column is None or date_column is None:
        raise table.header_error(f"no column is named 'customer'. {EXPECTED_HEADER}")
    intervals = _interval_columns(table)
    channel_column = table.find_column(CHANNEL_NAMES)

    ids, homes = table.distinct(home_column)
    if "" in ids:
        row = (homes == ids.index("")).argmax()
        raise table.cell_error(row, home_column, "no id. Fill it in, or remove the row.")
    dates = read_dates(table, date_column, None if channel_column is None else AUSGRID_DATE)
    rows = _consumption_rows(table, channel_column)
    load_kw = read_kw(table, rows, intervals, unit, interval_h=24 / len(intervals))
    return Days(ids, homes[rows], dates[rows], load_kw)


def _consumption_rows(table: Table, column: int | None) -> Ints:
    if column is None:
        return np.arange(len(table.cells))
    texts, codes = table.distinct(column)
    channels = np.array([text.upper() for text in texts], dtype=object)
    unknown = ~np.isin(channels, CHANNELS)[codes]
    if unknown.any():
        problem = "unknown channel. Use GC (consumption), CL (controlled load) or GG (solar)."
        raise table.cell_error(unknown.argmax(), column, problem)
    return np.flatnonzero((channels == CONSUMPTION)[codes])


def _minute(label: str) -> int | None:
    match = CLOCK.fullmatch(label.lower())
    if not match:
        return None
    hour = int(match[1])
    if match[3]:
        hour = hour % 12 + (12 if match[3] == "pm" else 0)
    return 60 * hour + int(match[2])


def _interval_columns(table: Table) -> list[int]:
    """The reading columns in time order. Midnight first marks starts; midnight last, ends."""
    labels = [(column, _minute(name)) for column, name in enumerate(table.header)]
    columns = [column for column, minute in labels if minute is not None]
    minutes = [minute % MINUTES for _, minute in labels if minute is not None]
    _check_whole_day(table, minutes)
    starts = sorted(minutes)
    ends = [*starts[1:], 0]
    if minutes in (starts, ends):
        return columns
    if minutes[::-1] in (starts, ends):
        return columns[::-1]
    raise table.header_error(
        "the time columns are out of order, so they could mark starts or ends. Sort them by time."
    )


def _check_whole_day(table: Table, minutes: list[int]) -> None:
    fix = "Give one column per interval, evenly spaced from midnight to midnight."
    minute, times = Counter(minutes).most_common(1)[0]
    if times > 1:
        raise table.header_error(f"{times} columns are for {_clock(minute)}. {fix}")
    step = int(np.bincount(np.diff(sorted(minutes))).argmax())
    expected = set(range(0, MINUTES, step))
    if MINUTES % step or not expected.issuperset(minutes):
        raise table.header_error(f"the time columns are uneven. {fix}")
    if missing := expected.difference(minutes):
        raise table.header_error(f"no column is for {_clock(min(missing))}. {fix}")


def _clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
