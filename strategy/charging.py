"""One round: homes report, the centre averages, homes label, the centre schedules, homes bill."""

from collections.abc import Iterable
from logging import INFO

import numpy as np
from flwr.app import Array, ArrayRecord, ConfigRecord, Message, MetricRecord
from flwr.common import log
from flwr.serverapp import Grid
from flwr.serverapp.strategy import Strategy

from strategy.replies import read_cost, read_labels, read_report
from strategy.roll import Roll
from stratfed.arrays import Floats
from stratfed.centre.aggregate import aggregator, next_model
from stratfed.centre.calendar import played_days
from stratfed.centre.job import Federated
from stratfed.centre.schedule import ABSENT, Scheduler, mean_peak
from stratfed.scenario import Scenario
from stratfed.scenario.per_home import per_home


class ChargingStrategy(Strategy):
    """FedAvg and waterfilling. After `start`, `result` holds the outcome."""

    result: Federated
    models: Floats

    def __init__(self, scenario: Scenario, roll: Roll) -> None:
        self.scenario, self.roll = scenario, roll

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
        answers = self.roll.answers(replies, lambda reply: read_report(reply, self.scenario))
        self.homes = self.roll.identify(answers)
        homes = self.homes.values()
        self.reports = np.stack(np.broadcast_arrays(*(home.reports for home in homes)), axis=1)
        days = np.array([home.days for home in homes])
        aggregate, weights = aggregator(self.scenario), days / days.sum()
        if server_round == 1:
            self.models = aggregate(self.reports, weights)
        else:
            shares = np.stack(np.broadcast_arrays(*(home.shares for home in homes)), axis=1)
            self.models = next_model(aggregate, self.reports, weights, shares)
        return ArrayRecord({"models": Array(self.models)}), None

    def configure_evaluate(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        if server_round < self.scenario.model.rounds:
            return []
        asked = self.roll.ask("query", {node: {"models": self.models} for node in self.homes})
        replies = grid.send_and_receive(asked, timeout=self.scenario.federation.deadline_s)
        answers = self.roll.answers(replies, lambda reply: read_labels(reply, self.models))
        dates_of = {home.id: answers[node].dates for node, home in self.homes.items()}
        self.calendar = played_days(dates_of, self.scenario.data.held_out)
        aligned = [
            self.calendar.align(i, answers[node].labels.T, ABSENT).T
            for i, node in enumerate(self.homes)
        ]
        terms = [
            answers[n].terms.on(r) for n, r in zip(self.homes, self.calendar.rows, strict=True)
        ]
        alpha = np.array(per_home(self.scenario, "centre.alpha", len(terms)))
        scheduler = Scheduler(self.scenario.centre, alpha, terms, self.calendar.present)
        plans = [
            scheduler.plan(model, labels)
            for model, labels in zip(self.models, np.stack(aligned, axis=1), strict=True)
        ]
        self.charging_kw = np.stack([plan.charging_kw for plan in plans])
        self.believed_peak_kw = float(np.mean([mean_peak(plan.believed_kw) for plan in plans]))
        dates = self.calendar.dates.astype(np.int64)
        schedules = {
            node: {"dates": dates[here], "charging_kw": self.charging_kw[:, i, here]}
            for i, (node, here) in enumerate(zip(self.homes, self.calendar.present, strict=True))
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
            "model": self.models.mean(axis=0).tolist(),
            "days_played": len(self.calendar.dates),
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
