"""Rolling operation in memory, by the calls that Flower's apps make."""

from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from stratfed.arrays import Dates, Floats
from stratfed.centre.aggregate import aggregator_of, weights_of
from stratfed.centre.calibration import Feeder
from stratfed.centre.operator import Operator, RollingPlan
from stratfed.charging.billing import billing_of
from stratfed.charging.fleet import Fleet
from stratfed.game.batches import all_cores, in_threads
from stratfed.game.outcome import Detail, Outcome
from stratfed.game.profiles import checked_lies
from stratfed.game.street import Charged, Street
from stratfed.game.training import draws_of
from stratfed.home.home import Home
from stratfed.home.lie import Lie
from stratfed.home.operating import OperatingHome, encode_days
from stratfed.meters.calendar import played_days
from stratfed.meters.period import Period, period_of
from stratfed.scenario import InputError, Scenario

WORK_PER_SESSION = 100_000
"""Roughly, in multiply-adds. It only sizes a study's tasks."""
ESTIMATES_KEPT = 4
"""Lies in needs and windows leave the estimate as it is, so a search meets the same ones again."""


class Estimated(NamedTuple):
    """What the centre makes of one profile's reports and codes."""

    reports: Floats
    """(homes, rows, slots): at the first fit, as a mean over draws."""
    models: Floats
    """(draws, refits, rows, slots)."""
    load_kw: list[Floats]
    """For each draw, (days, slots): the feeder's estimated load."""


class Federation:
    """Homes and a centre over a period: from the homes' lies to the centre's plans."""

    def __init__(
        self, scenario: Scenario, homes: list[Home], period: Period, feeder: Feeder | None
    ) -> None:
        self.period = period
        self.homes = [OperatingHome(home, period) for home in homes]
        self.weights = weights_of([home.days_trained for home in self.homes])
        self.aggregator = aggregator_of(scenario)
        self.operator = Operator(scenario, period, feeder)
        self._estimates: dict[bytes, Estimated] = {}

    @property
    def notes(self) -> Counter[str]:
        """How many of the homes' sessions were changed or left out, by reason."""
        return sum((home.notes for home in self.homes), Counter())

    def estimated(self, lies: list[Lie]) -> Estimated:
        """Homes report, the centre aggregates, homes encode their forecasts, the centre decodes."""
        key = b"".join(np.append(lie.noise_kw, lie.label_kw).tobytes() for lie in lies)
        estimated = self._estimates.get(key) or self._estimate(lies)
        others = [item for item in self._estimates.copy().items() if item[0] != key]
        self._estimates = dict([(key, estimated), *others][:ESTIMATES_KEPT])
        return estimated

    def plans(self, lies: list[Lie]) -> list[RollingPlan]:
        """One for each draw of the noise."""
        claims = [home.claim(lie) for home, lie in zip(self.homes, lies, strict=True)]
        return [self.operator.plan(load_kw, claims) for load_kw in self.estimated(lies).load_kw]

    def _estimate(self, lies: list[Lie]) -> Estimated:
        each = [home.report(lie).parameters for home, lie in zip(self.homes, lies, strict=True)]
        reports = np.stack(
            np.broadcast_arrays(*each), axis=2
        )  # (draws, refits, homes, rows, slots)
        models = self.aggregator.at_each_refit(reports, self.weights)
        told_kw = self._forecasts_kw
        if any(np.any(lie.label_kw) for lie in lies):
            told_kw = told_kw + np.stack([lie.label_kw for lie in lies])[:, None]
        load_kw = []
        for refits in models:
            codes = encode_days(self.operator.model, self.period, refits, told_kw)
            load_kw.append(self.operator.estimate(refits, codes))
        return Estimated(reports[:, 0].mean(axis=0), models, load_kw)

    @cached_property
    def _forecasts_kw(self) -> Floats:
        """(homes, days, slots)."""
        forecasts_kw = np.empty((len(self.homes), self.period.days, self.operator.timeline.slots))
        for place, home in enumerate(self.homes):
            forecasts_kw[place] = home.forecasts_kw()
        return forecasts_kw


class RollingRules:
    """How `Game` plays with `[cars]`: over the dates `played`, by default all that homes share."""

    def __init__(
        self,
        scenario: Scenario,
        homes: list[Home],
        fleet: Fleet,
        feeder: Feeder | None,
        threads: int | None,
        played: Dates | None = None,
    ) -> None:
        if played is None:
            played = played_days({home.id: home.priced_dates for home in homes}).dates
        self.played = played
        self.fleet = fleet
        self.feeder = feeder
        self.threads = threads or all_cores()
        self.federation = Federation(scenario, homes, period_of(played), feeder)
        self.street = Street(self.federation.homes, played)
        self.billing = billing_of(scenario)
        self.is_as_drawn = scenario.centre.billing == "as-drawn"
        self.weights = self.federation.weights
        self.calendar = self.street.calendar
        self.owners = self.street.owners
        self.draws = draws_of(scenario, homes)
        self.work = self.draws * WORK_PER_SESSION * max(1, len(self.street.sessions))

    @property
    def notes(self) -> Counter[str]:
        """How many sessions were changed or left out, by reason."""
        return self.fleet.notes + self.federation.notes

    @property
    def representatives(self) -> Floats:
        """(homes, rows, slots), at the first fit."""
        return np.stack([home.parameters[0] for home in self.federation.homes])

    def sessions_as_json(self) -> dict[str, Any]:
        """Where the sessions came from, and what became of them."""
        return {
            "origin": self.fleet.origin,
            "cars": len(self.owners),
            "scheduled": len(self.street.sessions),
            "notes": dict(self.notes),
        }

    def play_noise(self, noise: Floats) -> Outcome:
        """For a batch of profiles that lie in reports alone."""
        return self.play(checked_lies(Lie(noise), noise.shape[1:]))

    def play(self, lies: Lie) -> Outcome:
        """For a batch of profiles."""

        def outcome_of(number: int) -> Outcome:
            return Outcome.mean_of([charged.outcome for charged in self.operate(lies[number])])

        if not len(lies.timer):
            return Outcome(np.empty(lies.timer.shape), np.empty(0), np.empty(0))
        return Outcome.stacked(in_threads(outcome_of, range(len(lies.timer)), self.threads))

    def operate(self, profile: Lie) -> list[Charged]:
        """One profile's whole period, for each draw of the noise."""
        if profile.std_kw.any():
            raise InputError("A lie's std_kw is for the paper's game. Set noise.std_kw instead.")
        homes = self.federation.homes
        operator = self.federation.operator
        lies = [profile[place] for place in range(len(homes))]
        periods = []
        for plan in self.federation.plans(lies):
            schedules = zip(
                homes, lies, plan.of_each_home(plan.scheduled_kw, len(homes)), strict=True
            )
            drawn_kw = np.concatenate([home.draw(lie, own_kw) for home, lie, own_kw in schedules])
            bills = None if self.is_as_drawn else self.billing(operator.ledger(plan, drawn_kw))
            periods.append(
                self.street.measure(plan.sessions, drawn_kw, bills, operator.believed_kw(plan))
            )
        return periods

    def detail(self, profile: Lie) -> Detail:
        """One profile in full."""
        periods = self.operate(profile)
        estimated = self.federation.estimated([profile[n] for n in range(len(self.weights))])
        mean = Charged.mean_of(periods)
        return Detail(
            outcome=mean.outcome,
            reports=estimated.reports,
            model=estimated.models[:, 0].mean(axis=0),
            charging_kw=self.street.by_home_and_day(mean),
            daily_cost=self.street.daily_bills(mean, self.street.played_days),
            feeder_charging_kw=np.stack(
                [self.street.on_played_days(p.charging_kw) for p in periods]
            ),
        )

    def least_costs(self) -> Floats:
        """(homes,): each one's cost a day with a timer; NaN unless bills are as drawn."""
        if not self.is_as_drawn:
            return np.full(len(self.weights), np.nan)
        return self.street.with_timers().outcome.cost

    def has_shared_interest(self) -> bool:
        """Never, since homes have sessions of their own."""
        return False
