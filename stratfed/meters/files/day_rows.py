"""Tables with one row per home and day, and one column per interval."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from stratfed.arrays import Dates
from stratfed.meters.files import names
from stratfed.meters.files.columns import groups, register_of, unit_of
from stratfed.meters.files.dates import dates_of, looks_dated
from stratfed.meters.files.days import Part, is_wanted
from stratfed.meters.files.readings import in_kw, read_numbers
from stratfed.meters.files.table import Table, in_threads
from stratfed.meters.slots import MINUTES, clock_time
from stratfed.scenario.schema import Data

AUSGRID_DATE = r"[1-9]\d?/\d\d/\d{4}"


def has_this_shape(header: list[str]) -> bool:
    return sum(names.minute_of(name) is not None for name in header) > 1


def read_days(table: Table, data: Data) -> Iterator[Part]:
    intervals, dates = _interval_columns(table), _dates(table, data)
    in_header = names.unit_in(table.header[intervals[0]])
    numbers = read_numbers(table, intervals, unit_of(table, in_header, data))
    found = [(*g, names.kind_in(g[1]) or names.CONSUMPTION) for g in groups(table, data)]
    everything = np.arange(len(dates))
    wanted = [everything[rows] for *_, rows, kind in found if is_wanted(kind, data)]
    order, start = np.concatenate([everything[:0], *wanted]), 0
    values = np.empty((len(numbers), len(order)))
    in_threads(
        lambda n: numbers[n].to_numpy().take(order, out=values[n], mode="clip"), range(len(numbers))
    )
    for home, channel, stated, rows, kind in found:
        if not is_wanted(kind, data):
            yield Part.unused(home, channel, kind)
            continue
        own, unit = dates[rows], unit_of(table, stated or in_header, data)
        load_kw, said = in_kw(values[:, start : (start := start + len(own))].T, unit, table.source)
        yield Part(
            home, kind, own, load_kw, f"one row per day; {said}", register=register_of(channel)
        )


def _dates(table: Table, data: Data) -> Dates:
    column = table.column_for(data.columns.time, "data.columns.time", ["date"])
    if column is None:
        dated = [n for n in range(len(table.header)) if looks_dated(table.sample(n)[0])]
        if len(dated) != 1:
            raise table.header_error("which column holds the date? Name it in data.columns.time.")
        (column,) = dated
    (texts, codes), order = table.distinct(column), data.date_order
    is_ausgrid = table.find_column(["consumption category"]) is not None
    if is_ausgrid and all(re.fullmatch(AUSGRID_DATE, text) for text in texts):
        order = order or "day-first"
    return dates_of(texts, lambda wrong: wrong[codes], table, column, order, "data")[codes]


def _interval_columns(table: Table) -> list[int]:
    """The reading columns in time order. Midnight first marks starts; midnight last, ends."""
    labels = [(column, names.minute_of(name)) for column, name in enumerate(table.header)]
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
        raise table.header_error(f"{times} columns are for {clock_time(minute)}. {fix}")
    step = int(np.bincount(np.diff(sorted(minutes))).argmax())
    expected = set(range(0, MINUTES, step))
    if MINUTES % step or not expected.issuperset(minutes):
        raise table.header_error(f"the time columns are uneven. {fix}")
    if missing := expected.difference(minutes):
        raise table.header_error(f"no column is for {clock_time(min(missing))}. {fix}")
