"""A sweep's table: its rows in chunks, which any process can compute from the same inputs."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from stratfed.arrays import Floats
from stratfed.game.equilibrium import find_equilibria
from stratfed.game.game import Game
from stratfed.game.outcome import Outcome
from stratfed.meters import Meter
from stratfed.meters.meter import data_digest
from stratfed.meters.source import MeterSource
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.stages import shipped, stage_files
from stratfed.studies.sweep.grid import Grid

FORMAT = 1
MAX_VALUES = 500_000_000
"""The table is analysed in memory, at 8 bytes a value."""
OTHER_COLUMNS = 4
"""Beside the homes' and the axes': the profile's number, the mean cost and the two peaks."""
MAX_CHUNK_ROWS = 2**17
NOISE_BYTES = 2**24
"""A chunk's profiles are built this much at a time."""

# Rough counts of multiply-adds, to size chunks and to tell whether Ray is worth starting.
WORK_PER_CHUNK = 3 * 10**10
"""About a second."""
WORK_PER_FIT = 3 * 10**8
PROFILES_PER_SEARCH = 5_000
PROFILES_PER_FAMILY_SEARCH = 30


@dataclass(frozen=True)
class Chunk:
    """Rows `start` up to `stop` of the table, all in one cell of the grid."""

    cell: int
    start: int
    stop: int


class Tabulator:
    """Reads the data and checks every cell, once. It holds all that a worker needs."""

    def __init__(self, scenario: Scenario, source: MeterSource | None = None) -> None:
        self.scenario = scenario
        self.grid = Grid(scenario)
        self.source = source or MeterSource()
        self.ids: list[str] = []
        """Of the homes in any cell."""
        self.chunks: list[Chunk] = []
        self.work = 0
        self._meters: dict[int, list[Meter]] = {}
        self._fitted: dict[int, Floats] = {}
        self._stage_files: dict[str, bytes] = {}

        digest = hashlib.sha256(scenario.model_dump_json(exclude_defaults=True).encode())
        for cell in range(self.grid.cells):
            game = self.game_of(cell)
            self._add_cell(cell, game)
            for home in game.homes:
                digest.update(home.price.tobytes())
                if home.driver:
                    for array in home.driver.plug_in, home.driver.plug_out, home.driver.kwh:
                        digest.update(array.tobytes())
        digest.update(data_digest(self.all_meters).encode() + b"".join(self._stage_files.values()))
        self.fingerprint = digest.hexdigest()
        """Tells this sweep's inputs from any other's."""

    @property
    def all_meters(self) -> list[Meter]:
        """The meters of every cell. Those that cells share come once."""
        return [meter for meters in self._meters.values() for meter in meters]

    def game_of(self, cell: int, threads: int | None = None) -> Game:
        """The game that a cell's rows play."""
        ids = [meter.id for meter in self.source.meters_for(self.grid.scenario_of(cell))]
        game = Game(self.grid.scenario_of(cell, ids), self.source, threads)
        for home, representatives in zip(game.homes, self._fitted.get(cell, []), strict=False):
            home.representatives = representatives
        return game

    def table(self) -> pa.Table:
        """The whole table, computed in this process."""
        return pa.concat_tables(self.rows(chunk) for chunk in self.chunks)

    def parquet(self, chunk: Chunk, threads: int | None) -> bytes:
        """A task for Ray: a chunk's rows as a Parquet file."""
        sink = pa.BufferOutputStream()
        with shipped(self._stage_files):
            parquet.write_table(self.rows(chunk, threads), sink, use_dictionary=False)
        return bytes(sink.getvalue())

    def rows(self, chunk: Chunk, threads: int | None = None) -> pa.Table:
        """A chunk's rows."""
        game = self.game_of(chunk.cell, threads)
        rows = np.arange(chunk.start, chunk.stop)
        parts = np.array_split(rows, 1 + len(rows) * game.scenario_noise.nbytes // NOISE_BYTES)
        outcome = Outcome.joined([game.play(self.grid.noise_of(game, part)) for part in parts])
        columns = self.grid.columns_of(rows) | self._columns(game, outcome)
        if self.grid.solves:
            solution = find_equilibria(game, first_only=True)
            solved = self._columns(game, game.play(solution.shown.lies[None]))
            columns |= {f"solved_{name}": values for name, values in solved.items()}
            columns["converged"] = np.array([bool(solution.equilibria)])
        metadata = {"stratfed.format": str(FORMAT), "stratfed.fingerprint": self.fingerprint}
        return pa.table(columns, metadata=metadata)

    def _add_cell(self, cell: int, game: Game) -> None:
        grid = self.grid
        first = cell * grid.per_cell
        grid.noise_of(game, np.array([first]))  # refuses an axis that does not fit this game
        meters = self.source.meters_for(game.scenario)
        self._meters[id(meters)] = meters
        self._stage_files |= stage_files(game.scenario)
        self.ids = list(dict.fromkeys(self.ids + game.ids))
        if grid.profiles * (len(self.ids) + len(grid.axes) + OTHER_COLUMNS) > MAX_VALUES:
            raise InputError(
                f"sweep.axes make {grid.profiles:,} profiles of {len(self.ids):,} homes; a table "
                f"may hold {MAX_VALUES:,} values. Use fewer of either."
            )

        size = int(np.clip(WORK_PER_CHUNK // game.rules.work, 1, MAX_CHUNK_ROWS))
        starts = range(first, first + grid.per_cell, size)
        self.chunks += [Chunk(cell, start, min(start + size, starts.stop)) for start in starts]
        if (
            len(starts) > 1 and not game.scenario.cars
        ):  # or each chunk would fit the homes' models again
            self._fitted[cell] = game.representatives
        profiles = grid.per_cell
        if grid.solves:
            per_search = PROFILES_PER_FAMILY_SEARCH if game.scenario.cars else PROFILES_PER_SEARCH
            profiles += len(game.ids) * per_search
        self.work += profiles * game.rules.work + len(game.ids) * WORK_PER_FIT

    def _columns(self, game: Game, outcome: Outcome) -> dict[str, Any]:
        costs = dict(zip(game.ids, outcome.cost.T, strict=True))
        absent = pa.nulls(len(outcome.cost), pa.float64())
        return {f"cost_{home}": costs.get(home, absent) for home in self.ids} | {
            "mean_cost": game.per_car(outcome.cost),
            "believed_peak_kw": outcome.believed_peak_kw,
            "realised_peak_kw": outcome.realised_peak_kw,
        }
