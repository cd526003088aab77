"""The centre: from codes to an estimated load, on to schedules, and from what was drawn to bills.

`Game` and Flower's strategy call the same methods.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from stratfed.arrays import Flags, Floats, Ints
from stratfed.centre.calibration import Feeder, calibration_of
from stratfed.centre.payment import Payment
from stratfed.centre.step import scheduled_by
from stratfed.centre.tonight import schedule_from_now
from stratfed.charging.billing import billing_of, ledger_of
from stratfed.charging.claim import Claim
from stratfed.charging.schedulers.interface import kind_of_scheduler
from stratfed.compiled import compiled
from stratfed.home.statements import Coded, days_of_each_fit
from stratfed.meters.period import Period
from stratfed.models.interface import Codes
from stratfed.models.users_model import model_of
from stratfed.scenario import Scenario
from stratfed.scenario.stages import is_users

Schedule = Callable[[Floats], Floats]
"""From an estimate (1 or homes, days, slots) to the power in the slots of `claim.real`, in kW."""


class Centre:
    """For some homes over a period.

    Attributes:
        billing: None where each home pays its own cost on what it drew.
        asks_for_past: Whether homes code their days a second time, for calibration.
    """

    def __init__(
        self, scenario: Scenario, period: Period, homes: int, feeder: Feeder | None
    ) -> None:
        keys = scenario.centre
        self.scenario = scenario
        self.period = period
        self.homes = homes
        self.model = model_of(scenario)
        self.scheduler = kind_of_scheduler(scenario)
        self.billing = None if keys.billing == "as-drawn" else billing_of(scenario)
        self.calibration = None
        if feeder and keys.calibrate:
            self.calibration = calibration_of(scenario, period, feeder)
        self.metered_kw = None
        if feeder and keys.live_meter:
            self.metered_kw = feeder.along(period.timeline)
        self.payment = None
        if feeder and keys.payment and len(period.played):
            self.payment = Payment(scenario, period, feeder)
        self.asks_for_past = bool(self.calibration and self.calibration.asks_for_past)
        self.estimates_each_home = (
            keys.scope == "home" or np.any(keys.alpha) or is_users(keys.scheduler)
        )

    def models_for(self, home: int, models: Floats) -> Floats:
        """(models, fits, *shape): those sent to a home. Under leave-one-out it has its own."""
        return models[:, :, home] if self.scenario.centre.leave_one_out else models

    def mean_model(self, models: Floats) -> Floats:
        """The mean of one fit's models over draws and, under leave-one-out, over homes."""
        return models.mean(axis=(0, 1) if self.scenario.centre.leave_one_out else 0)

    def estimate(self, models: Floats, coded: Coded, weights: Floats, number: int) -> Floats:
        """The load under one of `models`, in kW: (homes, days, slots), or (1, days, slots).

        It is the feeder's total wherever the scheduler needs no more.
        """
        is_told = weights[coded.home] > 0
        estimate_kw = self._decoded(models[number], coded, coded.codes[number], is_told)
        if self.calibration:
            past_kw = estimate_kw
            if coded.past is not coded.codes:
                past_kw = self._decoded(models[number], coded, coded.past[number], is_told)
            correction_kw = self.calibration.correction_kw(past_kw.sum(axis=0))
            if self.estimates_each_home:  # it is split evenly among the homes that told of each day
                each_kw = (
                    correction_kw
                    / np.bincount(coded.day, minlength=self.period.days).clip(1)[:, None]
                )
                estimate_kw[coded.home, coded.day] += each_kw[coded.day]
            else:
                estimate_kw += correction_kw
        return estimate_kw

    def schedule_for(self, claim: Claim, each_homes: list[Claim]) -> Schedule:
        """For the claim of all homes together or, with home scope, for each one's on its own."""
        if self.scenario.centre.scope == "feeder":
            return self._schedule_for(self.scenario, claim)
        alphas = np.broadcast_to(self.scenario.centre.alpha, self.homes).tolist()
        alone = [
            self._schedule_for(self.scenario.replaced({"centre.alpha": alpha}), own)
            for alpha, own in zip(alphas, each_homes, strict=True)
        ]
        return partial(_each_alone, alone)

    def bills(
        self, claim: Claim, weights: Floats, scheduled_kw: Floats, drawn_kw: Floats
    ) -> Floats:
        """(sessions,), under its billing. A home that takes no part pays its tariff."""
        assert self.billing
        ledger = ledger_of(claim, self.period.timeline.hours, scheduled_kw, drawn_kw)
        if weights.all():
            return self.billing(ledger)
        return np.where(weights[ledger.home] > 0, self.billing(ledger), ledger.tariff_cost())

    def payments(self, weights: Floats, reports: Floats, models: Floats, coded: Coded) -> Floats:
        """(draws, homes): each home's under `centre.payment`, per day."""
        assert self.payment
        estimate = partial(self.estimate, models, coded, weights)
        return self.payment(weights, reports, models, coded, estimate)

    def believed_kw(self, estimate_kw: Floats, charging_kw: Floats) -> Floats:
        """(steps,): the feeder's load as the centre sees it, with its scheduled `charging_kw`."""
        timeline = self.period.timeline
        grid_kw = np.zeros((len(timeline.dates), timeline.slots))
        grid_kw[: self.period.days] = estimate_kw.sum(axis=0)
        return timeline.along(grid_kw) + charging_kw

    def _schedule_for(self, scenario: Scenario, claim: Claim) -> Schedule:
        if self.period.now is not None:
            return partial(schedule_from_now, scenario, self.period, claim)
        return partial(scheduled_by, self.scheduler(scenario, self.period, claim, self.metered_kw))

    def _decoded(self, models: Floats, coded: Coded, codes: Codes, is_told: Flags) -> Floats:
        """`models` holds one draw's. A home-day that is not told counts as the others' mean."""
        days = self.period.days
        parts = self.homes if self.estimates_each_home else 1
        estimate_kw = np.zeros((parts * days, self.period.slots))
        place = coded.day + days * coded.home if self.estimates_each_home else coded.day
        for parameters, own in zip(models, days_of_each_fit(self.period, coded.day), strict=True):
            groups = [(parameters, is_told[own])]
            if self.scenario.centre.leave_one_out:
                groups = [
                    (its, is_told[own] & (coded.home[own] == h)) for h, its in enumerate(parameters)
                ]
            for shared, is_its in groups:
                if is_its.any():
                    days_kw = self.model.decode(shared, codes[own][is_its])
                    add_to_days(days_kw, place[own][is_its], estimate_kw)

        by_part_kw = estimate_kw.reshape(parts, days, -1)
        if not is_told.all():
            told_each_day = np.bincount(coded.day[is_told], minlength=days).clip(1)
            mean_kw = by_part_kw.sum(axis=0) / told_each_day[:, None]
            add_to_days(mean_kw[coded.day[~is_told]], place[~is_told], estimate_kw)
        return by_part_kw


@compiled()
def add_to_days(estimates_kw: Floats, day_of: Ints, total_kw: Floats) -> None:
    """Add each of some home-days' estimates (home-days, slots) to its day in `total_kw`."""
    for home_day in range(len(day_of)):
        day = day_of[home_day]
        for slot in range(total_kw.shape[1]):
            total_kw[day, slot] += estimates_kw[home_day, slot]


def _each_alone(schedules: list[Schedule], estimate_kw: Floats) -> Floats:
    each = zip(schedules, estimate_kw, strict=True)
    return np.concatenate([schedule(own_kw[None]) for schedule, own_kw in each])
