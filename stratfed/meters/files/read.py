"""Every home that a path or a data frame holds."""

from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from stratfed.meters.files import day_rows, nem12, reading_rows
from stratfed.meters.files.columns import check_homes, id_column
from stratfed.meters.files.days import Part, complete_days
from stratfed.meters.files.delimited import NO_HEADER, decoded
from stratfed.meters.files.names import CONTROLLED, SOLAR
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

    named_after: dict[str, PurePath] = {}

    def take(table: Table, alone: bool = True) -> bool:
        if day_rows.has_this_shape(table.header):
            parts.extend(day_rows.read_days(table, data))
        elif alone or reading_rows.names_its_readings(table, data):
            series.extend(reading_rows.read_series(table, data))
        else:
            return False
        file = table.file
        if id_column(table, data) is None and named_after.setdefault(file.stem, file) != file:
            raise InputError(
                f"{named_after[file.stem]} and {file} have one name and no column of ids. Rename "
                "one if they are two homes; if they are one, add a `home` column."
            )
        return True

    name = source if isinstance(source, Path) else "the data frame"
    if not isinstance(source, Path):
        take(frame_table(source))
    files = files_in(source) if isinstance(source, Path) else []
    for file in files:
        if len(files) > 1 and file.suffix not in TEXT + WORKBOOKS + PARQUET:
            skipped.append(file.name)
        elif nem12.is_nem12(content := file.read()):
            parts.extend(nem12.read_nem12(decoded(content, file.name), file.name, data))
        elif not sum(take(table, len(files) == 1) for table in tables_in(file, content)):
            if len(files) == 1 and file.suffix not in WORKBOOKS:
                if not decoded(content, file.name).strip():
                    raise InputError(f"{file.name} is empty. Export the readings again.")
                raise InputError(f"{file.name}: {NO_HEADER}")
            skipped.append(file.name)
    by_home: dict[str, list[Part]] = {}
    for part in *parts, *reading_rows.parts_of(series, data):
        by_home.setdefault(part.home, []).append(part)
    if not by_home:
        raise InputError(
            f"{name} holds no consumption readings. Give a meter export, or name its column in "
            "data.columns.value."
        )
    check_homes(len(by_home), name)
    kinds = {part.kind for own in by_home.values() for part in own}
    for key, kind in ("controlled_load", CONTROLLED), ("net_of_solar", SOLAR):
        if getattr(data, key) and kind not in kinds:
            raise InputError(f"data.{key} is set, but {name} has no {kind} channel. Omit it.")
    names = tuple(Path(file).name for file in skipped)
    return [replace(complete_days(*own, name), skipped_files=names) for own in by_home.items()]
