"""Opening files, folders, zips, workbooks and data frames, within the limits on size."""

import csv
import datetime
import io
import mmap
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa

from stratfed.meters.files.delimited import parse_table
from stratfed.meters.files.table import Table
from stratfed.scenario import InputError

MAX_BYTES = 2**31
MAX_WORKBOOK_BYTES = 2**29
MAX_CELLS = 250_000_000
MAPPED_BYTES = 2**24
MAX_FILES = 50_000
WORKBOOKS = ".xlsx", ".xlsm", ".xls", ".ods"
PARQUET = ".parquet", ".pq"
TEXT = ".csv", ".tsv", ".txt", ".dat", ".nem12", ""


@dataclass(frozen=True)
class File:
    name: str
    size: int
    read: Callable[[], bytes]

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()


def files_in(path: Path) -> list[File]:
    """The file itself, or those in a folder or zip, in natural order."""
    if not path.exists():
        raise InputError(f"{path}: no such file. Give the path of a file, a folder or a zip.")
    files: list[File] = []
    for found in path.rglob("*") if path.is_dir() else [path]:
        if found == path or (found.is_file() and not _is_hidden(found.relative_to(path))):
            plain = File(
                str(found), found.stat().st_size, partial(_read, found, partial(_mapped, found))
            )
            files += _members(found) if plain.suffix == ".zip" else [plain]
        if len(files) > MAX_FILES:
            raise InputError(f"{path} holds over {MAX_FILES:,} files, the limit. Give fewer.")
    _check_size(str(path), sum(file.size for file in files), MAX_BYTES)
    return sorted(files, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), f.name))


def tables_in(file: File, content: bytes) -> Iterator[Table]:
    if file.suffix in PARQUET:
        yield _parquet(file.name, content)
        return
    texts = _sheets(file.name, content) if file.suffix in WORKBOOKS else [(file.name, content)]
    yield from filter(None, (parse_table(text, source) for source, text in texts))


def frame_table(frame: Any) -> Table:
    if not hasattr(frame, "columns"):
        raise InputError("`data` must be a pandas DataFrame. Give a file's path in data.path.")
    is_plain = frame.index.name is None and frame.index.dtype.kind in "iu"
    frame = frame.reset_index(drop=is_plain or frame.index.name in frame.columns)
    columns = [column for _, column in frame.items()]
    arrays = [pa.array(c.astype("string") if c.dtype == object else c) for c in columns]
    return _typed("the data frame", pa.table(arrays, names=list(map(str, frame.columns))))


def _is_hidden(path: PurePath) -> bool:
    return any(part.startswith((".", "~$", "__MACOSX")) and part != ".." for part in path.parts)


def _read(name: object, read: Callable[[], Any]) -> Any:
    try:
        return read()
    except (OSError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{name} cannot be read: {error}. Export it again.") from None


def _mapped(path: Path) -> bytes | mmap.mmap:
    """Copying a large file would take a third as long as parsing it."""
    with path.open("rb") as file:
        if path.stat().st_size < MAPPED_BYTES:
            return file.read(MAPPED_BYTES)
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _members(path: Path) -> list[File]:
    """Read in memory, so no name in the archive ever becomes a path."""
    archive = _read(path, partial(zipfile.ZipFile, path))

    def content(member: zipfile.ZipInfo) -> bytes:
        with archive.open(member) as file:
            return bytes(file.read(member.file_size + 1))  # whatever it would unpack to

    return [
        File(f"{path}/{m.filename}", m.file_size, partial(_read, path, partial(content, m)))
        for m in archive.infolist()
        if not m.is_dir() and not _is_hidden(PurePath(m.filename))
    ]


def _check_size(name: str, size: int, most: int) -> None:
    if size > most:
        raise InputError(
            f"{name} holds {size >> 20:,} MiB unpacked; the limit is {most >> 20:,} MiB. "
            "Give fewer homes or years."
        )


def _parquet(name: str, content: bytes) -> Table:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        about = file.metadata
        groups = map(about.row_group, range(about.num_row_groups))
        _check_size(name, sum(group.total_byte_size for group in groups), MAX_BYTES)
        _check_size(name, 8 * about.num_rows * about.num_columns, 8 * MAX_CELLS)
        return _typed(name, file.read())
    except (pa.ArrowException, OSError):
        raise InputError(f"{name} is not a Parquet file. Export it again.") from None


def _typed(name: str, cells: pa.Table) -> Table:
    if not len(cells):
        raise InputError(f"{name} has no rows. Export the readings again.")
    flat = cells.select([n for n, f in enumerate(cells.schema) if not pa.types.is_nested(f.type)])
    # A categorical's order need not be the order of appearance.
    flat = flat.cast(
        pa.schema((f.name, getattr(f.type, "value_type", f.type)) for f in flat.schema)
    )
    return Table(name, flat.column_names, 0, flat, lambda row: row + 1)


def _sheets(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    """Each sheet as CSV, so that one parser finds every table."""
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(io.BytesIO(content)):
        members = _read(name, lambda: zipfile.ZipFile(io.BytesIO(content)).infolist())
        _check_size(name, sum(member.file_size for member in members), MAX_WORKBOOK_BYTES)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for title in book.sheet_names:
            rows, text = book.get_sheet_by_name(title).to_python(False), io.StringIO()
            csv.writer(text).writerows(map(_cell_text, row) for row in rows)
            yield f"{name}, sheet {title!r}", text.getvalue().encode()
    except CalamineError:
        raise InputError(f"{name} is not a workbook. Save it again, or as CSV.") from None


def _cell_text(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    if isinstance(cell, datetime.timedelta):
        return "{}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
    if isinstance(cell, datetime.date) and cell.year <= 1900:  # how Excel stores 24:00
        return "24:00"
    return cell.replace("\n", " ") if isinstance(cell, str) else cell
