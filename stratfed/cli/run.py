"""`stratfed run`."""

from collections.abc import Callable
from pathlib import Path

from stratfed.cli.terminal import Terminal
from stratfed.home.home import Home, load_homes
from stratfed.protocol.job import Federated
from stratfed.report.folder import ResultFolder
from stratfed.scenario import Scenario
from stratfed.scenario.loading import changed

Engine = Callable[[Scenario, list[Home]], Federated]


def run(scenario: Scenario, out: Path | None, engine: Engine, terminal: Terminal) -> None:
    with ResultFolder(out, "run") as folder:
        homes = load_homes(scenario)
        terminal.left_out([home.meter for home in homes])
        terminal.say(f"Running {len(homes)} homes on Flower.")
        finish_run(folder, scenario, homes, engine(scenario, homes), terminal)


def finish_run(
    folder: ResultFolder,
    scenario: Scenario,
    homes: list[Home] | None,
    result: Federated,
    terminal: Terminal,
) -> None:
    """`homes` is None where only the centre's knowledge is at hand."""
    from stratfed.report.run import write_run

    if homes and "learning" in result.summary and not result.summary["left_out"]:
        from stratfed.game.equilibrium import solve
        from stratfed.game.game import Game

        game = Game(changed(scenario, {"search.starts": 1}), homes)
        solution = solve(game, terminal.progress)
        costs = game.training.play(solution.shown.noise_kw).cost.tolist()
        result.summary["learning"]["solved"] = {
            "costs": costs,
            "converged": bool(solution.equilibria),
        }
    lines = write_run(folder, scenario, homes, result)
    folder.finish(scenario, [home.meter for home in homes or []], result.summary)
    terminal.finish([*lines, f"Report: {folder.path / 'report.html'}"], result.summary)
