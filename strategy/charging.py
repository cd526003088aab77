"""One round: homes report, the centre averages, homes label, the centre schedules, homes bill."""

from collections.abc import Iterable
from logging import INFO

import numpy as np
from flwr.app import Array, ArrayRecord, ConfigRecord, Message, MetricRecord
from flwr.common import log
from flwr.serverapp import Grid
from flwr.serverapp.strategy import Strategy

from strategy.planning import Planning
from strategy.replies import read_cost, read_report
from strategy.roll import Roll
from stratfed.arrays import Floats
from stratfed.centre.aggregate import aggregator, next_model
from stratfed.charging.schedule import mean_peak
from stratfed.protocol.job import Federated, Job


class ChargingStrategy(Strategy):
    """FedAvg and waterfilling. After `start`, `result` holds the outcome."""

    result: Federated
    models: Floats

    def __init__(self, job: Job, roll: Roll) -> None:
        self.job, self.scenario, self.roll = job, job.scenario, roll
        self.aggregate = aggregator(job.scenario)
        self.extras: dict[str, object] = {}

    def summary(self) -> None:
        log(INFO, "\t└──> %d homes, %s scope", len(self.roll.nodes), self.scenario.centre.scope)

    def configure_train(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        shared = {"models": self.models} if server_round > 1 else {}
        return self.roll.ask("train", dict.fromkeys(self.roll.nodes, shared))

    def aggregate_train(
        self, server_round: int, replies: Iterable[Message]
    ) -> tuple[ArrayRecord, None]:
        answers = self.roll.answers(
            replies, lambda reply: read_report(reply, self.scenario), restart=server_round > 1
        )
        self.homes = self.roll.identify(answers)
        homes = self.homes.values()
        self.reports = np.stack(np.broadcast_arrays(*(home.reports for home in homes)), axis=1)
        days = np.array([home.days for home in homes])
        self.weights = days / days.sum()
        if server_round == 1:
            self.models = self.aggregate(self.reports, self.weights)
        else:
            shares = np.stack(np.broadcast_arrays(*(home.shares for home in homes)), axis=1)
            self.models = next_model(self.aggregate, self.reports, self.weights, shares)
        return ArrayRecord({"models": Array(self.models)}), None

    def configure_evaluate(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        if server_round < self.scenario.model.rounds:
            return []
        return self.ask_for_bills(Planning(self.job, self.roll, grid, self.models, held_out=True))

    def ask_for_bills(self, planning: Planning) -> list[Message]:
        plans, self.calendar = list(planning.plans()), planning.calendar
        self.charging_kw = np.stack([plan.charging_kw for plan in plans])
        self.believed_peak_kw = float(np.mean([mean_peak(plan.believed_kw) for plan in plans]))
        schedules = {
            node: planning.schedule_of(home, self.charging_kw[:, home])
            for home, node in enumerate(self.homes)
        }
        return self.roll.ask("evaluate", schedules)

    def aggregate_evaluate(
        self, server_round: int, replies: Iterable[Message]
    ) -> MetricRecord | None:
        if server_round < self.scenario.model.rounds:
            return None
        costs = self.roll.answers(replies, read_cost)
        summary = {
            "homes": [{"id": home.id, "cost": costs[node]} for node, home in self.homes.items()],
            "believed_peak_kw": self.believed_peak_kw,
            "realised_peak_kw": None,
            "model": self.models.reshape(-1, *self.reports.shape[2:]).mean(axis=0).tolist(),
            "days_played": len(self.calendar.dates),
            "left_out": self.roll.left_out,
            **self.extras,
        }
        self.result = Federated(
            summary,
            self.reports.mean(axis=0),
            self.calendar.dates,
            np.where(self.calendar.present[..., None], self.charging_kw.mean(axis=0), np.nan),
            self.charging_kw.sum(axis=1),
        )
        mean_cost = float(np.mean(list(costs.values())))
        return MetricRecord({"mean-cost": mean_cost, "believed-peak-kw": self.believed_peak_kw})
