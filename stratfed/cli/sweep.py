"""`stratfed sweep`."""

import json
from pathlib import Path

from pyarrow import parquet

from stratfed.cli.terminal import Terminal
from stratfed.engines.sweep import claimed, fill_table
from stratfed.engines.tasks import Cluster
from stratfed.report.folder import ResultFolder
from stratfed.scenario import Scenario
from stratfed.studies.sweep.table import Tabulator

ALWAYS_EXPORTED = 100_000


def sweep(
    scenario: Scenario, out: Path | None, cluster: Cluster, export: bool, terminal: Terminal
) -> None:
    tabulator = Tabulator(scenario)
    terminal.left_out([home.meter for home in tabulator.game_of(0).homes])
    path = (out or Path("results", f"sweep-{tabulator.fingerprint[:10]}")).resolve()
    with claimed(path, tabulator.fingerprint):
        table_path = fill_table(tabulator, path, cluster, terminal.progress)
        terminal.progress("Writing the report")

        from stratfed.report.exports import export_table
        from stratfed.report.sweep import sweep_lines, write_sweep
        from stratfed.studies.sweep.analysis import swept_games

        table = parquet.ParquetFile(table_path).read()
        games = swept_games(tabulator, table)
        if (path / "result.json").exists():
            terminal.say("This sweep was already finished.")
        else:
            with ResultFolder(path, "sweep", resuming=True) as folder:
                result = write_sweep(folder, tabulator.grid, table, games)
                folder.finish(scenario, tabulator.all_meters, result | {"table": str(table_path)})
        if export or len(table) <= ALWAYS_EXPORTED:
            export_table(path, table, games)
    result = json.loads((path / "result.json").read_text()) | {"table": str(table_path)}
    lines = [*sweep_lines(result), f"Table: {table_path}", f"Report: {path / 'report.html'}"]
    terminal.finish(lines, result)
