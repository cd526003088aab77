"""One run of the centre: the strategies, in order."""

from typing import Any

import numpy as np
from flwr.app import ArrayRecord
from flwr.serverapp import Grid

from strategy import ChargingStrategy, LiveLearning, ModelStrategy
from strategy.exchange import Exchanges
from strategy.roll import DropoutError, Roll
from strategy.rolling import RollingStrategy, agree_on_period
from stratfed.centre.planner import mean_model
from stratfed.protocol.job import Federated, Job
from stratfed.protocol.records import packed
from stratfed.protocol.rolling import write_period


def federate(grid: Grid, job: Job, joined: list[int]) -> Federated:
    """Run the job with the nodes that `joined`."""
    exchanges = Exchanges(Roll(joined, job))
    attempt = _rolling_operation if job.scenario.cars else _papers_game
    while True:  # each dropout shortens the roll, until the quorum ends the run
        try:
            return attempt(grid, job, exchanges)
        except DropoutError:
            continue


def _papers_game(grid: Grid, job: Job, exchanges: Exchanges) -> Federated:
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
        charging_kw=np.where(calendar.present[..., None], charging.drawn_kw.mean(axis=0), np.nan),
        feeder_charging_kw=charging.drawn_kw.sum(axis=1),
    )


def _rolling_operation(grid: Grid, job: Job, exchanges: Exchanges) -> Federated:
    timeout = job.scenario.federation.deadline_s
    period, played = agree_on_period(grid, job, exchanges)
    trained = ModelStrategy(job.scenario, exchanges, period)
    arrays = trained.start(grid, ArrayRecord(), 1, timeout).arrays
    rolling = RollingStrategy(job, exchanges, period)
    rolling.start(grid, arrays, 1, timeout)

    operator = rolling.operator
    timeline = operator.timeline
    sessions = rolling.plans[0].sessions
    costs = zip(exchanges.roll.ids, rolling.costs, strict=True)
    homes: list[dict[str, Any]] = [{"id": home, "cost": cost} for home, cost in costs]
    summary = {
        "homes": homes,
        "period": write_period(period),
        "sessions_scheduled": len(sessions),
        "left_out": exchanges.roll.left_out,
    }
    if period.now is None:
        peaks_kw = [
            timeline.mean_peak(operator.believed_kw(plan), played) for plan in rolling.plans
        ]
        summary |= {
            "believed_peak_kw": float(np.mean(peaks_kw)),
            "realised_peak_kw": None,
            "model": arrays["models"].numpy()[:, 0].mean(axis=0).tolist(),
            "days_played": len(played),
        }
    else:
        for home, settlement in zip(homes, rolling.settlements, strict=True):
            home["kwh"] = float(settlement.drawn_kw[0].sum() * timeline.hours)
            home["short_kwh"] = settlement.short_kwh
    return Federated(
        summary=summary,
        reports=trained.reports[:, 0].mean(axis=0),
        dates=played,
        charging_kw=np.empty(0),
        feeder_charging_kw=np.stack(
            [sessions.total_kw(kw, len(timeline)) for kw in rolling.drawn_kw]
        ),
        charging_rows=sessions.charging_rows(rolling.drawn_kw.mean(axis=0)),
    )
