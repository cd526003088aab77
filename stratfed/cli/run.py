"""`stratfed run`."""

from collections.abc import Callable
from pathlib import Path

from stratfed.centre.job import Federated
from stratfed.cli.terminal import Terminal
from stratfed.home.home import Home, load_homes
from stratfed.report.folder import ResultFolder
from stratfed.scenario import Scenario

Engine = Callable[[Scenario, list[Home]], Federated]


def run(scenario: Scenario, out: Path | None, engine: Engine, terminal: Terminal) -> None:
    with ResultFolder(out, "run") as folder:
        homes = load_homes(scenario)
        terminal.left_out([home.meter for home in homes])
        terminal.say(f"Running {len(homes)} homes on Flower.")
        result = engine(scenario, homes)

        from stratfed.report.profiles import write_run

        lines = write_run(folder, scenario, homes, result)
        folder.finish(scenario, [home.meter for home in homes], result.summary)
    terminal.finish([*lines, f"Report: {folder.path / 'report.html'}"], result.summary)
