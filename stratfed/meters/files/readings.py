"""From a table's cells to mean power."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stratfed.arrays import Floats
from stratfed.meters.files.table import Table, in_threads
from stratfed.meters.slots import MINUTES
from stratfed.scenario import InputError

MISSING = ["", "nan", "null", "na", "n/a", "#n/a", "none", "-"]
LARGEST = 1e12
LIKELY_KW = 150
RISING_KW = 40
TEXT = pa.string(), pa.large_string()
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
NOT_A_NUMBER = "not a finite number. Correct it, or empty the cell to leave that day out."


def read_numbers(table: Table, columns: list[int], unit: str | None) -> list[pa.ChunkedArray]:
    """Each column's numbers, with null or NaN where a reading is missing."""
    texts = [column for column in columns if table.cells[column].type in TEXT]
    _check_marks(table, texts, may_be_thousands=unit in ("W", "Wh"))

    def checked(column: int) -> pa.ChunkedArray:
        numbers = _numbers(table, column)
        if any(abs(end or 0) > LARGEST for end in pc.min_max(numbers).as_py().values()):
            row = pc.index(pc.greater(pc.abs(numbers), LARGEST), True).as_py()
            raise table.cell_error(row, column, NOT_A_NUMBER)
        return numbers

    return in_threads(checked, columns)


def in_kw(values: Floats, unit: str | None, source: str) -> tuple[Floats, str]:
    """(days, intervals) as mean power, and in words what they were."""
    known, minutes = unit or "kWh", MINUTES // values.shape[1]
    per_kw = {"k": 1, "W": 1000, "M": 0.001}[known[0]] * (minutes / 60 if known[-1] == "h" else 1)
    first = values[:7]
    rises = np.diff(first[np.isfinite(first).all(axis=1)])
    is_rising = rises.size > 20 and rises.min() >= 0 and (rises > 0).mean() > 0.5
    if is_rising and np.nanmean(first) > RISING_KW * per_kw:
        raise InputError(f"{source}: its readings only rise, like a total. Export intervals.")
    if not unit and np.count_nonzero(np.abs(values) > LIKELY_KW * per_kw) > values.size / 2:
        raise InputError(
            f"{source}: as kWh these readings are too large for a home. Set data.unit."
        )
    said = f"{known}{'' if unit else ' (assumed)'} every {minutes} minutes"
    return np.divide(values, per_kw, order="C"), said


def _numbers(table: Table, column: int) -> pa.ChunkedArray:
    # Arrow's error quotes the cell, so it must not become the context of ours.
    with suppress(pa.ArrowException):
        return pc.cast(table.cells[column], pa.float64())
    # Meters repeat their readings, so tidying the distinct texts is much less work.
    encoded = table.cells[column].cast(pa.string()).dictionary_encode().combine_chunks()
    texts = pc.replace_substring(pc.utf8_trim_whitespace(encoded.dictionary), ",", ".")
    texts = pc.if_else(pc.is_in(pc.ascii_lower(texts), pa.array(MISSING)), None, texts)
    wrong = pc.index(pc.match_substring_regex(texts, NUMBER), False).as_py()
    if wrong >= 0:
        raise table.cell_error(pc.index(encoded.indices, wrong).as_py(), column, NOT_A_NUMBER)
    return pa.chunked_array([pc.cast(texts, pa.float64()).take(encoded.indices)])


def _check_marks(table: Table, columns: list[int], may_be_thousands: bool) -> None:
    """Refuse points and commas unless they can only be decimal marks."""
    comma = _first_with(table, columns, ",")
    if comma and _first_with(table, columns, "."):
        raise table.cell_error(
            *comma,
            "this reading has a comma, and the file also has points in readings. "
            "Use one decimal mark, and no thousands separator.",
        )
    if comma or may_be_thousands:
        _refuse_possible_thousands(table, columns, "," if comma else ".")


def _refuse_possible_thousands(table: Table, columns: list[int], mark: str) -> None:
    """One reading such as 0,123 or 1,5 shows that the mark is decimal; 1,234 does not."""
    grouped = rf"^\s*[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+\s*$"
    for column in columns:
        cells = table.cells[column]
        marked = cells.filter(pc.match_substring(cells, mark))
        if pc.all(pc.match_substring_regex(marked, grouped)).as_py() is False:
            return
    if place := _first_with(table, columns, mark):
        raise table.cell_error(
            *place,
            f"{mark!r} may be a decimal mark or a thousands separator. "
            "Remove thousands separators, or write four decimals.",
        )


def _first_with(table: Table, columns: list[int], mark: str) -> tuple[int, int] | None:
    for column in columns:
        row = pc.index(pc.match_substring(table.cells[column], mark), True).as_py()
        if row >= 0:
            return row, column
    return None
