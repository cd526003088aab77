"""Which columns hold the readings, in a table with one row per reading."""

from stratfed.meters.files import names
from stratfed.meters.files.dates import looks_dated
from stratfed.meters.files.days import is_wanted
from stratfed.meters.files.table import Table, plain_name
from stratfed.scenario.schema import Data

NET = "net"
"""Consumption with solar already taken off. It is used only if no column has plain consumption."""


def names_its_readings(table: Table, data: Data) -> bool:
    """Whether a column is named as readings. If none is, it may hold prices or the weather."""
    if data.columns.value and plain_name(data.columns.value) in map(plain_name, table.header):
        return True
    return any(names.is_value(name) for name in table.header)


def value_columns(table: Table, data: Data) -> dict[str, int]:
    """The column of each kind of channel that the scenario wants and the table has."""
    named = table.column_for(data.columns.value, "data.columns.value")
    candidates = _columns_by_kind(table)
    if names.CONSUMPTION not in candidates and NET in candidates:
        # Any solar column is dropped, so that it is not taken off twice.
        candidates = {names.CONSUMPTION: candidates[NET]}
    if named is not None:
        candidates[names.CONSUMPTION] = [named]
    if not candidates:
        candidates[names.CONSUMPTION] = _unexplained_columns(table, data)

    chosen = {}
    for kind, columns in candidates.items():
        if not is_wanted(kind, data):
            continue
        if len(columns) != 1:
            raise table.header_error(
                f"which column holds the {kind}? Name it in data.columns.value."
            )
        # The column that the scenario names is consumption, whatever its own name says.
        if kind == names.CONSUMPTION or columns[0] != named:
            chosen[kind] = columns[0]
    return chosen


def _columns_by_kind(table: Table) -> dict[str, list[int]]:
    """The columns that are named as readings."""
    by_kind: dict[str, list[int]] = {}
    for column, name in enumerate(table.header):
        if not names.is_value(name) or plain_name(name) in names.CHANNEL:
            continue
        kind = names.kind_in(name)
        if kind is None:
            kind = NET if names.says(name, "net") else names.CONSUMPTION
        by_kind.setdefault(kind, []).append(column)
    return by_kind


def _unexplained_columns(table: Table, data: Data) -> list[int]:
    """The columns that are not ids, channels, units, money or times."""
    known_names = {*names.HOME, *names.CHANNEL, *names.UNIT, plain_name(data.columns.home or "")}
    unexplained = []
    for column, name in enumerate(table.header):
        if plain_name(name) in known_names or names.says(name, "cost|price|rate|time"):
            continue
        if not looks_dated(table.sample(column)[0]):
            unexplained.append(column)
    return unexplained
