"""The dates of rolling operation: which only train, and when the shared model is refitted."""

import re
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from stratfed.arrays import Dates
from stratfed.meters.timeline import Timeline
from stratfed.scenario import InputError, Scenario

TRAINING_DAYS = 56
"""Eight weeks, or a third of a shorter period. Each fit looks back this far, too."""
REFIT_DAYS = 28
"""Refits fall on dates that are multiples of this since 1970, so that all runs agree on them."""
LONGEST_STAY_DAYS = 14
"""A car that stays longer is charged within this time."""
FEWEST_DAYS_FOR_A_PLAN = 14
"""With fewer before the last refit's date, a plan fits the model afresh."""


@dataclass(frozen=True)
class Period:
    """Sessions may begin on `days` dates from `first`."""

    first: np.datetime64
    days: int
    refits: tuple[int, ...]
    """The days, counted from 0, on which a new model takes over. Those before the first train."""
    now: np.datetime64 | None = None
    """Set for a plan: the minute, on the wall clock, at which it is made."""

    @property
    def dates(self) -> Dates:
        """(days,)."""
        return self.first + np.arange(self.days)

    @property
    def operating_days(self) -> int:
        """How many come after the training days. Costs per day are means over these."""
        return self.days - self.refits[0]

    @property
    def days_of_models(self) -> list[slice]:
        """The days that each model codes. The first model codes the training days too."""
        edges = [0, *self.refits[1:], self.days]
        return [slice(edges[number], edges[number + 1]) for number in range(len(self.refits))]

    def operating(self, dates: Dates) -> Dates:
        """Those of some dates that come after the training days."""
        return dates[dates >= self.first + self.refits[0]]

    def timeline(self, scenario: Scenario) -> Timeline:
        """Its steps, with room at the end for the last cars to finish."""
        days = self.days + LONGEST_STAY_DAYS + 1
        return _timeline(self.first, days, scenario.data.slots, scenario.data.timezone)

    def first_step(self, timeline: Timeline) -> int:
        """The first step that the centre schedules."""
        if self.now is None:
            return int(timeline.day_starts[self.refits[0]])
        return int(timeline.first_step_from(np.array([self.now]))[0])


def period_of(played: Dates) -> Period:
    """For a study: from the first of the dates that homes share to the last."""
    days = int((played[-1] - played[0]).astype(int)) + 1
    training_days = min(TRAINING_DAYS, days // 3)
    if not training_days:
        raise InputError(f"With [cars], homes must share 3 days or more, and these share {days}.")
    day_numbers = played[0].astype(int) + np.arange(days)
    on_the_grid = np.flatnonzero(day_numbers % REFIT_DAYS == 0)
    later_refits = on_the_grid[on_the_grid > training_days].tolist()
    return Period(played[0], days, (training_days, *later_refits))


def minute_of(at: str | datetime | None, zone: str | None) -> np.datetime64:
    """The time `at`, or else the present, as a minute on the wall clock of `zone`."""
    Timeline(np.datetime64("2000-01-01"), 1, 24, zone)  # refuses an unknown zone
    now = datetime.now(ZoneInfo(zone) if zone else None).replace(tzinfo=None)
    if at is None:
        return np.datetime64(now, "m")
    text = str(at)
    if re.fullmatch(r"\d?\d:\d\d", text):  # a time of day alone is today's
        text = f"{now.date()}T{text.zfill(5)}"
    try:
        time = at if isinstance(at, datetime) else datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f"--at {at}: write the time as 2027-01-04T18:30, or as 18:30 for today."
        ) from None
    if time.tzinfo and not zone:
        raise InputError(f"--at {at} has a UTC offset. Set data.timezone, or omit the offset.")
    if time.tzinfo and zone:
        time = time.astimezone(ZoneInfo(zone))
    return np.datetime64(time.replace(tzinfo=None), "m")


def period_until(now: np.datetime64, first_reading: np.datetime64) -> Period:
    """For a plan: the recent past, with the one model that is in use at the minute `now`."""
    today = now.astype("M8[D]")
    refit = today - today.astype(int) % REFIT_DAYS
    if refit < first_reading + FEWEST_DAYS_FOR_A_PLAN:
        refit = today
    first = refit - TRAINING_DAYS
    days = int((today - first).astype(int)) + 1
    return Period(first, days, (TRAINING_DAYS,), now)


_timeline = lru_cache(maxsize=8)(Timeline)
