"""The centre in rolling operation: from codes to an estimated load, and on to schedules."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats
from stratfed.centre.calibration import Feeder
from stratfed.charging.billing import Ledger
from stratfed.charging.rolling import schedule_rolling
from stratfed.charging.sessions import Sessions
from stratfed.home.statements import SessionClaims
from stratfed.meters.period import Period
from stratfed.models.forecast import forecasts_for
from stratfed.models.interface import Codes, model_of
from stratfed.scenario import Scenario

CAUTION = 1.3
"""Cars are planned over this many times the estimate, since busy slots are also the uncertain ones.

Peaks barely change between 1.2 and 1.6."""
BLUR_HOURS = 1.0
"""A peak may come a little earlier or later than forecast, so the estimate is blurred this far."""


class RollingPlan(NamedTuple):
    """The centre's schedules for a whole period."""

    sessions: Sessions
    """As claimed, one home after another."""
    price: Floats
    """(rows,): money per kWh, where homes told it; else zero."""
    scheduled_kw: Floats
    """(rows,)."""
    estimate_kw: Floats
    """(days, slots): the feeder's estimated load, before charging."""

    def of_each_home(self, rows: Floats, homes: int) -> list[Floats]:
        """Values (..., rows), cut into each home's own."""
        first_sessions = np.searchsorted(self.sessions.home, np.arange(1, homes))
        return np.split(rows, self.sessions.edges[first_sessions], axis=-1)


class Operator:
    """The centre in rolling operation. `Game` and Flower's strategy call the same methods."""

    def __init__(self, scenario: Scenario, period: Period, feeder: Feeder | None) -> None:
        assert scenario.cars
        self.scenario = scenario
        self.min_kw = scenario.cars.min_kw
        self.period = period
        self.timeline = period.timeline(scenario)
        self.model = model_of(scenario)
        self.metered = feeder.days_in(period.dates, scenario) if feeder else None
        self._blur = _blur(scenario.data.slots)

    def estimate(self, models: Floats, codes: Codes) -> Floats:
        """(days, slots) in kW, from models (refits, rows, slots) and the codes of all homes.

        Codes are (homes, days, numbers).
        """
        parts = [
            self.model.decode_total(parameters, codes[:, days])
            for parameters, days in zip(models, self.period.days_of_models, strict=True)
        ]
        estimate_kw = np.concatenate(parts)
        if self.metered is None:
            return estimate_kw
        # Calibration: add the forecast of the estimate's own error, from the days before.
        dates = self.metered.dates
        error_kw = self.metered.load_kw - estimate_kw[np.searchsorted(self.period.dates, dates)]
        return estimate_kw + forecasts_for(self.period.dates, dates, error_kw)

    def plan(self, estimate_kw: Floats, claims: list[SessionClaims]) -> RollingPlan:
        """Schedule every home's claimed sessions, as they arrive."""
        sessions = of_all_homes([claim.sessions for claim in claims])
        history = of_all_homes([claim.history for claim in claims])
        price = np.concatenate([claim.price for claim in claims])
        lean_kw = self.scenario.centre.price_weight * len(claims) * price
        cautious_kw = CAUTION * np.einsum("ds,st->dt", estimate_kw, self._blur)
        scheduled_kw = schedule_rolling(
            sessions, history, self.timeline, cautious_kw, lean_kw, self.min_kw
        )
        return RollingPlan(sessions, price, scheduled_kw, estimate_kw)

    def believed_kw(self, plan: RollingPlan) -> Floats:
        """(steps,): the feeder's load as the centre sees it, charging included."""
        grid_kw = np.zeros((len(self.timeline.dates), self.timeline.slots))
        grid_kw[: self.period.days] = plan.estimate_kw
        charging_kw = plan.sessions.total_kw(plan.scheduled_kw, len(self.timeline))
        return self.timeline.along(grid_kw) + charging_kw

    def ledger(self, plan: RollingPlan, drawn_kw: Floats) -> Ledger:
        """What the billing stage sees, once the chargers have drawn `drawn_kw`, (rows,)."""
        sessions = plan.sessions
        return Ledger(
            hours=self.timeline.hours,
            home=sessions.home,
            claimed_kwh=sessions.need * self.timeline.hours,
            edges=sessions.edges,
            step=sessions.step_of_row,
            price=plan.price,
            offered_kw=sessions.by_row(sessions.limit_kw),
            scheduled_kw=plan.scheduled_kw,
            drawn_kw=drawn_kw,
        )


def of_all_homes(each_homes: list[Sessions]) -> Sessions:
    """One home's sessions after another's, each marked with its home's place."""
    counts = [len(own) for own in each_homes]
    return replace(Sessions.joined(each_homes), home=np.repeat(np.arange(len(counts)), counts))


def _blur(slots: int) -> Floats:
    """(slots, slots): weights that fall to zero over BLUR_HOURS either side, round midnight too."""
    hours = np.arange(slots) * 24 / slots
    apart = np.abs((hours[:, None] - hours + 12) % 24 - 12)
    weights = np.maximum(1 - apart / BLUR_HOURS, 0)
    return weights / weights.sum(axis=0)
