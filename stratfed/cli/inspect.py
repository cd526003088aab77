"""`stratfed inspect`."""

from pathlib import Path

from stratfed.cli.terminal import Terminal
from stratfed.meters.loading import chosen_meters, load_meters
from stratfed.report.folder import ResultFolder
from stratfed.scenario import Scenario


def inspect(scenario: Scenario, out: Path | None, terminal: Terminal) -> None:
    """Show what was read from the scenario's files, and write it to `out`."""
    with ResultFolder(out, "inspect") as folder:
        data = scenario.data
        meters = chosen_meters(data) if data.path else load_meters(data, scenario.seed)
        terminal.left_out(meters)

        from stratfed.report.meters import write_meters

        lines, result = write_meters(folder.draft, meters, str(data.path or "synthetic homes"))
        folder.finish(scenario, meters, result)
    terminal.finish([*lines, f"Report: {folder.path / 'report.html'}"], result)
