"""Every home that a path or a data frame holds."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from stratfed.meters.files import day_rows, nem12, reading_rows
from stratfed.meters.files.columns import check_homes
from stratfed.meters.files.days import Part, complete_days
from stratfed.meters.files.delimited import NO_HEADER, decoded
from stratfed.meters.files.sources import PARQUET, TEXT, WORKBOOKS, files_in, frame_table, tables_in
from stratfed.meters.files.table import Table
from stratfed.meters.meter import Meter
from stratfed.scenario import InputError
from stratfed.scenario.schema import Data


def read_meters(source: Path | Any, data: Data) -> list[Meter]:
    """In the order found, each at its own interval. A home may be left with no day."""
    parts: list[Part] = []
    series: list[reading_rows.Series] = []
    skipped: list[str] = []

    def take(table: Table) -> int:
        if day_rows.has_this_shape(table.header):
            parts.extend(day_rows.read_days(table, data))
        else:
            series.extend(reading_rows.read_series(table, data))
        return len(table.cells)

    name = source if isinstance(source, Path) else "the data frame"
    if not isinstance(source, Path):
        take(frame_table(source))
    files = files_in(source) if isinstance(source, Path) else []
    for file in files:
        if len(files) > 1 and file.suffix not in TEXT + WORKBOOKS + PARQUET:
            skipped.append(file.name)
        elif nem12.is_nem12(content := file.read()):
            parts.extend(nem12.read_nem12(decoded(content, file.name), file.name, data))
        elif not sum(map(take, tables_in(file, content))):
            if len(files) == 1 and file.suffix not in WORKBOOKS:
                if not decoded(content, file.name).strip():
                    raise InputError(f"{file.name} is empty. Export the readings again.")
                raise InputError(f"{file.name}: {NO_HEADER}")
            skipped.append(file.name)
    by_home: dict[str, list[Part]] = {}
    for part in *parts, *reading_rows.parts_of(series, data):
        by_home.setdefault(part.home, []).append(part)
    if not by_home:
        raise InputError(f"{name} holds no consumption readings. Give a meter export.")
    check_homes(len(by_home), name)
    names = tuple(Path(file).name for file in skipped)
    return [replace(complete_days(*own, name), skipped_files=names) for own in by_home.items()]
