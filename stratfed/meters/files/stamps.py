"""Timestamps, as minutes on the home's own clock."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stratfed.arrays import Ints
from stratfed.meters.files import names
from stratfed.meters.files.clock import Change, changes_between, zone_offsets
from stratfed.meters.files.dates import STAMP, dates_of, looks_dated
from stratfed.meters.files.table import Table
from stratfed.meters.slots import MINUTES
from stratfed.scenario.schema import Times

CLOCK = re.compile(
    r"(\d\d?):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)? ?(am|pm)? ?(z|utc|gmt|([+-]\d\d):?(\d\d)?)?"
)


@dataclass(frozen=True)
class Stamps:
    minutes: Ints
    """Of each distinct stamp, since 1970."""
    codes: Ints
    """Each row's stamp."""
    at_end: bool | None
    changes: list[Change] | None
    """Clock changes, where the stamps' UTC offsets show them."""


def known_changes(each: list[list[Change] | None], zone: str | None) -> list[Change] | str | None:
    """Those that several tables' offsets show or, if one has no offsets, the named time zone."""
    return zone if None in each else [change for changes in each for change in changes or []]


def read_stamps(table: Table, times: Times, named: str | None, keys: tuple[str, str]) -> Stamps:
    """`keys` are the scenario's table and the time column's key, for messages."""
    column, clock_column = _time_columns(table, named, keys[1])
    texts, codes = table.distinct(column)
    parts = pc.extract_regex(pc.utf8_lower(pa.array(texts, pa.string())), STAMP)
    day_texts, day_codes = _distinct(pc.struct_field(parts, "date"))
    days = dates_of(
        day_texts, lambda wrong: wrong[day_codes][codes], table, column, times.date_order, keys[0]
    )
    minutes = days.astype(np.int64)[day_codes] * MINUTES
    if clock_column is None:
        clock_texts, clock_codes = _distinct(pc.struct_field(parts, "clock"))
    else:  # from here on, every row is a stamp of its own
        clock_texts, clock_codes = table.distinct(clock_column)
        minutes, codes, column = minutes[codes], np.arange(len(codes)), clock_column
    clocks, offsets = np.array([_clock(text) for text in clock_texts]).T
    if (wrong := np.isnan(clocks)[clock_codes]).any():
        raise table.cell_error(wrong[codes].argmax(), column, "not a time. Write it as HH:MM.")
    minutes, changes = minutes + clocks.astype(np.int64)[clock_codes], None
    if clock_column is not None and _midnight_ends_its_date(minutes):
        minutes[clocks[clock_codes] == 0] += MINUTES
    if names.says(table.header[column], "utc|gmt"):
        offsets = np.nan_to_num(offsets)
    if (bare := np.isnan(offsets)).any() and not bare.all():
        problem = "this time has no UTC offset, but others have. Give all one, or none."
        raise table.cell_error(bare[clock_codes][codes].argmax(), column, problem)
    if not bare.any():
        utc = minutes - offsets.astype(np.int64)[clock_codes]
        minutes = utc + zone_offsets(utc, times.timezone) if times.timezone else minutes
        changes = changes_between(utc, minutes)
    at_end = times.stamps == "end" if times.stamps else names.marks_end(table.header[column])
    return Stamps(minutes.astype(np.int32), codes, at_end, changes)


def _midnight_ends_its_date(minutes: Ints) -> bool:
    """Whether rows at 00:00 stand beside their own date's evening, and so mean 24:00."""
    earlier, apart = np.minimum(minutes[1:], minutes[:-1]), np.abs(np.diff(minutes))
    beside = apart[(earlier % MINUTES == 0) & (apart > 0) & (apart < MINUTES)]
    return bool(len(beside) and np.median(beside) > MINUTES / 2)


def _distinct(texts: pa.Array) -> tuple[list[str], Ints]:
    encoded = texts.fill_null("").dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def _clock(text: str) -> tuple[float, float]:
    """The nearest minute of the day, and the UTC offset; NaN for either that is not there."""
    if not (match := CLOCK.fullmatch(text.lower() or "0:00")):
        return np.nan, np.nan
    hour, minute, second, half, zone, hours, extra = match.groups()
    clock = names.clock_minute(hour, minute, half) + (int(second or 0) >= 30)
    offset = int(hours) * 60 + int(hours[0] + (extra or "0")) if hours else 0 if zone else np.nan
    return clock if clock <= MINUTES else np.nan, offset


def _time_columns(table: Table, named: str | None, key: str) -> tuple[int, int | None]:
    """The stamp's column or, if it holds dates alone, that and the clock's."""
    samples = [table.sample(column) for column in range(len(table.header))]
    dated = [n for n, cells in enumerate(samples) if looks_dated(cells[0])]
    clocks = [n for n, cells in enumerate(samples) if CLOCK.fullmatch(cells[0].lower())]
    clocks = [n for n in clocks if len(set(samples[n])) > 1 or names.says(table.header[n], "time")]
    if (chosen := table.column_for(named, key)) is not None:
        dated, clocks = (dated, [chosen]) if chosen in clocks else ([chosen], clocks)

    def one(columns: list[int]) -> int:
        for marks in False, None, True:  # starts are the plainest
            if found := [n for n in columns if names.marks_end(table.header[n]) is marks]:
                break
        if len(found) != 1:
            raise table.header_error(f"which column holds the time? Name it in {key}.")
        return found[0]

    timed = [n for n in dated if len({tuple(CLOCK.findall(cell)) for cell in samples[n]}) > 1]
    return (one(dated), one(clocks)) if clocks and not timed else (one(timed or dated), None)
