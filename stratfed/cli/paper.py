"""`stratfed paper`."""

from collections.abc import Callable
from pathlib import Path

from stratfed.cli.terminal import Terminal
from stratfed.report.folder import ResultFolder
from stratfed.report.paper import OURS, write_paper
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.loading import changed, load_scenario, to_toml
from stratfed.studies.paper.findings import findings
from stratfed.studies.sweep.analysis import swept_games
from stratfed.studies.sweep.table import Tabulator

HOMES = {"paper-4": 2, "paper-3": 2, "paper-2": 1, "paper-variance": 1}
"""How many homes each of the paper's scenarios plays."""


def paper(scenario_of: Callable[[str], Scenario], out: Path | None, terminal: Terminal) -> None:
    """Sweep the paper's scenarios, as `scenario_of` loads them, and write the figures to `out`."""
    with ResultFolder(out, "paper") as folder:
        scenarios = {}
        games = {}
        for name, count in HOMES.items():
            terminal.progress(f"Sweeping {name}")
            scenario = scenario_of(name)
            if scenario.sweep.axes != load_scenario(name).sweep.axes:
                raise InputError("The paper's axes are fixed. Use `stratfed sweep` to change them.")
            homes = scenario.data.homes
            chosen = homes[:count] if isinstance(homes, list) else count
            scenarios[name] = changed(scenario, {"data.homes": chosen})
            tabulator = Tabulator(scenarios[name])
            (games[name],) = swept_games(tabulator, tabulator.table())
            (folder.draft / f"{name}.toml").write_text(to_toml(scenarios[name]), encoding="utf-8")
        meters = [home.meter for home in games["paper-4"].game.homes]
        terminal.left_out(meters)
        terminal.progress("Drawing the figures")
        found = findings(games)
        names = write_paper(folder.draft, games, found)
        result = {"figures": [str(folder.path / name) for name in names], "findings": found}
        folder.finish(scenarios["paper-4"], meters, result)
    path = scenarios["paper-4"].data.path
    lines = [OURS, f"Homes: {path.name if path else 'synthetic. Give --data for real ones'}."]
    for finding in found:
        lines.append(f"{'Holds' if finding['holds'] else 'Does not hold'}: {finding['claim']}")
        lines += [f"    {evidence}" for evidence in finding["evidence"]]
    terminal.finish([*lines, f"Report: {folder.path / 'report.html'}"], result)
