"""A header and the cells below it, whichever kind of file they came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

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
    """Columns by position, with no empty row. All are text, but readings may all be numbers."""
    line_of: Callable[[int], int] = field(repr=False)
    """A row's line in the file. It may be slow, as only errors need it."""

    def find_column(self, names: Sequence[str]) -> int | None:
        """The column with the earliest of these names that the header has."""
        header = [plain_name(name) for name in self.header]
        for name in names:
            if header.count(name) > 1:
                raise self.header_error(f"two columns are named {name!r}. Rename or remove one.")
            if name in header:
                return header.index(name)
        return None

    def distinct(self, column: int) -> tuple[list[str], Ints]:
        """The unpadded texts in order of appearance, and each row's index into them."""
        encoded = pc.utf8_trim_whitespace(self.cells[column]).combine_chunks().dictionary_encode()
        return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()

    def header_error(self, problem: str) -> InputError:
        return InputError(f"{self.source}, line {self.header_line}: {problem}")

    def cell_error(self, row: int | np.integer, column: int, problem: str) -> InputError:
        """`problem` must not quote the cell: in a shifted row, any cell may be a reading."""
        place = f"line {self.line_of(int(row))}, column {self.header[column]!r}"
        return InputError(f"{self.source}, {place}: {problem}")


def plain_name(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())
