"""Tables with one row per reading."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.meters.files import names
from stratfed.meters.files.clock import Change
from stratfed.meters.files.columns import groups, register_of, unit_of
from stratfed.meters.files.dates import looks_dated
from stratfed.meters.files.days import Part, is_wanted
from stratfed.meters.files.readings import in_kw, read_numbers
from stratfed.meters.files.series import stamped_at_end, whole_days
from stratfed.meters.files.stamps import known_changes, read_stamps
from stratfed.meters.files.table import Table, in_threads, plain_name
from stratfed.scenario.schema import Data

Key = tuple[str, str, str, str | None, bool | None]
"""The home, the kind of channel, its register, the unit, and whether stamps mark ends."""


@dataclass(frozen=True)
class Series:
    key: Key
    minutes: Ints
    values: Floats = field(repr=False)
    changes: list[Change] | None
    source: str


def names_its_readings(table: Table, data: Data) -> bool:
    """Among several files, one that does not may as well hold prices or the weather."""
    chosen = plain_name(data.columns.value or "?")
    return any(names.is_value(name) or plain_name(name) == chosen for name in table.header)


def read_series(table: Table, data: Data) -> Iterator[Series]:
    stamps = read_stamps(table, data, data.columns.time, ("data", "data.columns.time"))
    grouped = list(groups(table, data))
    for own_kind, column in _value_columns(table, data).items():
        name = table.header[column]
        if not is_wanted(own_kind, data):
            continue
        units = [names.unit_in(name) or data.unit, *(stated for _, _, stated, _ in grouped)]
        (values,) = read_numbers(
            table, [column], min(units, key=lambda unit: unit not in ("W", "Wh"))
        )
        whole = cache(values.to_numpy)
        for home, channel, stated, rows in grouped:
            kind = names.kind_in(channel) or own_kind
            unit = unit_of(table, stated or names.unit_in(name), data)
            if unit is None and names.says(name, "power|demand"):
                raise table.header_error(f"is {name!r} in kW or W? Set data.unit.")
            own = values[rows].to_numpy() if isinstance(rows, slice) else whole()[rows]
            if is_wanted(kind, data) and (kind == names.CONSUMPTION or not np.isnan(own).all()):
                key = home, kind, register_of(channel), unit, stamps.at_end
                yield Series(
                    key, stamps.minutes.take(stamps.codes[rows]), own, stamps.changes, table.source
                )


def parts_of(series: list[Series], data: Data) -> Iterator[Part]:
    """Series from several files are joined first, since a file may end in the middle of a day."""
    joined: dict[Key, list[Series]] = {}
    for one in series:
        joined.setdefault(one.key, []).append(one)
    minutes_of = {key: _joined([s.minutes for s in own]) for key, own in joined.items()}
    silent = [minutes for key, minutes in minutes_of.items() if key[4] is None and np.ptp(minutes)]
    inferred = bool(silent) and stamped_at_end(silent, series[0].source, "data")

    def parts(key: Key) -> Iterator[Part]:
        (home, kind, register, unit, at_end), own, source = key, joined[key], joined[key][0].source
        minutes, values = minutes_of.pop(key), _joined([s.values for s in own])
        if not np.ptp(minutes):  # a lone reading
            date = minutes[:1].astype("M8[m]").astype("M8[D]")
            yield Part(home, kind, date, np.full((1, 1), np.nan), "")
            return
        at_end = inferred if at_end is None else at_end
        changes = known_changes([one.changes for one in own], data.timezone)
        for grid in whole_days(minutes, values, source, at_end, changes):
            load_kw, said = in_kw(grid.values, unit, source)
            layout = f"one row per reading, stamped at its {'end' if at_end else 'start'}; {said}"
            yield Part(
                home, kind, grid.dates, load_kw, layout, grid.incomplete, grid.conflicting, register
            )

    return chain.from_iterable(in_threads(lambda key: list(parts(key)), joined))


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _value_columns(table: Table, data: Data) -> dict[str, int]:
    """By kind of channel."""
    named = table.column_for(data.columns.value, "data.columns.value")
    found: dict[str, list[int]] = {}
    for column, name in enumerate(table.header):
        if names.is_value(name) and plain_name(name) not in names.CHANNEL:
            kind = names.kind_in(name) or ("net" if names.says(name, "net") else names.CONSUMPTION)
            found.setdefault(kind, []).append(column)
    known = {*names.HOME, *names.CHANNEL, *names.UNIT, plain_name(data.columns.home or "")}
    others = [
        column
        for column, name in enumerate(table.header)
        if plain_name(name) not in known and not names.says(name, "cost|price|rate|time")
        if not looks_dated(table.sample(column)[0]) and not any(column in c for c in found.values())
    ]
    if not found.get(names.CONSUMPTION) and "net" in found:
        found = {names.CONSUMPTION: found["net"]}  # solar is already taken off
    main = [named] if named is not None else found.get(names.CONSUMPTION, [])
    if main or not found:
        found |= {names.CONSUMPTION: main or others}
    for kind, columns in found.items():
        if len(columns) != 1 and is_wanted(kind, data):
            raise table.header_error(
                f"which column holds the {kind}? Name it in data.columns.value."
            )
    return {k: c[0] for k, c in found.items() if c and (k == names.CONSUMPTION or c != main)}
