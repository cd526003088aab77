"""The reference evaluator: from shared models to an outcome, by the calls that Flower's apps make.

Homes encode their days, the centre plans, and homes pay. It honours every stage. The compiled paths
in `_fast` are tested against it.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stratfed.arrays import Dates, Floats, Ints
from stratfed.centre.calibration import Feeder
from stratfed.centre.planner import Planner, mean_model, models_for
from stratfed.charging.billing import billing_of
from stratfed.charging.schedule import Plan, Scheduler, mean_peak
from stratfed.game.outcome import Detail, Outcome
from stratfed.game.training import Trained
from stratfed.home.home import Home
from stratfed.home.lie import Lie
from stratfed.scenario import Scenario
from stratfed.scenario.schema import Centre


class Settled(NamedTuple):
    """One plan, measured on the truth."""

    charging_kw: Floats
    """(homes, days, slots), as drawn."""
    daily_cost: Floats
    """(homes, days); NaN where a home is absent."""
    outcome: Outcome


class Evaluator:
    """Where days are held out, it plays those if `held_out` is set, and else the training days.

    `lies` are the homes' lies other than their noise, which is in the models. Omitted: none.
    """

    def __init__(
        self,
        scenario: Scenario,
        homes: list[Home],
        feeder: Feeder | None,
        held_out: bool,
        lies: list[Lie] | None = None,
    ) -> None:
        self.lies = lies or [Lie()] * len(homes)
        self.billing = None if scenario.centre.billing == "as-drawn" else billing_of(scenario)
        self.scenario = scenario
        self.homes = homes
        self.meters = [home.meter for home in homes]
        self.planner = Planner(
            scenario,
            claims={home.id: home.claim(lie) for home, lie in zip(homes, self.lies, strict=True)},
            alpha=np.array([home.scenario.centre.alpha for home in homes]),
            feeder=feeder,
            held_out=held_out,
        )
        self.calendar = self.planner.calendar
        self.terms = [h.terms.on(days) for h, days in zip(homes, self.calendar.rows, strict=True)]
        """Each home's true terms on the played days."""

    @cached_property
    def load_kw(self) -> Floats:
        """(days, slots): the homes' true total, before charging."""
        return self.calendar.total(self.meters)

    def outcomes(self, models: Floats) -> Outcome:
        """The outcome of each of a batch of shared models."""
        cost = np.empty((len(models), len(self.homes)))
        believed_kw = np.empty(len(models))
        realised_kw = np.empty(len(models))
        for number, settled in enumerate(self._each(models)):
            cost[number] = settled.outcome.cost
            believed_kw[number] = settled.outcome.believed_peak_kw
            realised_kw[number] = settled.outcome.realised_peak_kw
        return Outcome(cost, believed_kw, realised_kw)

    def mean_cost_of(self, homes: Ints, around: Floats | None) -> Callable[[Floats], Floats]:
        """From a batch of models to some homes' mean cost under each.

        `around` is a model that they will be close to, which only a compiled path has a use for.
        """
        return lambda models: self.outcomes(models).cost[:, homes].mean(axis=1)

    def detail(self, trained: Trained) -> Detail:
        """One profile in full, from its reports and models for each draw."""
        draws = len(trained.models)
        charging_kw = np.zeros((*self.calendar.present.shape, self.scenario.data.slots))
        daily_cost = np.zeros(self.calendar.present.shape)
        feeder_charging_kw = []
        outcomes = []
        for settled in self._each(trained.models):
            charging_kw += settled.charging_kw
            daily_cost += settled.daily_cost
            feeder_charging_kw.append(settled.charging_kw.sum(axis=0))
            outcomes.append(settled.outcome)
        charging_kw /= draws
        return Detail(
            outcome=Outcome.mean_of(outcomes),
            reports=trained.reports.mean(axis=0),
            model=mean_model(trained.models),
            charging_kw=charging_kw,
            daily_cost=daily_cost / draws,
            feeder_charging_kw=np.array(feeder_charging_kw),
        )

    def settle(self, plan: Plan) -> Settled:
        """What a plan costs each home, and what it does to the feeder."""
        drawn_kw = np.zeros_like(plan.charging_kw)
        for place, home in enumerate(self.homes):
            is_present = self.calendar.present[place]
            own_kw = plan.charging_kw[place, is_present]
            drawn_kw[place, is_present] = home.draw(self.lies[place], self._dates_of(place), own_kw)
        if self.billing:
            daily_cost = self.planner.daily_bills(self.billing, plan.charging_kw, drawn_kw)
        else:
            daily_cost = self.tariff_costs(drawn_kw)
        outcome = Outcome(
            cost=np.nanmean(daily_cost, axis=1),
            believed_peak_kw=np.array(mean_peak(plan.believed_kw)),
            realised_peak_kw=np.array(realised_peak(self.load_kw, drawn_kw.sum(axis=0))),
        )
        return Settled(drawn_kw, daily_cost, outcome)

    def tariff_costs(self, drawn_kw: Floats) -> Floats:
        """(homes, days), NaN where a home is absent: its own cost of (homes, days, slots)."""
        daily_cost = np.full(self.calendar.present.shape, np.nan)
        for place, home in enumerate(self.homes):
            is_present = self.calendar.present[place]
            own_kw = drawn_kw[place, is_present]
            daily_cost[place, is_present] = home.daily_cost(self._dates_of(place), own_kw)
        return daily_cost

    def costs_without_charging(self) -> Floats:
        """(homes,): what each pays a day for its own load alone."""
        costs = np.zeros(len(self.homes))
        for place, home in enumerate(self.homes):
            if home.terms.delta:
                dates = self._dates_of(place)
                no_charging_kw = np.zeros((len(dates), self.scenario.data.slots))
                costs[place] = home.daily_cost(dates, no_charging_kw).mean()
        return costs

    def least_costs(self) -> Floats:
        """(homes,): each one's cost a day if it scheduled itself; NaN where no bound is known."""
        return np.array([self._least_cost(place) for place in range(len(self.homes))])

    def has_shared_interest(self) -> bool:
        """Whether all homes pay one price for shares of one schedule, and so gain together."""
        scheduler = self.planner.scheduler
        if not scheduler.pooled or not all(home.pays_a_bill for home in self.homes):
            return False
        (pool,) = scheduler.pools
        if pool.rule is None or pool.group.any():
            return False
        return all((terms.weights == self.terms[0].weights).all() for terms in self.terms)

    def _each(self, models: Floats) -> Iterator[Settled]:
        if not len(models):
            return iter([])
        codes = [
            home.codes(models_for(place, models), self.lies[place])
            for place, home in enumerate(self.homes)
        ]
        return map(self.settle, self.planner.plans(models, codes))

    def _dates_of(self, place: int) -> Dates:
        return self.calendar.dates[self.calendar.present[place]]

    def _least_cost(self, place: int) -> float:
        home = self.homes[place]
        dates = self._dates_of(place)
        if home.terms.norm == 1 or self.scenario.clients.cost:
            return home.least_bill(dates)
        # A centre with no term of its own, and the true days, minimises the home's cost.
        days = np.searchsorted(home.meter.dates, dates)
        always = np.ones((1, len(days)), bool)
        selfish = Scheduler(Centre(weights=0), np.ones(1), [home.terms.on(days)], always)
        plan = selfish.plan(home.meter.load_kw[days][None])
        return float(home.daily_cost(dates, plan.charging_kw[0]).mean())


def realised_peak(load_kw: Floats, charging_kw: Floats) -> float:
    """The mean daily peak in kW of the feeder's true load and its charging, (..., days, slots)."""
    return mean_peak(load_kw + charging_kw)
