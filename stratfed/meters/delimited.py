"""Finding the table in delimited text: its separator, its header and its rows."""

import csv
import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from stratfed.arrays import Ints
from stratfed.meters.table import Table
from stratfed.scenario import InputError

SEPARATORS = ",;\t|"
MAX_HEADER_LINE = 100
HEAD_CHARACTERS = 200_000


def parse_table(
    text: str,
    source: str,
    is_header: Callable[[list[str]], bool],
    is_reading: Callable[[str], bool],
) -> Table | None:
    """The table under the first line that `is_header` accepts, if there is such a line."""
    start = 0
    for number, line in enumerate(text[:HEAD_CHARACTERS].split("\n")[:MAX_HEADER_LINE], 1):
        start += len(line) + 1
        for separator in SEPARATORS:
            header = _split(line, separator)
            if is_header(header):
                return _table(text[start:], source, header, number, separator, is_reading)
    return None


def _split(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
    except csv.Error:
        return []


def _table(
    body: str,
    source: str,
    header: list[str],
    header_line: int,
    separator: str,
    is_reading: Callable[[str], bool],
) -> Table:
    header = _fit_trailing_separators(header, _split(_first_line(body), separator))
    width = len(header)

    def records() -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(io.StringIO(body), delimiter=separator)
        line = header_line + 1
        try:
            for record in reader:
                yield line, record
                line = header_line + reader.line_num + 1
        except csv.Error:
            raise _open_quote(source, line) from None

    def line_of(row: int) -> int:
        lines = (line for line, record in records() if len(record) == width)
        return next(islice(lines, row, None))

    try:
        cells = _cells(body.encode(), separator, [is_reading(name) for name in header])
    except pa.ArrowInvalid:
        # Arrow's own message quotes the row, readings and all.
        raise _misshapen(records(), source, width) from None
    # Left open in the last column, a quote swallows the rows below and breaks no row's width.
    if cells[width - 1].type == pa.string():
        swallowing = pc.index(pc.match_substring(cells[width - 1], "\n"), True).as_py()
        if swallowing >= 0:
            raise _open_quote(source, line_of(swallowing))
    filled = _filled_rows(cells)
    if not len(filled):
        raise InputError(f"{source} has a header but no rows. Export the readings again.")
    if len(filled) < len(cells):
        cells = cells.take(filled)
    return Table(source, header, header_line, cells, lambda row: line_of(int(filled[row])))


def _first_line(body: str) -> str:
    return body[:HEAD_CHARACTERS].lstrip("\n").partition("\n")[0]


def _fit_trailing_separators(header: list[str], first_row: list[str]) -> list[str]:
    """Some exports end the header with a separator but not the rows, or the reverse."""
    shared = min(len(header), len(first_row))
    if not any(first_row) or any(header[shared:] + first_row[shared:]):
        return header
    return header[:shared] + first_row[shared:]


def _cells(body: bytes, separator: str, readings: list[bool]) -> pa.Table:
    """Tidy readings are parsed straight to numbers, which is faster. Otherwise all stays text."""
    if separator == ",":  # beside other separators, a point may group thousands
        with suppress(pa.ArrowInvalid):
            return _read_csv(
                body, separator, [pa.float64() if r else pa.string() for r in readings]
            )
    return _read_csv(body, separator, [pa.string()] * len(readings))


def _read_csv(body: bytes, separator: str, types: list[pa.DataType]) -> pa.Table:
    named = {str(column): kind for column, kind in enumerate(types)}
    return pyarrow.csv.read_csv(
        pa.BufferReader(body or b"\n"),
        # Unthreaded, as homes that share a machine each read on their own core.
        pyarrow.csv.ReadOptions(column_names=list(named), use_threads=False, block_size=1 << 20),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            invalid_row_handler=lambda row: (
                "error" if row.text.replace(separator, "").strip() else "skip"
            ),
        ),
        pyarrow.csv.ConvertOptions(column_types=named, null_values=["", "Null"], check_utf8=False),
    )


def _filled_rows(cells: pa.Table) -> Ints:
    filled = np.zeros(len(cells), dtype=bool)
    for column in cells.columns:
        if filled.all():
            break
        if column.type == pa.string():
            filled |= pc.not_equal(pc.utf8_trim_whitespace(column), "").to_numpy()
        else:
            filled |= column.is_valid().to_numpy()
    return np.flatnonzero(filled)


def _misshapen(records: Iterator[tuple[int, list[str]]], source: str, width: int) -> InputError:
    for line, record in records:
        if len(record) != width and "".join(record).strip():
            return InputError(
                f"{source}, line {line}: the header has {width} cells, but this row has "
                f"{len(record)}. Complete or remove the row; quote any cell that holds a separator."
            )
    return InputError(f"{source} cannot be split into rows. Check its quotes, or export it again.")


def _open_quote(source: str, line: int) -> InputError:
    return InputError(f"{source}, line {line}: a quote is not closed on its line. Close it.")
