"""One federation on Flower."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from stratfed.api.result import Result
from stratfed.arrays import Floats
from stratfed.engines.simulation import simulate
from stratfed.game.dynamics import Progress, silent
from stratfed.game.equilibrium import find_equilibria
from stratfed.game.evaluator import realised_peak
from stratfed.game.game import Game
from stratfed.home.home import Home
from stratfed.meters.calendar import calendar_on
from stratfed.protocol.job import Federated
from stratfed.report.folder import ResultFolder
from stratfed.scenario import Scenario
from stratfed.scenario.stages import users_stages

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

Engine = Callable[[Scenario, list[Home]], Federated]
"""Runs a scenario's homes on Flower."""


class RunResult(Result):
    """One federation, as it ran.

    Attributes:
        ids: Of the homes that took part.
        cost: (homes,): each one's mean cost per day.
        believed_peak_kw: The mean daily peak, as the centre estimated it.
        realised_peak_kw: The same on the true readings; None where only the centre's view is known.
    """

    command = "run"

    def __init__(self, scenario: Scenario, homes: list[Home] | None, federated: Federated) -> None:
        self.scenario = scenario
        self.homes = homes
        self.federated = federated
        summary = federated.summary
        self.ids = [home["id"] for home in summary["homes"]]
        self.cost: Floats = np.array([home["cost"] for home in summary["homes"]])
        self.believed_peak_kw: float = summary["believed_peak_kw"]
        self.realised_peak_kw: float | None = summary["realised_peak_kw"]

    def to_frame(self) -> "DataFrame":
        """A row for each home: `home`, and its `cost` per day."""
        from pandas import DataFrame

        return DataFrame({"home": self.ids, "cost": self.cost})

    def plot(self) -> "Figure":
        """Each home's cost, and the two peaks."""
        from stratfed.report.figures import bills_and_peaks

        return bills_and_peaks({"this run": self.as_json()})

    def as_json(self) -> dict[str, Any]:
        """See `Result.as_json`."""
        return self.federated.summary

    def write(self, folder: ResultFolder) -> list[str]:
        """See `Result.write`."""
        from stratfed.report.run import write_run

        lines = write_run(folder, self.scenario, self.homes, self.federated)
        folder.finish(self.scenario, [home.meter for home in self.homes or []], self.as_json())
        return lines


def run(
    game: Game,
    noise: ArrayLike | None = None,
    *,
    engine: Engine = simulate,
    progress: Progress = silent,
) -> RunResult:
    """Play one profile on Flower, with a node for each home and real messages.

    Args:
        game: The game. Its own stages travel to Flower's processes.
        noise: Every home's noise mean in kW, shaped `game.noise_shape`. Omitted: `noise.mean_kw`.
        engine: What runs it. Omitted: Flower's simulation engine.
        progress: Is called with a few words now and then.

    Raises:
        InputError: A stage's object cannot travel to another process. Nothing was started.
        RunError: The federation started, and failed.
    """
    if noise is not None:
        game = game.changed({"noise.mean_kw": game.profile_of(noise).noise_kw})
    if users_stages(game.scenario):
        game.play(game.scenario_noise)  # an exception comes whole here, and never out of a node
    federated = engine(game.scenario, game.homes)

    summary = dict(federated.summary)
    summary["realised_peak_kw"] = _realised_peak(game, federated)
    if "learning" in summary and not summary["left_out"]:
        summary["learning"]["solved"] = _solved(game, progress)
    return RunResult(game.scenario, game.homes, replace(federated, summary=summary))


def _realised_peak(game: Game, federated: Federated) -> float:
    """What the centre cannot know, and a launcher that holds every home's readings can."""
    meters = [home.meter for home in game.homes if home.id not in federated.summary["left_out"]]
    calendar = calendar_on(federated.dates, {meter.id: meter.dates for meter in meters})
    return realised_peak(calendar.total(meters), federated.feeder_charging_kw)


def _solved(game: Game, progress: Progress) -> dict[str, Any]:
    """Where the search in memory ends, to set beside live learning."""
    from_truth = game.changed({"search.starts": 1})
    solution = find_equilibria(from_truth, progress)
    costs = from_truth.training.play(solution.shown.noise_kw).cost
    return {"costs": costs.tolist(), "converged": bool(solution.equilibria)}
