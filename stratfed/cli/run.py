"""`stratfed run` and `stratfed deploy local`."""

from pathlib import Path

import stratfed
from stratfed.api.run import Engine
from stratfed.cli.terminal import Terminal
from stratfed.report.folder import ResultFolder
from stratfed.scenario import Scenario


def run(scenario: Scenario, out: Path | None, engine: Engine, terminal: Terminal) -> None:
    """Run one federation on `engine`, and write the result to `out`."""
    with ResultFolder(out, "run") as folder:
        game = terminal.game(scenario)
        terminal.say(f"Running {len(game.ids)} homes on Flower.")
        terminal.report(stratfed.run(game, engine=engine, progress=terminal.progress), folder)
