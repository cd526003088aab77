"""The general path: from shared models to an outcome, step by step as on Flower."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.centre.calibration import feeder_of
from stratfed.centre.planner import Planner, model_for
from stratfed.charging.bills import daily_cost
from stratfed.charging.schedule import Plan, Scheduler, mean_peak
from stratfed.home.home import Home
from stratfed.scenario import Scenario
from stratfed.scenario.schema import Centre


class Stepwise:
    def __init__(self, scenario: Scenario, homes: list[Home], held_out: bool) -> None:
        self.scenario, self.homes, self.meters = scenario, homes, [home.meter for home in homes]
        self.planner = planner = Planner(
            scenario,
            {meter.id: meter.dates for meter in self.meters},
            [home.terms for home in homes],
            np.array([home.scenario.centre.alpha for home in homes]),
            feeder_of(scenario, self.meters),
            held_out,
        )
        self.calendar, self.terms, self.scheduler = (
            planner.calendar,
            planner.terms,
            planner.scheduler,
        )

    @cached_property
    def load_kw(self) -> Floats:
        """(days, slots): the homes' true total, before charging."""
        return self.calendar.total(self.meters)

    def each(self, models: Floats) -> Iterator[tuple[Floats, Floats, list[float]]]:
        """For each model: the schedules, the costs (homes, days), and the two peaks."""
        labels = [home.label(model_for(i, models)) for i, home in enumerate(self.homes)]
        return map(self.outcome_of, self.planner.plans(models, labels))

    def outcome_of(self, plan: Plan) -> tuple[Floats, Floats, list[float]]:
        calendar, present = self.calendar, self.calendar.present
        cost = np.full(present.shape, np.nan)
        for i, (home, here) in enumerate(zip(self.homes, present, strict=True)):
            cost[i, here] = home.daily_cost(calendar.dates[here], plan.charging_kw[i, here])
        realised = self.load_kw + plan.charging_kw.sum(axis=0)
        return plan.charging_kw, cost, [mean_peak(plan.believed_kw), mean_peak(realised)]

    def play(self, models: Floats) -> Floats:
        """(models, homes + 2): each home's cost, then the believed and the realised peak."""
        results = [[*np.nanmean(cost, axis=1), *peaks] for _, cost, peaks in self.each(models)]
        return np.reshape(results, (len(models), len(self.homes) + 2))

    def mean_cost_of(self, homes: Ints, around: Floats | None) -> Callable[[Floats], Floats]:
        return lambda models: self.play(models)[:, homes].mean(axis=1)

    def own_load_bills(self) -> Floats:
        """(homes,): what each pays before any charging."""
        return np.array(
            [
                daily_cost(home.terms.on(rows), np.zeros(1), home.meter.load_kw[rows]).mean()
                if home.terms.delta
                else 0.0
                for home, rows in self._played_rows()
            ]
        )

    def least_costs(self) -> Floats:
        """(homes,): each one's cost if it scheduled itself; NaN for a user's own cost."""
        costs = []
        for home, rows in self._played_rows():
            terms, load_kw = home.terms.on(rows), home.meter.load_kw[rows]
            if terms.norm == 1 or self.scenario.clients.cost:
                costs.append(home.least_bill(home.meter.dates[rows]))
            else:
                selfish = Scheduler(Centre(weights=0), np.ones(1), [terms], rows[None] >= 0)
                plan = selfish.plan(load_kw[None])
                costs.append(daily_cost(terms, plan.charging_kw[0], load_kw).mean())
        return np.array(costs)

    def _played_rows(self) -> Iterator[tuple[Home, Ints]]:
        for home, rows in zip(self.homes, self.calendar.rows, strict=True):
            yield home, rows[rows >= 0]
