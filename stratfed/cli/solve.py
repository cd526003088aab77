"""`stratfed solve`."""

from pathlib import Path

import stratfed
from stratfed.cli.terminal import Terminal
from stratfed.engines.first_use import compiling_ahead
from stratfed.report.folder import ResultFolder
from stratfed.scenario import Scenario


def solve(scenario: Scenario, out: Path | None, confirm: bool, terminal: Terminal) -> None:
    """Find equilibria, and write the result to `out`."""
    with ResultFolder(out, "solve") as folder, compiling_ahead(scenario):
        game = terminal.game(scenario)
        terminal.progress("Fitting the homes' models")
        terminal.report(stratfed.solve(game, terminal.progress, confirm=confirm), folder)
