"""The first strategy of a run: homes report, and the centre aggregates."""

from collections import Counter
from collections.abc import Iterable
from logging import INFO
from typing import NamedTuple

import numpy as np
from flwr.app import ArrayRecord, ConfigRecord, Message
from flwr.common import log
from flwr.serverapp import Grid
from flwr.serverapp.strategy import Strategy

from strategy.exchange import Exchanges, arrays_of
from strategy.roll import Introduction
from stratfed.arrays import Floats
from stratfed.centre.aggregate import aggregator_of, weights_of
from stratfed.home.statements import Report
from stratfed.meters.period import Period
from stratfed.models.interface import model_of
from stratfed.protocol.messages import BadReplyError, Values, read_report
from stratfed.protocol.records import packed
from stratfed.protocol.rolling import write_period
from stratfed.scenario import Scenario
from stratfed.scenario.stages import name_of


class _Answer(NamedTuple):
    introduction: Introduction
    report: Report


class ModelStrategy(Strategy):
    """Each of Flower's rounds is one round of federated learning. Its arrays are the models.

    In rolling operation there is a `period`, and one round carries all of its refits.
    """

    reports: Floats
    """Of the last round, (draws, homes, rows, slots); with refits after draws, if any."""
    weights: Floats
    """(homes,)."""

    def __init__(
        self, scenario: Scenario, exchanges: Exchanges, period: Period | None = None
    ) -> None:
        self.period = period
        self.scenario = scenario
        self.exchanges = exchanges
        self.roll = exchanges.roll
        self.aggregator = aggregator_of(scenario)
        self.rows = model_of(scenario).rows

    def summary(self) -> None:
        """Log the strategy's settings."""
        aggregator = name_of(self.scenario.centre.aggregator)
        log(INFO, "\t└──> %d homes, aggregated by %s", len(self.roll.nodes), aggregator)

    def configure_train(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        """Ask every home for its report. After the first round, send it the shared models."""
        shared: Values = {name: array.numpy() for name, array in arrays.items()}
        if self.period:
            shared |= write_period(self.period)
        return self.exchanges.ask("train", dict.fromkeys(self.roll.nodes, shared))

    def aggregate_train(
        self, server_round: int, replies: Iterable[Message]
    ) -> tuple[ArrayRecord, None]:
        """Aggregate the reports, weighing each by its days as far as the roster allows."""
        if server_round == 1:  # no report has been used yet, so the others can just carry on
            answers = self._of_one_shape(self.exchanges.good_answers(replies, self._read))
        else:
            answers = self.exchanges.all_answers(replies, self._read)
        self.roll.identify({node: answer.introduction for node, answer in answers.items()})

        reports = [answers[node].report for node in self.roll.nodes]
        caps = [self.roll.member_of[node].max_days for node in self.roll.nodes]
        self.weights = weights_of([min(r.days, cap) for r, cap in zip(reports, caps, strict=True)])
        self.reports = np.stack(np.broadcast_arrays(*(r.parameters for r in reports)), axis=-3)
        if self.period:
            models = self.aggregator.at_each_refit(self.reports, self.weights)
        elif server_round == 1:
            models = self.aggregator.shared_models(self.reports, self.weights)
        else:
            shares = np.stack(np.broadcast_arrays(*(r.shares for r in reports)), axis=1)
            models = self.aggregator.shared_models(self.reports, self.weights, shares)
        return packed({"models": models}), None

    def configure_evaluate(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        """Ask nothing: a model is judged by its schedules, which `ChargingStrategy` makes."""
        return []

    def aggregate_evaluate(self, server_round: int, replies: Iterable[Message]) -> None:
        """Do nothing, as nothing was asked."""

    def _read(self, reply: Message) -> _Answer:
        refits = len(self.period.refits) if self.period else None
        report = read_report(arrays_of(reply), self.scenario, self.rows, refits)
        named = reply.content.config_records.get("home", ConfigRecord())
        home_id = named.get("id")
        place = named.get("place")
        if not isinstance(home_id, str) or not isinstance(place, int):
            raise BadReplyError("it did not say which home it is")
        return _Answer(Introduction(home_id, place, report.days), report)

    def _of_one_shape(self, answers: dict[int, _Answer]) -> dict[int, _Answer]:
        """A user's model does not say how many rows it has, so most homes' number holds."""
        rows_of = {node: answer.report.parameters.shape[-2] for node, answer in answers.items()}
        counts = Counter(rows_of.values())
        for node, rows in rows_of.items():
            if rows != max(counts, key=counts.__getitem__):
                self.roll.remove(node, "it sent reports of the wrong shape")
        return {node: answers[node] for node in self.roll.nodes}
