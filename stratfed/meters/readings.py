"""From a table's cells to mean power."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stratfed.arrays import Floats, Ints
from stratfed.meters.table import Table

MISSING = ["", "nan", "null", "na", "n/a", "#n/a"]
LARGEST = 1e12
NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
NOT_A_NUMBER = "not a finite number. Correct it, or empty the cell to leave that day out."


def read_kw(
    table: Table, rows: Ints, columns: list[int], unit: str | None, interval_h: float
) -> Floats:
    """(rows, columns), with NaN where a reading is missing. The other rows are checked too."""
    unit = unit or "kWh"
    is_kilo, is_energy = unit.startswith("k"), unit.endswith("h")
    if table.cells[columns[0]].type == pa.string():
        _check_marks(table, columns, may_be_thousands=not is_kilo)
    values = np.empty((len(columns), len(rows)))
    for into, column in zip(values, columns, strict=True):
        numbers = _numbers(table, column).to_numpy()
        too_large = np.abs(numbers) > LARGEST
        if too_large.any():
            raise table.cell_error(too_large.argmax(), column, NOT_A_NUMBER)
        np.divide(
            numbers[rows], (1 if is_kilo else 1000) * (interval_h if is_energy else 1), out=into
        )
    return values.T


def _numbers(table: Table, column: int) -> pa.ChunkedArray:
    # Arrow's error quotes the cell, so it must not become the context of ours.
    with suppress(pa.ArrowInvalid):
        return pc.cast(table.cells[column], pa.float64())
    # Meters repeat their readings, so tidying the distinct texts is much less work.
    encoded = table.cells[column].combine_chunks().dictionary_encode()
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
