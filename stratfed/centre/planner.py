"""From shared models and the homes' codes to estimates, and from those to schedules."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from stratfed.arrays import Floats
from stratfed.centre.calibration import Calibration, Feeder
from stratfed.charging.billing import Billing, Ledger
from stratfed.charging.schedule import Plan, Scheduler
from stratfed.home.statements import Claim, DayCodes
from stratfed.meters.calendar import Calendar, played_days
from stratfed.models.interface import Codes, model_of
from stratfed.scenario import Scenario


class Planner:
    """The centre's side of the paper's game, in which each day is scheduled on its own.

    `claims` are by home id, and `alpha` is (homes,). Where days are held out, it plans those if
    `held_out` is set, and else the training days.
    """

    def __init__(
        self,
        scenario: Scenario,
        claims: dict[str, Claim],
        alpha: Floats,
        feeder: Feeder | None,
        held_out: bool,
    ) -> None:
        dates_of = {home: claim.dates for home, claim in claims.items()}
        self.model = model_of(scenario)
        self.calendar = played_days(dates_of, scenario.data.held_out, held_out)
        played = zip(claims.values(), self.calendar.rows, strict=True)
        self.terms = [claim.terms.on(days) for claim, days in played]
        self.scheduler = Scheduler(scenario.centre, alpha, self.terms, self.calendar.present)
        self.calibration: Calibration | None = None
        if feeder:
            training_days = played_days(dates_of, scenario.data.held_out, held_out=False)
            self.calibration = feeder.on(training_days, scenario)

    def plans(self, models: Floats, codes: list[DayCodes]) -> Iterator[Plan]:
        """A plan for each of `models`, from each home's codes."""
        is_one_story = all(own.past is own.scheduled for own in codes)
        for number in range(len(models)):
            own_days_kw = self._decoded(models, number, [own.scheduled for own in codes])
            estimates_kw = _on_days(self.calendar, own_days_kw)
            if self.calibration:
                if not is_one_story:
                    own_days_kw = self._decoded(models, number, [own.past for own in codes])
                total_kw = _on_days(self.calibration.days, own_days_kw).sum(axis=(0, 1))
                estimates_kw += self.calendar.shared_out(self.calibration.shift_kw(total_kw))
            yield self.scheduler.plan(estimates_kw)

    def daily_bills(self, billing: Billing, scheduled_kw: Floats, drawn_kw: Floats) -> Floats:
        """(homes, days), NaN where a home is absent; from charging (homes, days, slots)."""
        present = self.calendar.present
        ledger = replace(
            self._ledger_before_charging,
            scheduled_kw=scheduled_kw[present].ravel(),
            drawn_kw=drawn_kw[present].ravel(),
        )
        bills = np.full(present.shape, np.nan)
        bills[present] = billing(ledger)
        return bills

    @cached_property
    def _ledger_before_charging(self) -> Ledger:
        present = self.calendar.present
        home, day = np.nonzero(present)
        slots = len(self.terms[0].offered_kw)
        hours = 24 / slots
        shape = len(self.calendar.dates), slots
        price = np.stack([np.broadcast_to(own.weights, shape) for own in self.terms])
        return Ledger(
            hours=hours,
            home=home,
            claimed_kwh=hours * np.array([own.need for own in self.terms])[home],
            edges=slots * np.arange(len(home) + 1),
            step=(slots * day[:, None] + np.arange(slots)).ravel(),
            price=price[present].ravel() / hours,
            offered_kw=np.array([own.offered_kw for own in self.terms])[home].ravel(),
            scheduled_kw=np.empty(0),
            drawn_kw=np.empty(0),
        )

    def _decoded(self, models: Floats, number: int, codes: list[Codes]) -> list[Floats]:
        """Each home's estimated days, (own days, slots), under one of the models."""
        return [
            self.model.decode(models_for(home, models)[number], own[number])
            for home, own in enumerate(codes)
        ]


def models_for(home: int, models: Floats) -> Floats:
    """(models, rows, slots): those that a home is sent. Under leave-one-out each has its own."""
    is_one_per_home = models.ndim == 4
    return models[:, home] if is_one_per_home else models


def mean_model(models: Floats) -> Floats:
    """(rows, slots): the mean over draws and, under leave-one-out, over homes."""
    return models.reshape(-1, *models.shape[-2:]).mean(axis=0)


def _on_days(calendar: Calendar, own_days_kw: list[Floats]) -> Floats:
    """(homes, days, slots), from each home's (own days, slots); zero where a home is absent."""
    return np.stack([calendar.align(home, own) for home, own in enumerate(own_days_kw)])
