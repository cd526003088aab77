"""Rolling operation on Flower: agreeing on the period, then claims, schedules and bills."""

from collections.abc import Iterable
from logging import INFO
from typing import NamedTuple

import numpy as np
from flwr.app import ArrayRecord, ConfigRecord, Message, MetricRecord
from flwr.common import log
from flwr.serverapp import Grid
from flwr.serverapp.strategy import Strategy

from strategy.exchange import Exchanges, arrays_of
from stratfed.arrays import Dates, Floats
from stratfed.centre.operator import Operator, RollingPlan
from stratfed.charging.billing import billing_of
from stratfed.home.statements import SessionClaims
from stratfed.meters.calendar import NoSharedDaysError, played_days
from stratfed.meters.period import Period, period_of, period_until
from stratfed.models.interface import Codes
from stratfed.protocol.job import Job
from stratfed.protocol.messages import (
    Values,
    check_prices_told,
    checked,
    read_codes,
    read_cost,
    read_dates,
)
from stratfed.protocol.rolling import read_drawn, read_session_claims, write_period
from stratfed.scenario import RunError


class Agreed(NamedTuple):
    """What the homes' dates settle."""

    period: Period
    played: Dates
    """The dates that count in load figures. A plan has none."""


class _Answer(NamedTuple):
    claims: SessionClaims
    codes: Codes


class Settlement(NamedTuple):
    """A home's answer to its schedule."""

    cost: float
    """Its tariff on what it drew: per day or, for a plan, in all."""
    drawn_kw: Floats
    """(draws, its rows)."""
    short_kwh: float
    """In a plan: what its car needs beyond what fits."""


def agree_on_period(grid: Grid, job: Job, exchanges: Exchanges) -> Agreed:
    """Ask every home for its dates."""
    roll = exchanges.roll
    request: Values = {"is_a_plan": int(job.now is not None)}
    messages = exchanges.ask("query.dates", dict.fromkeys(roll.nodes, request))
    replies = grid.send_and_receive(messages, timeout=job.scenario.federation.deadline_s)
    dates_of = exchanges.good_answers(replies, lambda reply: read_dates(arrays_of(reply)))
    roll.check_quorum()
    if job.now is not None:
        first_reading = min(dates[0] for dates in dates_of.values())
        period = period_until(np.datetime64(job.now, "m"), first_reading)
        return Agreed(period, np.empty(0, "M8[D]"))
    try:
        played = played_days({str(node): dates for node, dates in dates_of.items()}).dates
    except NoSharedDaysError as apart:
        roll.remove(roll.nodes[apart.home], "it has none of the days that the others share")
        raise roll.start_again() from None
    period = period_of(played)
    return Agreed(period, period.operating(played))


class RollingStrategy(Strategy):
    """One of Flower's rounds, from the shared models: claims are its training, bills its test."""

    plans: list[RollingPlan]
    """One for each draw of the noise."""
    settlements: list[Settlement]
    """One for each home."""
    drawn_kw: Floats
    """(draws, rows)."""
    costs: list[float]
    """Each home's mean per day."""

    def __init__(self, job: Job, exchanges: Exchanges, period: Period) -> None:
        self.scenario = job.scenario
        self.exchanges = exchanges
        self.roll = exchanges.roll
        self.period = period
        self.operator = Operator(job.scenario, period, job.feeder)

    def summary(self) -> None:
        """Log the strategy's settings."""
        log(INFO, "\t└──> %d homes, %d days", len(self.roll.nodes), self.period.days)

    def configure_train(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        """Send each home the model of every refit, and ask for its claims and its codes."""
        self._models = arrays["models"].numpy()
        request = write_period(self.period) | {"models": self._models}
        return self.exchanges.ask("query", dict.fromkeys(self.roll.nodes, request))

    def aggregate_train(self, server_round: int, replies: Iterable[Message]) -> tuple[None, None]:
        """Schedule the sessions as they arrive. The plans stay on `self`."""
        answers = self.exchanges.all_answers(replies, self._read_claims).values()
        if len({answer.codes.shape for answer in answers}) > 1:
            raise RunError("The homes' codes differ in length. Check model.kind at each.")
        codes = np.stack([answer.codes for answer in answers], axis=1)
        claims = [answer.claims for answer in answers]
        self.plans = [
            self.operator.plan(self.operator.estimate(models, own), claims)
            for models, own in zip(self._models, codes, strict=True)
        ]
        return None, None

    def configure_evaluate(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        """Send each home its own schedule, and nobody else's."""
        by_draw = np.stack([plan.scheduled_kw for plan in self.plans])
        each_homes = self.plans[0].of_each_home(by_draw, len(self.roll.nodes))
        self._scheduled_kw = dict(zip(self.roll.nodes, each_homes, strict=True))
        period = write_period(self.period)
        requests = {node: period | {"charging_kw": kw} for node, kw in self._scheduled_kw.items()}
        return self.exchanges.ask("evaluate", requests)

    def aggregate_evaluate(self, server_round: int, replies: Iterable[Message]) -> MetricRecord:
        """Collect what the chargers drew and what that cost the homes, or bill them for it."""
        self.settlements = list(self.exchanges.all_answers(replies, self._read_bill).values())
        self.drawn_kw = np.hstack([own.drawn_kw for own in self.settlements])
        self.costs = [own.cost for own in self.settlements]
        if self.scenario.centre.billing != "as-drawn" and self.period.now is None:
            billing = billing_of(self.scenario)
            draws = zip(self.plans, self.drawn_kw, strict=True)
            bills = np.mean([billing(self.operator.ledger(*draw)) for draw in draws], axis=0)
            totals = np.bincount(self.plans[0].sessions.home, bills, len(self.costs))
            self.costs = (totals / self.period.operating_days).tolist()
        return MetricRecord({"mean-cost": float(np.mean(self.costs))})

    def _read_claims(self, reply: Message) -> _Answer:
        arrays = arrays_of(reply)
        check_prices_told(arrays, self.scenario.centre)
        operator = self.operator
        claims = read_session_claims(arrays, self.period, operator.timeline, operator.min_kw)
        return _Answer(
            claims, read_codes(arrays, operator.model, len(self._models), self.period.days)
        )

    def _read_bill(self, reply: Message) -> Settlement:
        arrays = arrays_of(reply)
        drawn_kw = read_drawn(arrays, self._scheduled_kw[reply.metadata.src_node_id])
        short_kwh = float(checked(arrays, "short_kwh", ())) if "short_kwh" in arrays else 0.0
        return Settlement(read_cost(arrays), drawn_kw, short_kwh)
