"""The game that a table over noise holds: its equilibria, and what they cost."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import ndimage

from stratfed.arrays import Flags, Floats, Ints
from stratfed.studies.sweep import finite
from stratfed.studies.sweep.grid import VARIANCE, homes_of
from stratfed.studies.sweep.table import Tabulator

MAX_GAMES = 50
MAX_REGIONS = 100
REGIONS_WITH_INTERVALS = 3
RIVALS = 40
"""How many of a home's cheapest deviations its bootstrap interval looks at."""
MAX_MIXED_PROFILES = 4_000_000


class SweptGame:
    """The noise axes at one setting of the other axes. Arrays have one dimension per noise axis."""

    def __init__(self, tabulator: Tabulator, table: pa.Table, fixed: dict[int, int]) -> None:
        self.tabulator, self.table, self.grid = tabulator, table, tabulator.grid
        axes, shape = self.grid.axes, self.grid.shape
        self.setting = {axes[n].name: axes[n].column[place].item() for n, place in fixed.items()}
        self._cut = tuple(fixed.get(n, slice(None)) for n in range(len(axes)))
        first = np.ravel_multi_index([fixed.get(n, 0) for n in range(len(axes))], shape)
        self.game = tabulator.game_of(int(first) // self.grid.per_cell)
        self.axes = [axis for axis in axes if axis.is_noise]
        owners = [tuple(homes_of(axis, self.game.ids)) for axis in self.axes]
        self.is_game = all(len(owner) == 1 for owner in owners)
        self.players = sorted({owner[0] for owner in owners})
        self.axes_of = [[n for n, o in enumerate(owners) if o[0] == p] for p in self.players]
        self.shape = tuple(len(axis.column) for axis in self.axes)
        self._columns: dict[str, np.ndarray] = {}

    def column(self, name: str) -> np.ndarray:
        if name not in self._columns:
            values = self.table[name].to_numpy().reshape(self.grid.shape)
            self._columns[name] = np.ascontiguousarray(values[self._cut])
        return self._columns[name]

    def by_player(self, values: np.ndarray) -> np.ndarray:
        """With one dimension per player."""
        sizes = [int(np.prod([self.shape[n] for n in own])) for own in self.axes_of]
        return values.transpose([n for own in self.axes_of for n in own]).reshape(sizes)

    @cached_property
    def player_ids(self) -> list[str]:
        return [self.game.ids[player] for player in self.players]

    @cached_property
    def costs(self) -> list[Floats]:
        return [self.by_player(self.column(f"cost_{home}")) for home in self.player_ids]

    @cached_property
    def tolerance(self) -> Floats:
        given = self.grid.tolerance
        return (
            self.game.tolerance[self.players]
            if given is None
            else np.full(len(self.players), given)
        )

    @cached_property
    def stable(self) -> Flags:
        order = [n for own in self.axes_of for n in own]
        stable = finite.pure_equilibria(self.costs, self.tolerance)
        return stable.reshape([self.shape[n] for n in order]).transpose(np.argsort(order))

    @cached_property
    def regions(self) -> list[Ints]:
        """Flat indices of each patch of touching equilibria; cheapest first, within and between."""
        touching = ndimage.generate_binary_structure(len(self.shape), 2)
        found = np.flatnonzero(self.stable)
        found = found[np.argsort(self.column("mean_cost").flat[found], kind="stable")]
        labels = ndimage.label(self.stable, touching)[0].flat[found]
        order = np.argsort(labels, kind="stable")
        patches = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(found) else []
        return [found[patch] for patch in sorted(patches, key=lambda patch: patch[0])]

    def point(self, index: int) -> dict[str, Any]:
        row = int(self.column("profile").flat[index])
        values = {name: self.grid.columns_of(np.array([row]))[name].item() for name in self.names}
        results = {
            n: self.table[n][row].as_py() for n in self.table.column_names if n not in values
        }
        return values | results

    @cached_property
    def names(self) -> list[str]:
        return ["profile", *(axis.name for axis in self.axes)]

    @cached_property
    def summary(self) -> dict[str, Any]:
        mean_cost = self.column("mean_cost")
        least, settled = mean_cost.min(), mean_cost[self.stable]
        defined = least > 0 and len(settled)
        fronts = {
            "pareto_front": [self.column(f"cost_{home}") for home in self.player_ids],
            "cost_and_peak_front": [mean_cost, self.column("realised_peak_kw")],
        }
        return {
            "setting": self.setting,
            "players": self.player_ids,
            "tolerance": self.tolerance.tolist(),
            "truthful": self.game.truthful.as_json(self.game.ids),
            "pure_equilibria": len(settled),
            "region_count": len(self.regions),
            "regions": [
                self._region(region, number < REGIONS_WITH_INTERVALS)
                for number, region in enumerate(self.regions[:MAX_REGIONS])
            ],
            "mixed": self._mixed() if len(self.players) == 2 and not len(settled) else None,
            "social_optimum": self.point(int(mean_cost.argmin())),
            "price_of_anarchy": float(settled.max() / least) if defined else None,
            "price_of_stability": float(settled.min() / least) if defined else None,
        } | {
            name: self.column("profile").flat[finite.pareto_front(costs)].tolist()
            for name, costs in fronts.items()
        }

    def _region(self, members: Ints, with_intervals: bool) -> dict[str, Any]:
        spans, on_edge = {}, False
        for axis, places in zip(self.axes, np.unravel_index(members, self.shape), strict=True):
            low, high = axis.column[places].min(), axis.column[places].max()
            spans[axis.name] = [low.item(), high.item()]
            at_bottom = low == axis.column.min() and not (axis.spec.key == VARIANCE and low == 0)
            on_edge |= len(axis.column) > 1 and bool(at_bottom or high == axis.column.max())
        for name in "mean_cost", "realised_peak_kw":
            values = self.column(name).flat[members]
            spans[name] = [float(values.min()), float(values.max())]
        regrets = list(self._regrets(int(members[0]), with_intervals))
        return {
            "profiles": len(members),
            "spans": spans,
            "on_edge": on_edge,
            "cheapest": self.point(int(members[0])),
            "regret": [regret for regret, _ in regrets],
            "regret_interval": [interval for _, interval in regrets] if with_intervals else None,
        }

    def _regrets(self, index: int, with_intervals: bool) -> Iterator[tuple[float, list[float]]]:
        place, rows = np.unravel_index(index, self.shape), self.column("profile")
        for home, name, own in zip(self.players, self.player_ids, self.axes_of, strict=True):
            line = tuple(slice(None) if n in own else p for n, p in enumerate(place))
            costs, interval = self.column(f"cost_{name}"), []
            if with_intervals:
                rivals = rows[line].ravel()[np.argsort(costs[line], axis=None, kind="stable")]
                daily = self._daily_costs(np.append(rows[place], rivals[:RIVALS]), home)
                interval = finite.regret_interval(daily[0], daily[1:], self.game.scenario.seed)
            yield float(costs[place] - costs[line].min()), interval

    def _daily_costs(self, rows: Ints, home: int) -> Floats:
        daily = np.empty((len(rows), self.game.calendar.present[home].sum()))
        cells = rows // self.grid.per_cell
        for cell in np.unique(cells):
            game = self.game
            if any(axis.spec.key for axis in self.axes):
                game = self.tabulator.game_of(int(cell))
            profiles = self.grid.noise_of(game, rows[cells == cell])
            costs = np.array([game.detail(profile).daily_cost[home] for profile in profiles])
            daily[cells == cell] = costs[:, game.calendar.present[home]]
        return daily

    def _mixed(self) -> dict[str, Any] | None:
        small = self.costs[0].size <= MAX_MIXED_PROFILES
        if not small or (mixed := finite.mixed_equilibrium(self.costs)) is None:
            return None
        strategies = [
            [
                {"probability": float(weights[n])} | self.strategy(player, n)
                for n in np.flatnonzero(weights)
            ]
            for player, weights in enumerate(mixed)
        ]
        return {
            "strategies": strategies,
            "cost": [float(mixed[0] @ cost @ mixed[1]) for cost in self.costs],
            "regret": finite.mixed_regret(self.costs, *mixed),
        }

    def strategy(self, player: int, number: int | np.integer) -> dict[str, Any]:
        own = [self.axes[n] for n in self.axes_of[player]]
        places = np.unravel_index(number, [len(axis.column) for axis in own])
        return {axis.name: axis.column[p].item() for axis, p in zip(own, places, strict=True)}


def swept_games(tabulator: Tabulator, table: pa.Table) -> list[SweptGame]:
    """One for each of the first MAX_GAMES settings of the axes that are not noise."""
    grid = tabulator.grid
    others = [n for n, axis in enumerate(grid.axes) if not axis.is_noise]
    settings = [] if grid.solves else list(np.ndindex(*(grid.shape[n] for n in others)))
    return [
        SweptGame(tabulator, table, dict(zip(others, setting, strict=True)))
        for setting in settings[:MAX_GAMES]
    ]
