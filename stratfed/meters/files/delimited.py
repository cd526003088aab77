"""From delimited text to a table. Arrow reads the rows; Python's slower reader locates errors."""

import codecs
import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from stratfed.arrays import Ints
from stratfed.meters.files import names
from stratfed.meters.files.day_rows import has_this_shape
from stratfed.meters.files.header import LINES_NEEDED, Header, NamesTest, find_header
from stratfed.meters.files.table import Table
from stratfed.scenario import InputError

HEAD_BYTES = 400_000
"""How much of a file is searched for its header: some 3 kB for each of LINES_NEEDED lines."""
CODED_TEXT = pa.dictionary(pa.int32(), pa.string())
"""Ids and dates repeat, so each distinct text is stored once."""

# How much text Arrow gives a thread at a time. Each block repeats the distinct ids and stamps,
# which are most of a narrow table, so its blocks are larger.
NARROW_BLOCK_BYTES = 2**24
WIDE_BLOCK_BYTES = 2**22
WIDE_COLUMNS = 8

NO_HEADER = (
    "no header found above dated rows. Give one row per reading (home,start,kWh) or per day "
    "(home,date,00:00,00:30,...), or NEM12."
)


@dataclass(frozen=True)
class TableKind:
    """How a kind of table is found and parsed. The defaults suit readings and prices."""

    knows_names: NamesTest | None = None
    """Tried first. Failing that, a header is told by the dates and numbers below it."""
    may_be_empty: bool = False
    """Whether a header with no rows is a table."""
    is_plain_text: bool = False
    """Leave every column as text. It is faster where few cells repeat."""


READINGS = TableKind()


class _Record(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class _Body:
    """The text below a header."""

    content: memoryview = field(repr=False)
    source: str
    header: Header
    has_quotes: bool

    def records(self) -> Iterator[_Record]:
        """Every row, even empty ones, with the line on which it starts."""
        text = io.StringIO(decoded(bytes(self.content), self.source), newline=None)
        reader = csv.reader(text, delimiter=self.header.separator)
        first_line = self.header.last_line + 1
        line = first_line
        try:
            for cells in reader:
                yield _Record(line, cells)
                line = first_line + reader.line_num
        except csv.Error:
            raise _open_quote(self.source, line) from None

    def line_of(self, row: int) -> int:
        """The line of one of Arrow's rows, which are those as wide as the header."""
        width = len(self.header.names)
        lines = (record.line for record in self.records() if len(record.cells) == width)
        return next(islice(lines, row, None))


def decoded(content: bytes, source: str) -> str:
    """The text of UTF-8 bytes, without any byte-order mark."""
    try:
        return codecs.decode(content, "utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{source} is not UTF-8 text. Save it as CSV in UTF-8.") from None


def parse_table(content: bytes, source: str, kind: TableKind = READINGS) -> Table | None:
    """The table under the first line that looks like a header, if there is one."""
    raw_lines = content[:HEAD_BYTES].splitlines(keepends=True)[:LINES_NEEDED]
    lines = [line.decode("utf-8-sig", "replace").rstrip("\r\n") for line in raw_lines]
    header = find_header(lines, kind.knows_names)
    if header is None and kind.knows_names:
        header = find_header(lines)
    if header is None:
        return None
    head = b"".join(raw_lines[: header.last_line])
    decoded(head, source)  # refuses a header that is not UTF-8
    body = _Body(
        content=memoryview(content)[len(head) :],
        source=source,
        header=header,
        has_quotes=b'"' in content[len(head) : HEAD_BYTES],
    )
    return _table(body, kind, preamble="\n".join(lines[: header.last_line - 1]))


def _table(body: _Body, kind: TableKind, preamble: str) -> Table:
    try:
        cells = _cells(body, kind)
    except pa.ArrowInvalid:
        # Arrow's own message quotes the row, readings and all.
        raise _misshapen(body) from None
    _check_last_quote_closed(cells, body)

    filled_rows = _filled_rows(cells)
    if not len(filled_rows) and not kind.may_be_empty:
        raise InputError(f"{body.source} has a header but no rows. Export the readings again.")
    if len(filled_rows) < len(cells):
        cells = _without_codes(cells.take(filled_rows))
    return Table(
        source=body.source,
        header=body.header.names,
        header_line=body.header.last_line,
        cells=cells,
        line_of=lambda row: body.line_of(int(filled_rows[row])),
        preamble=preamble,
    )


def _cells(body: _Body, kind: TableKind) -> pa.Table:
    """Tidy readings are parsed straight to numbers, which is faster. Otherwise all stays text."""
    if kind.is_plain_text:
        return _read_csv(body, reading_type=pa.string(), other_type=pa.string())
    if body.header.separator == ",":  # beside other separators, a point may group thousands
        with suppress(pa.ArrowInvalid):
            return _read_csv(body, reading_type=pa.float64())
    return _read_csv(body, reading_type=pa.string())


def _read_csv(
    body: _Body, reading_type: pa.DataType, other_type: pa.DataType = CODED_TEXT
) -> pa.Table:
    separator = body.header.separator
    # Columns are named by position, since a header's names may repeat.
    types = {
        str(column): reading_type if holds_readings else other_type
        for column, holds_readings in enumerate(_which_hold_readings(body.header.names))
    }
    block_bytes = NARROW_BLOCK_BYTES if len(types) < WIDE_COLUMNS else WIDE_BLOCK_BYTES

    def on_wrong_width(row: pyarrow.csv.InvalidRow) -> str:
        is_blank = not row.text.replace(separator, "").strip()
        return "skip" if is_blank else "error"

    return pyarrow.csv.read_csv(
        pa.BufferReader(body.content or b"\n"),  # Arrow refuses an empty buffer
        pyarrow.csv.ReadOptions(column_names=list(types), block_size=block_bytes),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=body.has_quotes,
            invalid_row_handler=on_wrong_width,
        ),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=["", "Null"]),
    )


def _which_hold_readings(header: list[str]) -> list[bool]:
    if has_this_shape(header):
        return [names.minute_of(name) is not None for name in header]
    return [names.is_value(name) for name in header]


def _check_last_quote_closed(cells: pa.Table, body: _Body) -> None:
    """Left open in the last column, a quote swallows the rows below and breaks no row's width."""
    last_column = cells.columns[-1]
    if last_column.type == pa.float64():
        return
    for chunk in last_column.chunks:
        texts = chunk.dictionary if chunk.type == CODED_TEXT else chunk
        if pc.any(pc.match_substring(texts, "\n")).as_py():
            has_newline = pc.match_substring(last_column.cast(pa.string()), "\n")
            row = pc.index(has_newline, True).as_py()
            raise _open_quote(body.source, body.line_of(row))


def _filled_rows(cells: pa.Table) -> Ints | range:
    """The rows that hold anything."""
    for column in cells.columns:
        if column.type == pa.float64() and column.null_count == 0:
            return range(len(cells))
    is_filled = np.zeros(len(cells), dtype=bool)
    for column in cells.columns:
        if is_filled.all():
            break
        if column.type == pa.float64():
            is_filled |= column.is_valid().to_numpy()
        else:
            texts = pc.utf8_trim_whitespace(column.cast(pa.string()))
            is_filled |= pc.not_equal(texts, "").to_numpy()
    return np.flatnonzero(is_filled)


def _without_codes(cells: pa.Table) -> pa.Table:
    """Coded columns as plain text, since their codes still list the texts of dropped rows."""
    columns = [
        column.cast(pa.string()) if column.type == CODED_TEXT else column
        for column in cells.columns
    ]
    return pa.table(columns, cells.column_names)


def _misshapen(body: _Body) -> InputError:
    """The error for text that Arrow could not split into rows."""
    width = len(body.header.names)
    for record in body.records():
        is_blank = not "".join(record.cells).strip()
        if len(record.cells) != width and not is_blank:
            return InputError(
                f"{body.source}, line {record.line}: the header has {width} cells, but this row "
                f"has {len(record.cells)}. Complete or remove the row; quote any cell that holds "
                "a separator."
            )
    return InputError(
        f"{body.source} cannot be split into rows. Check its quotes, or export it again."
    )


def _open_quote(source: str, line: int) -> InputError:
    return InputError(f"{source}, line {line}: a quote is not closed on its line. Close it.")
