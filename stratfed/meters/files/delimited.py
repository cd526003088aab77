"""Finding the table in delimited text: its separator, its header and its rows."""

import codecs
import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from stratfed.arrays import Ints
from stratfed.meters.files import names
from stratfed.meters.files.dates import looks_dated
from stratfed.meters.files.day_rows import has_this_shape
from stratfed.meters.files.table import Table, plain_name
from stratfed.scenario import InputError

SEPARATORS = ",;\t|"
MAX_HEADER_LINE = 100
HEAD_BYTES = 400_000
CODED = pa.dictionary(pa.int32(), pa.string())
NUMBER = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")
NO_HEADER = (
    "no header found above dated rows. Give one row per reading (home,start,kWh) or per day "
    "(home,date,00:00,00:30,...), or NEM12."
)


def decoded(content: bytes, source: str) -> str:
    try:
        return codecs.decode(content, "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{source} is not UTF-8 text. Save it as CSV in UTF-8.") from None


def parse_table(content: bytes, source: str) -> Table | None:
    """The table under the first line that looks like a header, if there is one."""
    raw = content[:HEAD_BYTES].splitlines(keepends=True)[: MAX_HEADER_LINE + 30]
    lines = [line.decode("utf-8-sig", "replace").rstrip("\r\n") for line in raw]
    split = {
        sep: [_split(line, sep) for line in lines] for sep in SEPARATORS if sep in "".join(lines)
    }
    for number in range(min(len(lines), MAX_HEADER_LINE)):
        for separator, rows in split.items():
            header, last = _with_units_row(rows, number)
            below = list(islice(filter(any, rows[last + 1 :]), 5))
            if _is_header(header, below):
                above = b"".join(raw[: last + 1])
                header = _fit_trailing_separators(header, below[0] if below else [])
                decoded(above, source)
                body = memoryview(content)[len(above) :]
                quoted = b'"' in content[len(above) : HEAD_BYTES]
                return _table(body, source, header, lines[:last], separator, quoted)
    return None


def _with_units_row(rows: list[list[str]], number: int) -> tuple[list[str], int]:
    """A header with any row of units under it joined on, and the last of their lines."""
    header, under = rows[number], rows[number + 1] if number + 1 < len(rows) else []
    cells = [cell for cell in under if cell]
    if len(under) != len(header) or not cells or not all(map(names.unit_in, cells)):
        return header, number
    return [f"{name} {unit}".strip() for name, unit in zip(header, under, strict=True)], number + 1


def _is_header(cells: list[str], below: list[list[str]]) -> bool:
    """Words, above rows that have a date in one column and a number in another."""
    if has_this_shape(cells) and "date" in map(plain_name, cells):
        return True
    if sum(map(bool, cells)) < 2 or not below or any(map(looks_dated, cells)):
        return False
    if any(re.fullmatch(r"[+-]?\d*[.,]\d+", cell) for cell in cells):  # a reading, not a name
        return False
    dated = [{n for n, cell in enumerate(row) if looks_dated(cell)} for row in below[:2]]
    shared = set.intersection(*dated)
    numbers = (NUMBER.fullmatch(c) for row in below for n, c in enumerate(row) if n not in shared)
    return bool(shared) and any(cells[n : n + 1] for n in shared) and any(numbers)


def _split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        return [cell.strip() for cell in cells]
    except csv.Error:
        return []


def _table(
    body: memoryview, source: str, header: list[str], above: list[str], separator: str, quoted: bool
) -> Table:
    width, header_line = len(header), len(above) + 1

    def records() -> Iterator[tuple[int, list[str]]]:
        text = io.StringIO(decoded(bytes(body), source), newline=None)
        reader, line = csv.reader(text, delimiter=separator), header_line + 1
        try:
            for record in reader:
                yield line, record
                line = header_line + reader.line_num + 1
        except csv.Error:
            raise _open_quote(source, line) from None

    def line_of(row: int) -> int:
        lines = (line for line, record in records() if len(record) == width)
        return next(islice(lines, row, None))

    by_day = has_this_shape(header)
    readings = [names.minute_of(n) is not None if by_day else names.is_value(n) for n in header]
    try:
        cells = _cells(body, separator, quoted, readings)
    except pa.ArrowInvalid:
        # Arrow's own message quotes the row, readings and all.
        raise _misshapen(records(), source, width) from None
    # Left open in the last column, a quote swallows the rows below and breaks no row's width.
    texts = (getattr(chunk, "dictionary", chunk) for chunk in cells[-1].chunks)
    if cells[-1].type != pa.float64() and any(
        pc.any(pc.match_substring(t, "\n")).as_py() for t in texts
    ):
        swallowing = pc.index(pc.match_substring(cells[-1].cast(pa.string()), "\n"), True).as_py()
        raise _open_quote(source, line_of(swallowing))
    filled = _filled_rows(cells)
    if not len(filled):
        raise InputError(f"{source} has a header but no rows. Export the readings again.")
    if len(filled) < len(cells):
        cells = cells.take(filled)  # decoded, since the empty rows' texts are still in the codes
        cells = pa.table(
            [c.cast(pa.string()) if c.type == CODED else c for c in cells], cells.column_names
        )
    preamble = "\n".join(above)
    return Table(
        source, header, header_line, cells, lambda row: line_of(int(filled[row])), preamble
    )


def _fit_trailing_separators(header: list[str], first_row: list[str]) -> list[str]:
    """Some exports end the header with a separator but not the rows, or the reverse."""
    shared = min(len(header), len(first_row))
    if not any(first_row) or any(header[shared:] + first_row[shared:]):
        return header
    return header[:shared] + first_row[shared:]


def _cells(body: memoryview, separator: str, quoted: bool, readings: list[bool]) -> pa.Table:
    """Tidy readings are parsed straight to numbers, which is faster. Otherwise all stays text."""

    def read(reading: pa.DataType) -> pa.Table:
        types = {
            str(column): reading if is_one else CODED for column, is_one in enumerate(readings)
        }
        return pyarrow.csv.read_csv(
            pa.BufferReader(body or b"\n"),
            pyarrow.csv.ReadOptions(
                column_names=list(types), block_size=2**24 if len(types) < 8 else 2**22
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=quoted,
                invalid_row_handler=lambda row: (
                    "error" if row.text.replace(separator, "").strip() else "skip"
                ),
            ),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=["", "Null"]),
        )

    if separator == ",":  # beside other separators, a point may group thousands
        with suppress(pa.ArrowInvalid):
            return read(pa.float64())
    return read(pa.string())


def _filled_rows(cells: pa.Table) -> Ints | range:
    if any(column.type == pa.float64() and not column.null_count for column in cells.columns):
        return range(len(cells))
    filled = np.zeros(len(cells), dtype=bool)
    for column in cells.columns:
        if filled.all():
            break
        if column.type == pa.float64():
            filled |= column.is_valid().to_numpy()
        else:
            filled |= pc.not_equal(pc.utf8_trim_whitespace(column.cast(pa.string())), "").to_numpy()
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
