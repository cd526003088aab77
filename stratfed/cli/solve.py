"""`stratfed solve`."""

from pathlib import Path
from typing import Any

import numpy as np

from stratfed.cli.terminal import Terminal
from stratfed.engines.simulation import simulate
from stratfed.game.equilibrium import Profile
from stratfed.game.equilibrium import solve as find_equilibria
from stratfed.game.game import Game
from stratfed.home.home import build_homes
from stratfed.report.folder import ResultFolder
from stratfed.scenario import RunError, Scenario

AGREEMENT = 1e-9


def solve(scenario: Scenario, out: Path | None, confirm: bool, terminal: Terminal) -> None:
    with ResultFolder(out, "solve") as folder:
        game = Game(scenario)
        meters = [home.meter for home in game.homes]
        terminal.left_out(meters)
        terminal.progress("Fitting the homes' models")
        solution = find_equilibria(game, terminal.progress)
        result = solution.as_json(game)
        if confirm:
            terminal.say("Replaying the profile on Flower.")
            result["flower_difference"] = _difference_on_flower(game, solution.shown)
        terminal.progress("Writing the report")

        from stratfed.report.profiles import write_solution

        lines = write_solution(folder, game, solution, result.get("flower_difference"))
        folder.finish(scenario, meters, result)
    terminal.finish([*lines, f"Report: {folder.path / 'report.html'}"], result)


def _difference_on_flower(game: Game, profile: Profile) -> float:
    noise = game.scenario.noise.model_copy(update={"mean_kw": profile.noise_kw.tolist()})
    once = game.scenario.federation.model_copy(update={"learning_rounds": 0, "quorum": None})
    scenario = game.scenario.model_copy(update={"noise": noise, "federation": once})
    homes = build_homes(scenario, [home.meter for home in game.homes])
    try:
        theirs = _numbers(simulate(scenario, homes).summary)
    except RunError as error:
        raise RunError(
            f"{error} To solve without the replay on Flower, add --no-confirm."
        ) from None
    ours = _numbers(profile.outcome.as_json(game.ids))
    difference = float((np.abs(theirs - ours) / np.maximum(1, np.abs(ours))).max())
    if not difference <= AGREEMENT:
        raise RunError(f"Flower and the in-memory game differ by {difference:.1e}; no result kept.")
    return difference


def _numbers(outcome: dict[str, Any]) -> np.ndarray:
    costs = [home["cost"] for home in outcome["homes"]]
    return np.array([*costs, outcome["believed_peak_kw"], outcome["realised_peak_kw"]])
