"""One run of the centre: the strategies, in order."""

from typing import Any

import numpy as np
from flwr.app import ArrayRecord
from flwr.serverapp import Grid

from client_app.records import packed
from strategy import ChargingStrategy, LiveLearning, ModelStrategy
from strategy.exchange import Exchanges
from strategy.roll import DropoutError, Roll
from stratfed.centre.planner import mean_model
from stratfed.protocol.job import Federated, Job


def federate(grid: Grid, job: Job, joined: list[int]) -> Federated:
    """Run the job with the nodes that `joined`."""
    exchanges = Exchanges(Roll(joined, job))
    while True:  # each dropout shortens the roll, until the quorum ends the run
        try:
            return _attempt(grid, job, exchanges)
        except DropoutError:
            continue


def _attempt(grid: Grid, job: Job, exchanges: Exchanges) -> Federated:
    scenario = job.scenario
    timeout = scenario.federation.deadline_s
    extras: dict[str, Any] = {}

    trained = ModelStrategy(scenario, exchanges)
    arrays = trained.start(grid, ArrayRecord(), scenario.model.rounds, timeout).arrays

    if scenario.federation.learning_rounds:
        learning = LiveLearning(job, trained, grid)
        extras["learning"] = learning.run()
        arrays = packed({"models": learning.models})

    charging = ChargingStrategy(job, exchanges)
    charging.start(grid, arrays, 1, timeout)

    calendar = charging.planner.calendar
    costs = zip(exchanges.roll.ids, charging.costs, strict=True)
    summary = {
        "homes": [{"id": home, "cost": cost} for home, cost in costs],
        "believed_peak_kw": charging.believed_peak_kw,
        "realised_peak_kw": None,
        "model": mean_model(arrays["models"].numpy()).tolist(),
        "days_played": len(calendar.dates),
        "left_out": exchanges.roll.left_out,
    }
    return Federated(
        summary=summary | extras,
        reports=trained.reports.mean(axis=0),
        dates=calendar.dates,
        charging_kw=np.where(
            calendar.present[..., None], charging.charging_kw.mean(axis=0), np.nan
        ),
        feeder_charging_kw=charging.charging_kw.sum(axis=1),
    )
