"""A sweep's axes.

Axes that set a scenario key cut the grid into *cells*, each with a game of its own. Axes that move
a noise mean run inside a cell. Rows are numbered with the keys' axes slowest, otherwise as written.
"""

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.game.game import Game
from stratfed.home.search import heuristic_direction
from stratfed.scenario import InputError, Scenario, schema
from stratfed.scenario.loading import changed, keys_of, nearest_key
from stratfed.scenario.per_home import PER_HOME_KEYS, per_home
from stratfed.scenario.players import place_of

MAX_PROFILES = 50_000_000
MAX_CELLS = 10_000
VARIANCE = "noise.std_kw"


@dataclass(frozen=True)
class Axis:
    spec: schema.Axis
    name: str
    """Its column in the table."""
    values: Any
    column: np.ndarray
    """The values as the table holds them: numbers, or else text."""

    @property
    def is_noise(self) -> bool:
        return self.spec.key in (None, VARIANCE)

    @property
    def is_numeric(self) -> bool:
        return self.column.dtype.kind in "if"


class Grid:
    def __init__(self, scenario: Scenario) -> None:
        specs = sorted(scenario.sweep.axes, key=lambda spec: spec.key is None)
        if not specs:
            raise InputError("sweep.axes is empty. Add a [[sweep.axes]] table, as in paper-3.")
        self.shape = tuple(spec.count or len(spec.values or []) for spec in specs)
        self.keyed = sum(spec.key is not None for spec in specs)
        self.profiles, self.cells = math.prod(self.shape), math.prod(self.shape[: self.keyed])
        for size, most, what in (
            (self.profiles, MAX_PROFILES, "profiles"),
            (self.cells, MAX_CELLS, "combinations of scenario keys"),
        ):
            if size > most:
                raise InputError(
                    f"sweep.axes make {size:,} {what}; the limit is {most:,}. Use fewer values."
                )
        self.per_cell = self.profiles // self.cells
        self.scenario = scenario.model_copy(update={"sweep": schema.Sweep()})
        self.tolerance = scenario.sweep.tolerance
        self.axes: list[Axis] = []
        for spec in specs:
            self.axes.append(_axis(spec, [axis.name for axis in self.axes]))
        self.solves = not any(axis.is_noise for axis in self.axes)
        if not self.solves and any(spec.key == "noise.bound_kw" for spec in specs):
            raise InputError(
                "sweep.axes: noise.bound_kw limits searches only, and beside a noise axis there "
                "is no search. Sweep it with other scenario keys alone."
            )

    def scenario_of(self, cell: int, ids: list[str] | None = None) -> Scenario:
        """One home's values are set only once the homes' `ids` are known."""
        places = np.unravel_index(cell, self.shape[: self.keyed]) if self.keyed else ()
        chosen = [(a.spec, a.values[p]) for a, p in zip(self.axes, places, strict=False)]
        scenario = changed(self.scenario, {str(s.key): v for s, v in chosen if s.home is None})
        for spec, value in chosen:
            if spec.home is not None and ids:
                values = per_home(scenario, str(spec.key), len(ids))
                values[place_of(spec.home, ids, "sweep.axes")] = value
                scenario = changed(scenario, {str(spec.key): values})
        return scenario

    def noise_of(self, game: Game, rows: Ints) -> Floats:
        """The profiles of some rows of one cell."""
        noise = np.repeat(game.scenario_noise[None], len(rows), axis=0)
        places = np.unravel_index(rows, self.shape)
        for axis, place in list(zip(self.axes, places, strict=True))[self.keyed :]:
            for home in homes_of(axis, game.ids):
                direction = _direction(axis.spec, game.homes[home].training_kw)
                scale = axis.column[place].reshape(-1, *[1] * (noise.ndim - 2))
                noise[:, home] += scale * direction
        return noise

    def columns_of(self, rows: Ints) -> dict[str, np.ndarray]:
        places = zip(self.axes, np.unravel_index(rows, self.shape), strict=True)
        return {"profile": rows} | {axis.name: axis.column[place] for axis, place in places}


def homes_of(axis: Axis, ids: list[str]) -> list[int]:
    home = axis.spec.home
    return list(range(len(ids))) if home is None else [place_of(home, ids, "sweep.axes")]


def _axis(spec: schema.Axis, taken: list[str]) -> Axis:
    key = spec.key
    if key is not None and (key not in set(keys_of()) or key.startswith("sweep")):
        raise InputError(f"sweep.axes has the unknown key {key}. Did you mean {nearest_key(key)}?")
    if key and spec.home is not None and key not in PER_HOME_KEYS:
        raise InputError(f"sweep.axes: {key} is the same for all homes. Remove `home` from it.")
    values: Any = spec.values
    if spec.start is not None and spec.stop is not None and spec.count:
        values = np.linspace(spec.start, spec.stop, spec.count).round(12)
        column, values = values, values.tolist() if key else values
    elif all(type(value) in (int, float) and math.isfinite(value) for value in values):
        column = np.array(values, dtype=None if key else float)
    elif key:
        column = np.array([v if isinstance(v, str) else json.dumps(v, default=str) for v in values])
    else:
        raise InputError("sweep.axes: the values of a slot or a direction must be finite numbers.")
    name = key or ("scale_kw" if spec.slot is None else f"slot{spec.slot}_kw")
    name = name if spec.home is None else f"home{spec.home}.{name}"
    if name in taken and spec.direction is None:
        raise InputError(f"sweep.axes has {name} twice. Remove one.")
    return Axis(spec, f"{name}.{len(taken)}" if name in taken else name, values, column)


def _direction(spec: schema.Axis, days_kw: Floats) -> Floats:
    slots = days_kw.shape[1]
    if spec.direction == "heuristic":
        return heuristic_direction(days_kw.mean(axis=0))
    if spec.slot is not None and spec.slot < slots:
        return np.eye(1, slots, spec.slot)[0]
    if spec.direction is not None and len(spec.direction) == slots:
        return np.array(spec.direction)
    raise InputError(
        f"sweep.axes: with {slots} slots, a slot is at most {slots - 1} and a direction has "
        f"{slots} values."
    )
