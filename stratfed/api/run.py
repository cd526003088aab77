"""One federation on Flower."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from stratfed.api.result import Result
from stratfed.arrays import Floats
from stratfed.engines.simulation import simulate
from stratfed.game.equilibrium import find_equilibria
from stratfed.game.game import Game
from stratfed.game.street import Street
from stratfed.home.client import Client
from stratfed.home.home import Home
from stratfed.home.lie import Lie
from stratfed.home.noise import are_days
from stratfed.progress import Progress, silent
from stratfed.protocol.job import Federated
from stratfed.report.folder import ResultFolder
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.idle import refuse_keys_of_defend
from stratfed.scenario.loading import Source
from stratfed.scenario.stages import users_stages

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

Engine = Callable[[Scenario, list[Home], list[Lie]], Federated]
"""Runs a scenario's homes on Flower, each with its lie."""


class RunResult(Result):
    """One federation, as it ran.

    Attributes:
        ids: Of the homes that took part.
        cost: (homes,): each one's mean cost per day.
        believed_peak_kw: The mean daily peak, as the centre estimated it.
        realised_peak_kw: The same on the true readings; None where only the centre's view is known.
    """

    command = "run"

    def __init__(self, scenario: Scenario, game: Game | None, federated: Federated) -> None:
        self.scenario = scenario
        self.game = game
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

        street = _street_of(self.game, self.federated) if self.game else None
        lines = write_run(folder, self.scenario, self.federated, street)
        meters = [home.meter for home in self.game.homes] if self.game else None
        folder.finish(self.scenario, meters, self.as_json())
        return lines


def run(
    game: Game | Source,
    noise: ArrayLike | Lie | None = None,
    *,
    engine: Engine = simulate,
    progress: Progress = silent,
) -> RunResult:
    """Play one profile on Flower, with a node for each home and real messages.

    Args:
        game: The game, or a scenario for one. Its own stages travel to Flower's processes.
        noise: Every home's noise mean in kW, shaped `game.noise_shape`; or a `Lie`. Omitted:
            `noise.mean_kw`.
        engine: What runs it. Omitted: Flower's simulation engine.
        progress: Is called with a few words now and then.

    Raises:
        InputError: A stage's object cannot travel to another process. Nothing was started.
        RunError: The federation started, and failed.
    """
    game = game if isinstance(game, Game) else Game(game)
    refuse_keys_of_defend(game.scenario)
    profile = game.profile_of(game.scenario_noise if noise is None else noise)
    if noise is not None:
        keys = {"noise.mean_kw": profile.noise_kw}
        if not are_days(game.scenario, game.evaluator.clients[0].fits.shape):
            keys["noise.mean_kw"] = profile.noise_kw.reshape(len(game.ids), -1)
        if profile.std_kw.any():
            game.play(profile)  # refuses a game that has no place for them
            keys |= {"noise.std_kw": profile.std_kw, "search.max_std_kw": 0.0}
            profile = profile.replaced(std_kw=np.zeros_like(profile.std_kw))
        game = game.changed(keys)
    if game.scenario.federation.learning_rounds and not profile.is_in_reports_alone:
        raise InputError(
            "federation.learning_rounds: live learning starts from lies in reports alone."
        )
    if users_stages(game.scenario):
        game.play(profile)  # an exception comes whole here, and never out of a node
    federated = engine(game.scenario, game.homes, game.evaluator.lies_of(profile))

    summary = dict(federated.summary)
    if not profile.is_in_reports_alone:
        summary["lies"] = profile.as_json()
    # The centre cannot know these, and a launcher that holds every home's readings can.
    street = _street_of(game, federated)
    totals_kw = street.load_kw + federated.feeder_charging_kw
    summary["realised_peak_kw"] = float(np.mean([street.mean_peak(kw) for kw in totals_kw]))
    summary |= street.highest(totals_kw.mean(axis=0)).as_json() | game.sessions_as_json()
    if "learning" in summary and not summary["left_out"]:
        summary["learning"]["solved"] = _solved(game, progress)
    return RunResult(game.scenario, game, replace(federated, summary=summary))


def _street_of(game: Game, federated: Federated) -> Street:
    """The homes that took part in a run, over its period."""
    left_out = federated.summary["left_out"]
    if not left_out:
        return game.evaluator.street
    period = federated.period(game.scenario)
    return Street(game.scenario, [Client(h, period) for h in game.homes if h.id not in left_out])


def _solved(game: Game, progress: Progress) -> dict[str, Any]:
    """Where the search in memory ends, to set beside live learning."""
    from_truth = game.changed({"search.starts": 1})
    solution = find_equilibria(from_truth, progress)
    costs = from_truth.training.play(Lie(solution.shown.noise_kw)).cost
    return {"costs": costs.tolist(), "converged": bool(solution.equilibria)}
