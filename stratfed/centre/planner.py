"""From shared models and the homes' codes to estimates, and from those to schedules."""

from collections.abc import Iterator

import numpy as np

from stratfed.arrays import Floats
from stratfed.centre.calibration import Calibration, Feeder
from stratfed.charging.schedule import Plan, Scheduler
from stratfed.home.statements import Claim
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
        terms = [claim.terms.on(days) for claim, days in played]
        self.scheduler = Scheduler(scenario.centre, alpha, terms, self.calendar.present)
        self.calibration: Calibration | None = None
        if feeder:
            training_days = played_days(dates_of, scenario.data.held_out, held_out=False)
            self.calibration = feeder.on(training_days, scenario)

    def plans(self, models: Floats, codes: list[Codes]) -> Iterator[Plan]:
        """A plan for each of `models`. `codes` holds each home's (models, own days, numbers)."""
        for number in range(len(models)):
            own_days_kw = [
                self.model.decode(models_for(home, models)[number], own[number])
                for home, own in enumerate(codes)
            ]
            estimates_kw = _on_days(self.calendar, own_days_kw)
            if self.calibration:
                total_kw = _on_days(self.calibration.days, own_days_kw).sum(axis=0)
                estimates_kw += self.calendar.shared_out(self.calibration.shift_kw(total_kw))
            yield self.scheduler.plan(estimates_kw)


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
