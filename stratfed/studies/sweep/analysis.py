"""The game that a table over noise holds, and its equilibria."""

import math
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import ndimage

from stratfed.arrays import Flags, Floats, Ints
from stratfed.studies.sweep import finite
from stratfed.studies.sweep.grid import MAX_GAMES, homes_of
from stratfed.studies.sweep.summary import summarise
from stratfed.studies.sweep.table import Tabulator

TOUCHING_AXES = 2
"""Profiles touch if they are a step apart on at most this many axes, so diagonals count."""


class SweptGame:
    """The noise axes at one setting of the other axes. Arrays have one dimension per noise axis.

    An *index* is a flat position in such an array, and a *row* is a position in the whole table.

    Attributes:
        setting: The value of each axis that is not noise, by its name.
        game: The game at that setting.
        axes: The noise axes.
        shape: The number of values on each of them.
        is_game: Whether each belongs to one home. If not, equilibria have no meaning.
        players: The places among the game's homes of those that own an axis.
        axes_of: For each player, the places in `axes` of its own.
    """

    def __init__(self, tabulator: Tabulator, table: pa.Table, fixed: dict[int, int]) -> None:
        """`fixed` maps the number of each axis that is not noise to the place of its value."""
        self.tabulator = tabulator
        self.table = table
        self.grid = tabulator.grid

        self.setting = {}
        for number, place in fixed.items():
            axis = self.grid.axes[number]
            self.setting[axis.name] = axis.column[place].item()
        numbers = range(len(self.grid.axes))
        self._cut = tuple(fixed.get(number, slice(None)) for number in numbers)
        first_places = [fixed.get(number, 0) for number in numbers]
        first_row = int(np.ravel_multi_index(first_places, self.grid.shape))
        self.game = tabulator.game_of(first_row // self.grid.per_cell)

        self.axes = [axis for axis in self.grid.axes if axis.is_noise]
        self.shape = tuple(len(axis.column) for axis in self.axes)
        homes_by_axis = [homes_of(axis, self.game.ids) for axis in self.axes]
        self.is_game = all(len(homes) == 1 for homes in homes_by_axis)
        owners = [homes[0] for homes in homes_by_axis]
        self.players = sorted(set(owners))
        self.axes_of: list[list[int]] = []
        for home in self.players:
            self.axes_of.append([number for number, owner in enumerate(owners) if owner == home])
        self._columns: dict[str, np.ndarray] = {}

    def column(self, name: str) -> np.ndarray:
        """A column of the table at this setting, of shape `shape`. "profile" gives the rows."""
        if name not in self._columns:
            values = self.table[name].to_numpy().reshape(self.grid.shape)
            self._columns[name] = np.ascontiguousarray(values[self._cut])
        return self._columns[name]

    def by_player(self, values: np.ndarray) -> np.ndarray:
        """An array of shape `shape`, with each player's axes merged into one dimension."""
        strategy_counts = [math.prod(self.shape[number] for number in own) for own in self.axes_of]
        return values.transpose(self._player_order).reshape(strategy_counts)

    def _by_axis(self, values: np.ndarray) -> np.ndarray:
        """The inverse of `by_player`."""
        sizes = [self.shape[number] for number in self._player_order]
        return values.reshape(sizes).transpose(np.argsort(self._player_order))

    @property
    def _player_order(self) -> list[int]:
        """The first player's axes, then the second's, and so on."""
        return [number for own in self.axes_of for number in own]

    @cached_property
    def player_ids(self) -> list[str]:
        """The id of each player's home."""
        return [self.game.ids[player] for player in self.players]

    @cached_property
    def costs(self) -> list[Floats]:
        """Each player's cost per day, with one dimension per player."""
        return [self.by_player(self.column(f"cost_{home}")) for home in self.player_ids]

    @cached_property
    def tolerance(self) -> Floats:
        """(players,): the regret per day that each may have at an equilibrium."""
        if self.grid.tolerance is None:
            return self.game.tolerance[self.players]
        return np.full(len(self.players), self.grid.tolerance)

    @cached_property
    def stable(self) -> Flags:
        """Which profiles are pure equilibria, of shape `shape`."""
        return self._by_axis(finite.pure_equilibria(self.costs, self.tolerance))

    @cached_property
    def regions(self) -> list[Ints]:
        """Indices of each patch of touching equilibria; cheapest first, within and between."""
        equilibria = np.flatnonzero(self.stable)
        if not len(equilibria):
            return []
        costs = self.column("mean_cost").flat[equilibria]
        cheapest_first = equilibria[np.argsort(costs, kind="stable")]

        touching = ndimage.generate_binary_structure(len(self.shape), TOUCHING_AXES)
        region_map, _ = ndimage.label(self.stable, touching)
        region_of_rank = region_map.flat[cheapest_first]

        # A stable sort gathers each region's ranks by cost, and keeps them ascending.
        ranks = np.argsort(region_of_rank, kind="stable")
        region_starts = np.flatnonzero(np.diff(region_of_rank[ranks])) + 1
        ranks_by_region = np.split(ranks, region_starts)
        ranks_by_region.sort(key=lambda own_ranks: own_ranks[0])
        return [cheapest_first[own_ranks] for own_ranks in ranks_by_region]

    @cached_property
    def names(self) -> list[str]:
        """The columns that say which profile a row is."""
        return ["profile", *(axis.name for axis in self.axes)]

    def point(self, index: int) -> dict[str, Any]:
        """One profile's row of the table, as JSON: `names` first, then the other columns."""
        row = int(self.column("profile").flat[index])
        played = self.grid.columns_of(np.array([row]))
        point = {name: played[name].item() for name in self.names}
        for name in self.table.column_names:
            if name not in point:
                point[name] = self.table[name][row].as_py()
        return point

    def strategy(self, player: int, number: int | np.integer) -> dict[str, Any]:
        """The value on each of a player's axes, for a place along its dimension of `costs`."""
        own_axes = [self.axes[own] for own in self.axes_of[player]]
        places = np.unravel_index(number, [len(axis.column) for axis in own_axes])
        return {
            axis.name: axis.column[place].item()
            for axis, place in zip(own_axes, places, strict=True)
        }

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The equilibria and what they cost, as result.json holds them."""
        return summarise(self)


def swept_games(tabulator: Tabulator, table: pa.Table) -> list[SweptGame]:
    """One for each of the first MAX_GAMES settings of the axes that are not noise."""
    grid = tabulator.grid
    if grid.solves:
        return []
    other_axes = [number for number, axis in enumerate(grid.axes) if not axis.is_noise]
    sizes = [grid.shape[number] for number in other_axes]
    settings = list(np.ndindex(*sizes))
    games = []
    for places in settings[:MAX_GAMES]:
        fixed = dict(zip(other_axes, places, strict=True))
        games.append(SweptGame(tabulator, table, fixed))
    return games
