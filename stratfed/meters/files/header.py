"""Finding the header of delimited text, and with it the separator."""

import csv
import re
from collections.abc import Callable
from dataclasses import dataclass

from stratfed.meters.files import names
from stratfed.meters.files.dates import looks_dated
from stratfed.meters.files.day_rows import has_this_shape
from stratfed.meters.files.table import plain_name

SEPARATORS = ",;\t|"
MAX_HEADER_LINE = 100
"""Exports put a few lines of notes above the header, and never this many."""
LINES_NEEDED = MAX_HEADER_LINE + 30
"""The last possible header needs rows below it, which may have blank lines between them."""
ROWS_SEARCHED_FOR_A_NUMBER = 5
"""Several, as the first readings may be missing."""
ROWS_SEARCHED_FOR_A_DATE = 2
"""Two, as one dated line may be a note."""
NUMBER = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")
DECIMAL = re.compile(r"[+-]?\d*[.,]\d+")

NamesTest = Callable[[list[str]], bool]
"""Whether a line's cells are the names of a known kind of table, whatever stands below them."""


@dataclass(frozen=True)
class Header:
    """The names of a table's columns, and where they stand in its file."""

    names: list[str]
    separator: str
    last_line: int
    """Counted from 1. If a row of units stands under the names, this is that row's line."""


def find_header(lines: list[str], knows_names: NamesTest | None = None) -> Header | None:
    """The first of a file's opening lines that looks like a header, if there is one.

    With `knows_names`, the names alone decide.
    """
    text = "".join(lines)
    rows_by_separator = {
        separator: [_split(line, separator) for line in lines]
        for separator in SEPARATORS
        if separator in text
    }
    for index in range(min(len(lines), MAX_HEADER_LINE)):
        for separator, rows in rows_by_separator.items():
            header = _header_at(rows, index, separator, knows_names)
            if header is not None:
                return header
    return None


def _split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _header_at(
    rows: list[list[str]], index: int, separator: str, knows_names: NamesTest | None
) -> Header | None:
    """The header that starts at `rows[index]`, with any row of units joined on."""
    cells = rows[index]
    body_start = index + 1
    if body_start < len(rows) and _is_units_row(rows[body_start], len(cells)):
        units = rows[body_start]
        cells = [f"{name} {unit}".strip() for name, unit in zip(cells, units, strict=True)]
        body_start += 1
    below = [row for row in rows[body_start:] if any(row)]
    is_header = knows_names(cells) if knows_names else _is_header(cells, below)
    if not is_header:
        return None
    if below:
        cells = _fit_trailing_separators(cells, below[0])
    return Header(cells, separator, last_line=body_start)


def _is_units_row(row: list[str], width: int) -> bool:
    if len(row) != width or not any(row):
        return False
    return all(names.unit_in(cell) for cell in row if cell)


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    """Words, above rows that have a date in one column and a number in another."""
    if has_this_shape(cells) and "date" in map(plain_name, cells):
        return True
    filled = [cell for cell in cells if cell]
    if len(filled) <= 1 or not below:
        return False
    if any(looks_dated(cell) or DECIMAL.fullmatch(cell) for cell in filled):  # data, not names
        return False

    dated_in_each_row = [_dated_columns(row) for row in below[:ROWS_SEARCHED_FOR_A_DATE]]
    date_columns = set.intersection(*dated_in_each_row)
    if not any(column < len(cells) for column in date_columns):
        return False
    for row in below[:ROWS_SEARCHED_FOR_A_NUMBER]:
        for column, cell in enumerate(row):
            if column not in date_columns and NUMBER.fullmatch(cell):
                return True
    return False


def _dated_columns(row: list[str]) -> set[int]:
    return {column for column, cell in enumerate(row) if looks_dated(cell)}


def _fit_trailing_separators(header: list[str], first_row: list[str]) -> list[str]:
    """Some exports end the header with a separator but not the rows, or the reverse."""
    shared = min(len(header), len(first_row))
    overhang = header[shared:] + first_row[shared:]
    if any(overhang):
        return header
    return header[:shared] + first_row[shared:]
