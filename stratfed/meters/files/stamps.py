"""Timestamps, as minutes on the home's own clock."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stratfed.arrays import Flags, Floats, Ints
from stratfed.meters.files import names
from stratfed.meters.files.clock import Change, changes_between, zone_offsets
from stratfed.meters.files.dates import STAMP, dates_of
from stratfed.meters.files.table import Distinct, Table
from stratfed.meters.files.time_columns import CLOCK, time_columns
from stratfed.meters.slots import MINUTES, MINUTES_PER_HOUR
from stratfed.scenario.schema import Times

HALF_MINUTE_SECONDS = 30


@dataclass(frozen=True)
class Stamps:
    """The times of a table's rows: row i is at `minutes[codes[i]]`."""

    minutes: Ints
    """(stamps,): minutes since 1970, on the local clock."""
    codes: Ints
    """(rows,): each row's stamp."""
    at_end: bool | None
    """Whether stamps mark the ends of intervals; None if neither scenario nor header says."""
    changes: list[Change] | None
    """Clock changes, where the stamps' UTC offsets show them."""


class _Clock(NamedTuple):
    minute_of_day: float
    """NaN if the text is not a time."""
    offset_minutes: float
    """Ahead of UTC; NaN if the text does not say."""


def known_changes(each: list[list[Change] | None], zone: str | None) -> list[Change] | str | None:
    """Those that several tables' offsets show or, if one has no offsets, the named time zone."""
    changes = []
    for own_changes in each:
        if own_changes is None:
            return zone
        changes += own_changes
    return changes


def read_stamps(
    table: Table, times: Times, named: str | None, table_key: str, column_key: str
) -> Stamps:
    """Read a table's times. Each distinct date and each distinct time of day is parsed once.

    Args:
        table: A table with one row per reading or price.
        times: What the scenario says about its dates and times.
        named: The time column's name, if the scenario gives it.
        table_key: The scenario's table that holds `times`, for messages.
        column_key: The scenario's key that holds `named`, for messages.
    """
    columns = time_columns(table, named, column_key)
    stamps = table.distinct(columns.date)
    pieces = pc.extract_regex(pc.utf8_lower(pa.array(stamps.texts, pa.string())), STAMP)
    days = distinct_texts(pc.struct_field(pieces, "date"))
    dates = dates_of(
        days.texts,
        lambda: days.codes[stamps.codes],
        table,
        columns.date,
        times.date_order,
        table_key,
    )
    midnights = dates.astype(np.int64)[days.codes] * MINUTES

    if columns.clock is None:
        clock_column = columns.date
        clocks = distinct_texts(pc.struct_field(pieces, "clock"))
        codes = stamps.codes
    else:  # every row is a stamp of its own
        clock_column = columns.clock
        clocks = table.distinct(clock_column)
        midnights = midnights[stamps.codes]
        codes = np.arange(len(stamps.codes))
    clock_name = table.header[clock_column]

    def refuse_any(is_wrong: Flags, problem: str) -> None:
        """`is_wrong` has a flag for each distinct time of day."""
        if is_wrong.any():
            row = is_wrong[clocks.codes][codes].argmax()
            raise table.cell_error(row, clock_column, problem)

    parsed = [_clock(text) for text in clocks.texts]
    minute_of_day = np.array([clock.minute_of_day for clock in parsed])
    refuse_any(np.isnan(minute_of_day), "not a time. Write it as HH:MM.")
    minutes: Ints = midnights + minute_of_day.astype(np.int64)[clocks.codes]
    del midnights  # it can be as long as the table
    if columns.clock is not None and _midnight_ends_its_date(minutes):
        minutes[minute_of_day[clocks.codes] == 0] += MINUTES

    offset_minutes: Floats = np.array([clock.offset_minutes for clock in parsed])
    if names.says(clock_name, "utc|gmt"):
        offset_minutes = np.nan_to_num(offset_minutes, nan=0.0)
    lacks_offset = np.isnan(offset_minutes)
    changes = None
    if not lacks_offset.all():
        refuse_any(
            lacks_offset, "this time has no UTC offset, but others have. Give all one, or none."
        )
        utc = minutes - offset_minutes.astype(np.int64)[clocks.codes]
        if times.timezone:
            minutes = utc + zone_offsets(utc, times.timezone)
        changes = changes_between(utc, minutes)

    at_end = names.marks_end(clock_name)
    if times.stamps:
        at_end = times.stamps == "end"
    return Stamps(minutes.astype(np.int32), codes, at_end, changes)


def _midnight_ends_its_date(minutes: Ints) -> bool:
    """Whether rows at 00:00 stand beside their own date's evening, and so mean 24:00."""
    # For each pair of neighbouring rows:
    earlier = np.minimum(minutes[1:], minutes[:-1])
    gaps = np.abs(np.diff(minutes))
    is_midnight_and_same_date = (earlier % MINUTES == 0) & (gaps > 0) & (gaps < MINUTES)
    neighbours_minute_of_day = gaps[is_midnight_and_same_date]
    if not len(neighbours_minute_of_day):
        return False
    noon = MINUTES / 2
    return bool(np.median(neighbours_minute_of_day) > noon)


def distinct_texts(texts: pa.Array) -> Distinct:
    """An array's distinct texts. A null is the empty text."""
    encoded = texts.fill_null("").dictionary_encode()
    return Distinct(encoded.dictionary.to_pylist(), encoded.indices.to_numpy())


def _clock(text: str) -> _Clock:
    """A time of day, to the nearest minute. A date with no time is at midnight."""
    match = CLOCK.fullmatch(text.lower() or "0:00")
    if match is None:
        return _Clock(minute_of_day=np.nan, offset_minutes=np.nan)
    minute_of_day: float = names.clock_minute(match["hour"], match["minute"], match["am_pm"])
    if int(match["second"] or 0) >= HALF_MINUTE_SECONDS:
        minute_of_day += 1
    if minute_of_day > MINUTES:  # 24:00 itself is allowed
        minute_of_day = np.nan
    return _Clock(minute_of_day, _offset_minutes(match))


def _offset_minutes(match: re.Match[str]) -> float:
    if not match["zone"]:
        return np.nan
    if not match["sign"]:  # Z, UTC or GMT
        return 0
    size = int(match["offset_hours"]) * MINUTES_PER_HOUR + int(match["offset_minutes"] or 0)
    return -size if match["sign"] == "-" else size
