"""Tables with one row per reading."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.meters.files import names
from stratfed.meters.files.clock import Change
from stratfed.meters.files.columns import groups, unit_of
from stratfed.meters.files.dates import looks_dated
from stratfed.meters.files.days import Part, is_wanted
from stratfed.meters.files.readings import in_kw, read_numbers
from stratfed.meters.files.series import stamped_at_end, whole_days
from stratfed.meters.files.stamps import read_stamps
from stratfed.meters.files.table import Table, in_threads, plain_name
from stratfed.scenario import InputError
from stratfed.scenario.schema import Data

LEAST_REGISTER = 100


@dataclass(frozen=True)
class Series:
    key: tuple[str, str, str | None, bool | None]
    """The home, the kind of channel, the unit, and whether stamps mark ends."""
    minutes: Ints
    values: Floats = field(repr=False)
    changes: list[Change] | None
    source: str


def read_series(table: Table, data: Data) -> Iterator[Series]:
    stamps = read_stamps(table, data, data.columns.time, ("data", "data.columns.time"))
    grouped = list(groups(table, data))
    for own_kind, column in _value_columns(table, data).items():
        name = table.header[column]
        if not is_wanted(own_kind, data):
            continue
        (values,) = read_numbers(table, [column], names.unit_in(name) or data.unit)
        whole = cache(values.to_numpy)
        for home, channel, stated, rows in grouped:
            kind = names.kind_in(channel) or own_kind
            unit = unit_of(table, stated or names.unit_in(name), data)
            if unit is None and names.says(name, "power|demand"):
                raise table.header_error(f"is {name!r} in kW or W? Set data.unit.")
            own = values[rows].to_numpy() if isinstance(rows, slice) else whole()[rows]
            if is_wanted(kind, data) and (kind == names.CONSUMPTION or not np.isnan(own).all()):
                key = home, kind, unit, stamps.at_end
                yield Series(
                    key, stamps.minutes.take(stamps.codes[rows]), own, stamps.changes, table.source
                )


def parts_of(series: list[Series], data: Data) -> Iterator[Part]:
    """Series from several files are joined first, since a file may end in the middle of a day."""
    joined: dict[tuple[str, str, str | None, bool | None], list[Series]] = {}
    for one in series:
        joined.setdefault(one.key, []).append(one)
    minutes_of = {key: _joined([s.minutes for s in own]) for key, own in joined.items()}
    silent = [minutes for key, minutes in minutes_of.items() if key[3] is None and np.ptp(minutes)]
    inferred = bool(silent) and stamped_at_end(silent, series[0].source, "data")

    def parts(key: tuple[str, str, str | None, bool | None]) -> Iterator[Part]:
        (home, kind, unit, at_end), own, source = key, joined[key], joined[key][0].source
        minutes, values = minutes_of.pop(key), _joined([s.values for s in own])
        if not np.ptp(minutes):  # a lone reading
            date = minutes[:1].astype("M8[m]").astype("M8[D]")
            yield Part(home, kind, date, np.full((1, 1), np.nan), "")
            return
        _refuse_register(minutes, values, source)
        at_end = inferred if at_end is None else at_end
        shown = [change for s in own for change in s.changes or []]
        changes = data.timezone if own[0].changes is None else shown
        for grid in whole_days(minutes, values, source, at_end, changes):
            load_kw, said = in_kw(grid.values, unit, source)
            layout = f"one row per reading, stamped at its {'end' if at_end else 'start'}; {said}"
            yield Part(home, kind, grid.dates, load_kw, layout, grid.incomplete, grid.conflicting)

    return chain.from_iterable(in_threads(lambda key: list(parts(key)), joined))


def _joined(arrays: list[np.ndarray]) -> np.ndarray:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _refuse_register(minutes: Ints, values: Floats, source: str) -> None:
    if values[0] > LEAST_REGISTER and len(values) > 24:
        rises = np.diff(values[np.argsort(minutes)])
        if not (rises < 0).any() and 0 < 100 * np.nanmax(rises, initial=0) < np.nanmin(values):
            raise InputError(f"{source}: its readings only rise, like a total. Export intervals.")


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
    main = [named] if named is not None else found.get(names.CONSUMPTION) or others
    found |= {names.CONSUMPTION: main}
    for kind, columns in found.items():
        if len(columns) != 1 and is_wanted(kind, data):
            raise table.header_error(
                f"which column holds the {kind}? Name it in data.columns.value."
            )
    return {k: c[0] for k, c in found.items() if c and (k == names.CONSUMPTION or c != main)}
