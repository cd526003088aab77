"""Learning in a live federation: homes take turns to try lies, and see only their own bills."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from flwr.app import ArrayRecord, ConfigRecord, Message
from flwr.serverapp import Grid

from strategy.charging import ChargingStrategy
from strategy.planning import Planning
from strategy.replies import read_cost, read_trials

MESSAGE_BYTES = 2**25


class LearningStrategy(ChargingStrategy):
    """Between the first reports and the last bills, each trial profile rides in one more model."""

    def configure_evaluate(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        self.grid, self.reports = grid, self.reports.copy()
        path, content = [self._bills()], 0
        turns = np.ndindex(self.scenario.federation.learning_rounds, len(self.homes))
        for number, home in turns:
            moved = self._turn(home, path[0]["costs"][home], crude=number == 0)
            path += [self._bills()] if moved else []
            content = 0 if moved or number == 0 else content + 1
            if content == len(self.homes) or self._out_of_exchanges:
                break
        settled = content == len(self.homes) and not self._out_of_exchanges
        self.extras["learning"] = {
            "path": path,
            "settled": settled,
            "exchanges": self.roll.exchanges,
        }
        return super().configure_evaluate(server_round, arrays, config, grid)

    @property
    def _out_of_exchanges(self) -> bool:
        return self.roll.exchanges > self.scenario.federation.max_exchanges

    def _bills(self) -> dict[str, Any]:
        self.models = self.aggregate(self.reports, self.weights)
        self.latest = self._on_training_days(self.models)
        replies = self._exchange(self.ask_for_bills(self.latest))
        costs = list(self.roll.answers(replies, read_cost).values())
        return {"exchanges": self.roll.exchanges, "costs": costs}

    def _turn(self, home: int, first_cost: float, crude: bool) -> bool:
        node, draws = self.roll.nodes[home], len(self.reports)
        schedule = self.latest.schedule_of(home, self.charging_kw[:, home])
        most = max(1, MESSAGE_BYTES // max(self.charging_kw[:, home].nbytes, self.reports.nbytes))
        terms = {"weight": self.weights[home], "first_cost": first_cost, "crude": crude}
        asked = terms | {"most": most, "dates": schedule["dates"]}
        while True:
            replies = self._exchange(self.roll.ask("train.learn", {node: asked}))
            answers = self.roll.answers(replies, lambda r: read_trials(r, self.reports, most))
            if (trials := answers[node]).done:
                self.reports[:, home] = trials.reports[0]
                return trials.moved
            if self._out_of_exchanges:
                return False
            reports = np.repeat(self.reports[None], len(trials.reports), axis=0)
            reports[:, :, home] = trials.reports
            models = self.aggregate(reports.reshape(-1, *reports.shape[2:]), self.weights)
            planning = self._on_training_days(models)
            charging = np.stack([plan.charging_kw[home].copy() for plan in planning.plans()])
            asked |= planning.schedule_of(home, charging.reshape(-1, draws, *charging.shape[1:]))

    def _on_training_days(self, models: np.ndarray) -> Planning:
        return Planning(self.job, self.roll, self.grid, models, held_out=False)

    def _exchange(self, asked: list[Message]) -> Iterable[Message]:
        return self.grid.send_and_receive(asked, timeout=self.scenario.federation.deadline_s)
