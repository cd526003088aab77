"""A header and the cells below it, whichever kind of file they came from."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stratfed.arrays import Ints
from stratfed.scenario import InputError


@dataclass(frozen=True)
class Table:
    source: str
    header: list[str]
    header_line: int
    cells: pa.Table = field(repr=False)
    """Columns by position, with no empty row. They are text, or typed by their file."""
    line_of: Callable[[int], int] = field(repr=False)
    """A row's line in the file. It may be slow, as only errors need it."""
    preamble: str = field(default="", repr=False)
    """The lines above the header."""

    @property
    def file(self) -> PurePath:
        return PurePath(self.source.partition(", sheet ")[0])

    def find_column(self, names: Sequence[str]) -> int | None:
        """The column with the earliest of these names that the header has."""
        header = [plain_name(name) for name in self.header]
        for name in names:
            if header.count(name) > 1:
                raise self.header_error(f"two columns are named {name!r}. Rename or remove one.")
            if name in header:
                return header.index(name)
        return None

    def column_for(self, named: str | None, key: str, usual: Sequence[str] = ()) -> int | None:
        """The column that a scenario key names or, without it, one of the usual names."""
        column = self.find_column(usual if named is None else [plain_name(named)])
        if named is not None and column is None:
            raise self.header_error(f"{key} is {named!r}, but no column has that name.")
        return column

    def distinct(self, column: int) -> tuple[list[str], Ints]:
        """The unpadded texts in order of appearance, and each row's index into them."""
        encoded = self.cells[column].dictionary_encode(null_encoding="encode").combine_chunks()
        texts = _texts(encoded.dictionary).dictionary_encode()
        codes = encoded.indices.to_numpy()
        merged = len(texts.dictionary) < len(texts)
        return texts.dictionary.to_pylist(), texts.indices.to_numpy()[codes] if merged else codes

    def distinct_or(self, column: int | None, default: str) -> tuple[list[str], Ints]:
        if column is None:
            return [default], np.broadcast_to(np.int32(0), len(self.cells))
        return self.distinct(column)

    def sample(self, column: int) -> list[str]:
        """The first rows, and some from further down."""
        cells, stride = self.cells[column], 1 + len(self.cells) // 23
        rows = [*range(min(len(cells), 8)), *range(0, len(cells), stride)]
        values = (cells[row].as_py() for row in rows)
        return ["" if value is None else str(value).strip() for value in values]

    def header_error(self, problem: str) -> InputError:
        line = f", line {self.header_line}" if self.header_line else ""
        return InputError(f"{self.source}{line}: {problem}")

    def cell_error(self, row: int | np.integer, column: int, problem: str) -> InputError:
        """`problem` must not quote the cell: in a shifted row, any cell may be a reading."""
        unit = "line" if self.header_line else "row"
        place = f"{unit} {self.line_of(int(row))}, column {self.header[column]!r}"
        return InputError(f"{self.source}, {place}: {problem}")


def in_threads(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """NumPy and Arrow release the GIL."""
    with ThreadPoolExecutor(min(pa.cpu_count(), 8)) as pool:
        return list(pool.map(function, items))


def _texts(cells: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(cells.cast(pa.string())).fill_null("")


def plain_name(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())
