"""Every home that a path or a data frame holds."""

from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from stratfed.meters.files import day_rows, nem12, nem12_channels, reading_rows
from stratfed.meters.files.columns import check_homes, id_column
from stratfed.meters.files.days import KEY_OF_KIND, Part, complete_days, is_wanted
from stratfed.meters.files.delimited import NO_HEADER, decoded
from stratfed.meters.files.formats import FRAME_NAME, SUFFIXES, WORKBOOKS, frame_table, tables_in
from stratfed.meters.files.sources import File, files_in
from stratfed.meters.files.table import Table
from stratfed.meters.files.value_columns import names_its_readings
from stratfed.meters.meter import Meter
from stratfed.scenario import InputError
from stratfed.scenario.schema import Data


def read_meters(source: Path | Any, data: Data) -> list[Meter]:
    """The homes in the order found, each as (days, own intervals) kW. One may have no day."""
    collector = _Collector(data)
    if isinstance(source, Path):
        name = str(source)
        files = files_in(source)
        for file in files:
            collector.add_file(file, is_alone=len(files) == 1)
    else:
        name = FRAME_NAME
        collector.add_table(frame_table(source), is_alone=True)

    parts = [*collector.parts, *reading_rows.parts_of(collector.series, data)]
    parts = nem12_channels.settled(parts, data)
    if not parts:
        raise InputError(
            f"{name} holds no consumption readings. Give a meter export, or name its column in "
            "data.columns.value."
        )
    by_home: dict[str, list[Part]] = {}
    for part in parts:
        by_home.setdefault(part.home, []).append(part)
    check_homes(len(by_home), name)
    _check_wanted_channels(parts, data, name)

    skipped_files = tuple(Path(file).name for file in collector.skipped)
    return [
        replace(complete_days(home, own_parts, name), skipped_files=skipped_files)
        for home, own_parts in by_home.items()
    ]


class _Collector:
    """Gathers the readings of one file or table after another."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self.parts: list[Part] = []
        self.series: list[reading_rows.Series] = []
        self.skipped: list[str] = []
        self._file_of_home: dict[str, PurePath] = {}

    def add_file(self, file: File, is_alone: bool) -> None:
        """Take a file's readings. One that has none is skipped if it is among others."""
        if not is_alone and file.suffix not in SUFFIXES:
            self.skipped.append(file.name)
            return
        content = file.read()
        if nem12.is_nem12(content):
            self.parts.extend(nem12.read_nem12(decoded(content, file.name), file.name, self.data))
            return
        tables_taken = [self.add_table(table, is_alone) for table in tables_in(file, content)]
        if any(tables_taken):
            return
        if is_alone and file.suffix not in WORKBOOKS:
            if not decoded(content, file.name).strip():
                raise InputError(f"{file.name} is empty. Export the readings again.")
            raise InputError(f"{file.name}: {NO_HEADER}")
        self.skipped.append(file.name)

    def add_table(self, table: Table, is_alone: bool) -> bool:
        """Take a table's readings, and say whether it is a table of readings."""
        if day_rows.has_this_shape(table.header):
            self.parts.extend(day_rows.read_days(table, self.data))
        elif is_alone or names_its_readings(table, self.data):
            self.series.extend(reading_rows.read_series(table, self.data))
        else:
            return False
        if id_column(table, self.data) is None:
            self._check_name_is_free(table.file)
        return True

    def _check_name_is_free(self, file: PurePath) -> None:
        """A file without ids is one home, named after it, so two must not share a name."""
        first_file = self._file_of_home.setdefault(file.stem, file)
        if first_file != file:
            raise InputError(
                f"{first_file} and {file} have one name and no column of ids. Rename "
                "one if they are two homes; if they are one, add a `home` column."
            )


def _check_wanted_channels(parts: list[Part], data: Data, name: str) -> None:
    kinds_found = {part.kind for part in parts}
    for kind, key in KEY_OF_KIND.items():
        if is_wanted(kind, data) and kind not in kinds_found:
            raise InputError(f"data.{key} is set, but {name} has no {kind} channel. Omit it.")
