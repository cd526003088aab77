"""A grid of profiles or of scenarios."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
from pyarrow import parquet

from stratfed.api.result import Result
from stratfed.atomic import naming_a_full_disk
from stratfed.engines.folders import RESUMES
from stratfed.engines.sweep import fill_table, table_in_memory
from stratfed.engines.sweep_folder import claimed
from stratfed.engines.tasks import Cluster
from stratfed.game.game import Game
from stratfed.progress import Progress, silent
from stratfed.report.folder import ResultFolder
from stratfed.scenario import load_scenario
from stratfed.scenario.idle import refuse_keys_of_defend
from stratfed.scenario.loading import Source
from stratfed.scenario.stages import shipped
from stratfed.studies.sweep.table import Tabulator

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from stratfed.studies.sweep.analysis import SweptGame

ALWAYS_EXPORTED = 100_000
"""Tables of up to this many rows are written as CSV and for Gambit without being asked."""


class SweepResult(Result):
    """A sweep's table, and the finite games in it. docs/sweeps.md describes both."""

    command = "sweep"

    def __init__(self, tabulator: Tabulator, table: pa.Table) -> None:
        self.tabulator = tabulator
        self.table = table

    @cached_property
    def games(self) -> "list[SweptGame]":
        """The game over the noise axes, for each setting of the other axes."""
        from stratfed.studies.sweep.analysis import swept_games

        return swept_games(self.tabulator, self.table)

    def to_frame(self) -> "DataFrame":
        """A row for each profile: the axes, `cost_ID` for each home, `mean_cost` and the peaks."""
        return self.table.to_pandas()

    def plot(self) -> "Figure":
        """Costs and the peak over the noise axes or, with none, along the first axis."""
        from stratfed.report.sweep_figures import noise_figure, scenario_figure

        grid = self.tabulator.grid
        if grid.solves:
            return scenario_figure(grid, self.table, grid.axes[0])
        return noise_figure(self.games[0])

    def as_json(self) -> dict[str, Any]:
        """See `Result.as_json`."""
        from stratfed.report.sweep import sweep_json

        return sweep_json(self.tabulator.grid, self.table, self.games)

    def write(self, folder: ResultFolder) -> list[str]:
        """See `Result.write`."""
        from stratfed.report.sweep import write_sweep

        table_path = folder.path / "table.parquet"
        if not folder.resuming:
            parquet.write_table(self.table, folder.draft / table_path.name, use_dictionary=False)
            self.export(folder.draft)
        lines = write_sweep(folder, self.tabulator.grid, self.table, self.games)
        result = self.as_json() | {"table": str(table_path)}
        folder.finish(self.tabulator.scenario, self.tabulator.all_meters, result)
        return lines

    def export(self, folder: Path, however_large: bool = False) -> None:
        """Write table.csv and Gambit's game.nfg to `folder`, unless they are there."""
        from stratfed.report.exports import export_table

        if however_large or len(self.table) <= ALWAYS_EXPORTED:
            export_table(folder, self.table, self.games)


def sweep(
    game: Game | Source,
    axes: Sequence[Mapping[str, Any]] | None = None,
    *,
    workers: int | None = None,
    address: str | None = None,
    progress: Progress = silent,
) -> SweepResult:
    """Play every point of a grid, on Ray if that is quicker.

    Args:
        game: The game that every point starts from, or a scenario for one.
        axes: A dict for each axis, with the keys of `[[sweep.axes]]`. Noise is in kW.
            Omitted: the scenario's.
        workers: How many Ray workers to use.
        address: The HOST:PORT of your own Ray cluster, or "auto".
        progress: Is called with a few words now and then.

    Example:
        >>> sweep(game, [{"key": "model.clusters", "values": [2, 4, 8]}]).to_frame()
    """
    game = game if isinstance(game, Game) else Game(game)
    scenario = load_scenario(game.scenario, None if axes is None else {"sweep.axes": axes})
    refuse_keys_of_defend(scenario)
    tabulator = Tabulator(scenario, game.source)
    return SweepResult(tabulator, table_in_memory(tabulator, Cluster(address, workers), progress))


@dataclass(frozen=True)
class StoredSweep:
    """A finished sweep in its folder."""

    result: dict[str, Any]
    """Its result.json."""
    change: str | None
    """Why its rows would now differ, if an earlier release computed them."""


def sweep_into(
    folder: Path, tabulator: Tabulator, cluster: Cluster, export: bool, progress: Progress
) -> StoredSweep:
    """Sweep into `folder`, carrying on from whatever it already holds."""
    with naming_a_full_disk(folder, RESUMES), claimed(folder, tabulator) as change:
        table_path = fill_table(tabulator, folder, cluster, progress)
        progress("Writing the report")
        result = SweepResult(tabulator, _read(table_path))
        with shipped(tabulator.stage_files):  # the files may have changed since the sweep began
            if not (folder / "result.json").exists():
                with ResultFolder(folder, result.command, resuming=True) as opened:
                    result.write(opened)
            result.export(folder, however_large=export)
        stored = json.loads((folder / "result.json").read_bytes())
    return StoredSweep(stored | {"table": str(table_path)}, change)  # the folder may have moved


def _read(path: Path) -> pa.Table:
    with parquet.ParquetFile(path) as file:
        return file.read()
