"""Calendar dates, in the spellings that exports and spreadsheets use."""

import re
from datetime import date

import numpy as np

from stratfed.arrays import Dates
from stratfed.meters.table import Table

MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
MONTHS = {
    name[:letters]: number
    for number, name in enumerate(MONTH_NAMES.split(), 1)
    for letters in (3, 4, len(name))
}
MIDNIGHT = re.compile(r"[ t](0?0:00(:00(\.0+)?)?|12:00(:00)? ?am)$")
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
FIX = "Write dates as YYYY-MM-DD."


def read_dates(table: Table, column: int, known_day_first: str | None = None) -> Dates:
    """Each row's date. The whole column decides between day-first and month-first.

    If it fits both, it is refused, unless every date matches the pattern `known_day_first`.
    """
    texts, codes = table.distinct(column)
    both_ways = np.array([_both_ways(text) for text in texts], dtype="datetime64[D]")
    day_first, month_first = both_ways[codes].T
    not_day_first, not_month_first = np.isnat(day_first), np.isnat(month_first)

    if (neither := not_day_first & not_month_first).any():
        raise table.cell_error(neither.argmax(), column, f"not a date. {FIX}")
    if not_day_first.any() and not_month_first.any():
        other_line = table.line_of(int(not_month_first.argmax()))
        problem = f"this date is month-first, but line {other_line} is day-first. {FIX}"
        raise table.cell_error(not_day_first.argmax(), column, problem)
    if not_day_first.any():
        return month_first
    differ = day_first != month_first
    known = known_day_first and all(re.fullmatch(known_day_first, text) for text in texts)
    if differ.any() and not not_month_first.any() and not known:
        problem = f"the dates could be day-first or month-first. {FIX}"
        raise table.cell_error(differ.argmax(), column, problem)
    return day_first


def _both_ways(text: str) -> tuple[date | None, date | None]:
    """The date if days come before months, and if months come before days."""
    text = MIDNIGHT.sub("", text.lower())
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
        return date(century + int(year), MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return None
