"""A sweep's table: its rows in chunks, which any process can compute from the same inputs."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from stratfed.game.equilibrium import solve
from stratfed.game.game import Game
from stratfed.game.outcome import Outcome
from stratfed.home.home import build_homes
from stratfed.meters import Meter, load_meters
from stratfed.meters.meter import data_digest
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.plugins import plugin_files, shipped
from stratfed.studies.sweep.grid import Grid

FORMAT = 1
MAX_VALUES = 500_000_000
WORK_PER_CHUNK = 3 * 10**10
"""About a second."""
WORK_PER_FIT = 3 * 10**8
PROFILES_PER_SEARCH = 5_000
NOISE_BYTES = 2**24


@dataclass(frozen=True)
class Chunk:
    cell: int
    start: int
    stop: int


class Tabulator:
    """Reads the data and checks every cell, once. It holds all that a worker needs."""

    def __init__(self, scenario: Scenario) -> None:
        self.grid = grid = Grid(scenario)
        self.meters: dict[str, list[Meter]] = {}
        self.fitted: dict[int, np.ndarray] = {}
        self.chunks: list[Chunk] = []
        self.plugins: dict[str, bytes] = {}
        self.work = 0
        digest = hashlib.sha256(scenario.model_dump_json(exclude_defaults=True).encode())
        ids: dict[str, None] = {}
        for cell in range(grid.cells):
            game, first = self.game_of(cell), cell * grid.per_cell
            grid.noise_of(game, np.array([first]))
            self.plugins |= plugin_files(game.scenario)
            ids |= dict.fromkeys(game.ids)
            if grid.profiles * (len(ids) + len(grid.axes) + 4) > MAX_VALUES:
                raise InputError(
                    f"sweep.axes make {grid.profiles:,} profiles of {len(ids):,} homes; a table "
                    f"may hold {MAX_VALUES:,} values. Use fewer of either."
                )
            for home in game.homes:
                digest.update(home.price.tobytes())
            size = int(np.clip(WORK_PER_CHUNK // game.work, 1, 2**17))
            starts = range(first, first + grid.per_cell, size)
            self.chunks += [Chunk(cell, start, min(start + size, starts.stop)) for start in starts]
            if len(starts) > 1:
                self.fitted[cell] = game.representatives
            searches = len(game.ids) * PROFILES_PER_SEARCH * grid.solves
            self.work += (grid.per_cell + searches) * game.work + len(game.ids) * WORK_PER_FIT
        self.ids = list(ids)
        digest.update(data_digest(self.all_meters).encode() + b"".join(self.plugins.values()))
        self.fingerprint = digest.hexdigest()

    @property
    def all_meters(self) -> list[Meter]:
        return [meter for meters in self.meters.values() for meter in meters]

    def game_of(self, cell: int, threads: int | None = None) -> Game:
        scenario = self.grid.scenario_of(cell)
        source = f"{scenario.data!r} {scenario.data.path or scenario.seed}"
        if source not in self.meters:
            self.meters[source] = load_meters(scenario.data, scenario.seed)
        meters = self.meters[source]
        scenario = self.grid.scenario_of(cell, [meter.id for meter in meters])
        game = Game(scenario, build_homes(scenario, meters), threads)
        for home, rows in zip(game.homes, self.fitted.get(cell, []), strict=False):
            home.representatives = rows
        return game

    def table(self) -> pa.Table:
        """The whole table, in memory."""
        return pa.concat_tables(self.rows(chunk) for chunk in self.chunks)

    def parquet(self, chunk: Chunk, threads: int | None) -> bytes:
        sink = pa.BufferOutputStream()
        with shipped(self.plugins):
            parquet.write_table(self.rows(chunk, threads), sink, use_dictionary=False)
        return bytes(sink.getvalue())

    def rows(self, chunk: Chunk, threads: int | None = None) -> pa.Table:
        game, rows = self.game_of(chunk.cell, threads), np.arange(chunk.start, chunk.stop)
        parts = np.array_split(rows, 1 + len(rows) * game.scenario_noise.nbytes // NOISE_BYTES)
        played = [vars(game.play(self.grid.noise_of(game, part))).values() for part in parts]
        outcome = Outcome(*map(np.concatenate, zip(*played, strict=True)))
        columns = self.grid.columns_of(rows) | self._columns(game, outcome)
        if self.grid.solves:
            solution = solve(game)
            settled = self._columns(game, game.play(solution.shown.noise_kw[None]))
            columns |= {f"solved_{name}": values for name, values in settled.items()}
            columns["converged"] = np.array([bool(solution.equilibria)])
        metadata = {"stratfed.format": str(FORMAT), "stratfed.fingerprint": self.fingerprint}
        return pa.table(columns, metadata=metadata)

    def _columns(self, game: Game, outcome: Outcome) -> dict[str, Any]:
        costs = dict(zip(game.ids, outcome.cost.T, strict=True))
        absent = pa.nulls(len(outcome.cost), pa.float64())
        return {f"cost_{home}": costs.get(home, absent) for home in self.ids} | {
            "mean_cost": outcome.cost.mean(axis=1),
            "believed_peak_kw": outcome.believed_peak_kw,
            "realised_peak_kw": outcome.realised_peak_kw,
        }
