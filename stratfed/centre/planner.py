"""From shared models and the homes' labels to estimates, and from those to schedules."""

from collections.abc import Iterator

import numpy as np

from stratfed.arrays import Dates, Floats, Ints
from stratfed.centre.calibration import Feeder
from stratfed.charging.schedule import Plan, Scheduler
from stratfed.charging.terms import Terms
from stratfed.meters.calendar import Calendar, played_days
from stratfed.models.blocks import decode
from stratfed.scenario import Scenario


class Planner:
    def __init__(
        self,
        scenario: Scenario,
        dates_of: dict[str, Dates],
        terms: list[Terms],
        alpha: Floats,
        feeder: Feeder | None,
        held_out: bool,
    ) -> None:
        """It plans the `held_out` days, if there are any, or else the training days."""
        self.calendar = calendar = played_days(dates_of, scenario.data.held_out, held_out)
        self.terms = [own.on(rows) for own, rows in zip(terms, calendar.rows, strict=True)]
        self.scheduler = Scheduler(scenario.centre, alpha, self.terms, calendar.present)
        self.metered: tuple[Calendar, Floats] | None = None
        if feeder:
            self.metered = feeder.on(played_days(dates_of, scenario.data.held_out, False), scenario)

    def plans(self, models: Floats, labels: list[Ints]) -> Iterator[Plan]:
        """`labels` holds each home's (models, own days, blocks)."""
        for number, model in enumerate(models):
            own = [home[number] for home in labels]
            estimates = _estimates(model, own, self.calendar)
            if self.metered:
                days, mean_kw = self.metered
                shift = mean_kw - _estimates(model, own, days).sum(axis=0).mean(axis=0)
                estimates += self.calendar.shared_out(shift)
            yield self.scheduler.plan(estimates)


def model_for(home: int, models: Floats) -> Floats:
    """Under leave-one-out each home has its own: (profiles, homes, clusters, slots)."""
    return models[:, home] if models.ndim == 4 else models


def _estimates(model: Floats, labels: list[Ints], calendar: Calendar) -> Floats:
    """(homes, days, slots); zero where a home is absent."""
    estimates = np.empty((*calendar.rows.shape, model.shape[-1]))
    for home, rows in enumerate(calendar.rows):
        estimates[home] = decode(model_for(home, model[None])[0], labels[home][rows])
    estimates[~calendar.present] = 0
    return estimates
