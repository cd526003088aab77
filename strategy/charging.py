"""The second strategy of a run: homes claim, the centre schedules, and homes bill."""

from collections.abc import Iterable, Iterator
from logging import INFO
from typing import NamedTuple

import numpy as np
from flwr.app import ArrayRecord, ConfigRecord, Message, MetricRecord
from flwr.common import log
from flwr.serverapp import Grid
from flwr.serverapp.strategy import Strategy

from strategy.exchange import Exchanges, arrays_of
from stratfed.arrays import Floats
from stratfed.centre.planner import Planner, models_for
from stratfed.charging.billing import billing_of
from stratfed.charging.schedule import Plan, mean_peak
from stratfed.home.statements import Claim, DayCodes
from stratfed.meters.calendar import NoSharedDaysError
from stratfed.models.interface import model_of
from stratfed.protocol.job import Job
from stratfed.protocol.messages import (
    Values,
    check_prices_told,
    read_claim,
    read_cost,
    read_day_codes,
)
from stratfed.protocol.rolling import read_drawn
from stratfed.scenario.per_home import per_home


class _Answer(NamedTuple):
    claim: Claim
    codes: DayCodes


class ChargingStrategy(Strategy):
    """One of Flower's rounds, from the shared models: claims are its training, bills its test.

    Where days are held out, it plays those if `held_out` is set, and else the training days.
    """

    planner: Planner
    charging_kw: Floats
    """(draws, homes, days, slots)."""
    drawn_kw: Floats
    """The same, as the chargers drew it."""
    believed_peak_kw: float
    costs: list[float]
    """Each home's mean per day."""

    def __init__(self, job: Job, exchanges: Exchanges, held_out: bool = True) -> None:
        self.job = job
        self.exchanges = exchanges
        self.roll = exchanges.roll
        self.held_out = held_out
        self.model = model_of(job.scenario)
        alphas = per_home(job.scenario, "centre.alpha", len(self.roll.roster))
        in_the_run = zip(self.roll.nodes, self.roll.places, strict=True)
        self._alpha_of = {node: alphas[place] for node, place in in_the_run}

    def summary(self) -> None:
        """Log the strategy's settings."""
        log(INFO, "\t└──> %d homes, %s scope", len(self.roll.nodes), self.job.scenario.centre.scope)

    def configure_train(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        """Send each home the shared models, and ask for its claim and its codes."""
        return self.ask_for_claims(arrays["models"].numpy())

    def aggregate_train(self, server_round: int, replies: Iterable[Message]) -> tuple[None, None]:
        """Schedule every home's charging. The plan stays on `self`; the models do not change."""
        plans = list(self.plans(replies))
        self.charging_kw = np.stack([plan.charging_kw for plan in plans])
        self.believed_peak_kw = float(np.mean([mean_peak(plan.believed_kw) for plan in plans]))
        return None, None

    def configure_evaluate(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> Iterable[Message]:
        """Send each home its own schedule."""
        schedules = {
            node: self.schedule_of(home, self.charging_kw[:, home])
            for home, node in enumerate(self.roll.nodes)
        }
        return self.exchanges.ask("evaluate", schedules)

    def aggregate_evaluate(self, server_round: int, replies: Iterable[Message]) -> MetricRecord:
        """Collect what the chargers drew and what that cost the homes, or bill them for it."""
        present = self.planner.calendar.present
        place_of = {node: place for place, node in enumerate(self.roll.nodes)}
        self.drawn_kw = self.charging_kw.copy()

        def read(reply: Message) -> float:
            arrays = arrays_of(reply)
            home = place_of[reply.metadata.src_node_id]
            own_kw = self.drawn_kw[:, home]
            own_kw[:, present[home]] = read_drawn(arrays, own_kw[:, present[home]])
            return read_cost(arrays)

        self.costs = list(self.exchanges.all_answers(replies, read).values())
        if self.job.scenario.centre.billing != "as-drawn":
            billing = billing_of(self.job.scenario)
            draws = zip(self.charging_kw, self.drawn_kw, strict=True)
            bills = [self.planner.daily_bills(billing, *charging_kw) for charging_kw in draws]
            self.costs = np.nanmean(bills, axis=(0, 2)).tolist()
        mean_cost = float(np.mean(self.costs))
        return MetricRecord({"mean-cost": mean_cost, "believed-peak-kw": self.believed_peak_kw})

    def ask_for_claims(self, models: Floats) -> list[Message]:
        """Ask each home what its car needs, and for its days' codes under each of `models`.

        These are Flower's "query" messages, since homes learn nothing from them.
        """
        self._models = models
        requests: dict[int, Values] = {
            node: {"models": models_for(home, models)} for home, node in enumerate(self.roll.nodes)
        }
        return self.exchanges.ask("query", requests)

    def plans(self, replies: Iterable[Message]) -> Iterator[Plan]:
        """A plan for each model, from the replies to `ask_for_claims`."""
        answers = list(self.exchanges.all_answers(replies, self._read).values())
        claims = {home: own.claim for home, own in zip(self.roll.ids, answers, strict=True)}
        scenario = self.job.scenario
        alpha = np.array([self._alpha_of[node] for node in self.roll.nodes])
        try:
            self.planner = Planner(scenario, claims, alpha, self.job.feeder, self.held_out)
        except NoSharedDaysError as apart:
            node = self.roll.nodes[apart.home]
            self.roll.remove(node, "it has none of the days that the others share")
            raise self.roll.start_again() from None
        return self.planner.plans(self._models, [own.codes for own in answers])

    def schedule_of(self, home: int, charging_kw: Floats) -> Values:
        """What a home is sent of its charging (..., days, slots): its own days alone."""
        calendar = self.planner.calendar
        is_present = calendar.present[home]
        dates = calendar.dates[is_present].astype(np.int64)
        return {"dates": dates, "charging_kw": charging_kw[..., is_present, :]}

    def _read(self, reply: Message) -> _Answer:
        arrays = arrays_of(reply)
        own_alpha = {"alpha": self._alpha_of[reply.metadata.src_node_id]}
        check_prices_told(arrays, self.job.scenario.centre.model_copy(update=own_alpha))
        claim = read_claim(arrays, self.job.scenario.data.slots)
        return _Answer(
            claim, read_day_codes(arrays, self.model, len(self._models), len(claim.dates))
        )
