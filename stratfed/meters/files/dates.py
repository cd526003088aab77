"""Calendar dates, in the spellings that exports and spreadsheets use."""

import re
from collections.abc import Callable
from datetime import date

import numpy as np

from stratfed.arrays import Dates, Flags
from stratfed.meters.files.table import Table

MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    name[:letters]: number
    for number, name in enumerate(MONTH_NAMES.split(), 1)
    for letters in (3, 4, len(name))
}
MIDNIGHT = re.compile(r"[ t](0?0:00(:00(\.0+)?)?|12:00(:00)? ?am)$")
WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
SPELLINGS = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<day>\d\d?)[-/ ]?(?P<month>[a-z]+)[-/ ]?(?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]+) (?P<day>\d\d?),? (?P<year>\d{4})",
        r"(?P<either>\d\d?)[/.](?P<other>\d\d?)[/.](?P<year>\d{4}|\d\d)",
        # With dashes and two-digit years, the year comes first as often as last.
        r"(?P<either>\d\d?)-(?P<other>\d\d?)-(?P<year>\d{4})",
    )
]
STAMP = r"^(?P<date>.*?)(?:,?[ t]+(?P<clock>\d\d?:\d\d.*))?$"
FIX = "Write dates as YYYY-MM-DD."


def looks_dated(text: str) -> bool:
    match = re.match(STAMP, text.lower())
    found = _both_ways(match["date"]) if match else ()
    return any(day and 1970 <= day.year < 2100 for day in found)


def dates_of(
    texts: list[str],
    by_row: Callable[[Flags], Flags],
    table: Table,
    column: int,
    order: str | None,
    key: str,
) -> Dates:
    """The date of each distinct text; all decide the order together."""
    day_first, month_first = np.array([_both_ways(text) for text in texts], dtype="M8[D]").T
    not_day_first, not_month_first = np.isnat(day_first), np.isnat(month_first)

    def refuse(wrong: Flags, problem: str) -> None:
        if wrong.any():
            raise table.cell_error(by_row(wrong).argmax(), column, problem)

    refuse(not_day_first & not_month_first, f"not a date. {FIX}")
    if order:
        dates = day_first if order == "day-first" else month_first
        refuse(np.isnat(dates), f"this date is not {order}. Correct it, or {key}.date_order.")
        return dates
    if not_month_first.any():
        if not_day_first.any():
            line = table.line_of(int(by_row(not_month_first).argmax()))
            refuse(not_day_first, f"this date is month-first, but line {line} is day-first. {FIX}")
        return day_first
    if not not_day_first.any():
        fix = f'Set {key}.date_order to "day-first" or "month-first".'
        refuse(day_first != month_first, f"the dates could be day-first or month-first. {fix}")
    return month_first


def _both_ways(text: str) -> tuple[date | None, date | None]:
    """The date if days come before months, and if months come before days."""
    text = WEEKDAY.sub("", MIDNIGHT.sub("", text.lower()))
    for spelling in SPELLINGS:
        if match := spelling.fullmatch(text):
            if "either" in spelling.groupindex:
                year, either, other = match.group("year", "either", "other")
                return _date(year, other, either), _date(year, either, other)
            only = _date(*match.group("year", "month", "day"))
            return only, only
    return None, None


def _date(year: str, month: str, day: str) -> date | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        found = date(century + int(year), MONTHS.get(month) or int(month), int(day))
        return found if 1900 < found.year < 2200 else None
    except ValueError:
        return None
