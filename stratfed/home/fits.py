"""The days that a home fits its model to, and how often it does."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Self

import numpy as np

from stratfed.arrays import Dates, Floats
from stratfed.home.home import Home
from stratfed.meters import Meter
from stratfed.meters.period import TRAINING_DAYS, Period
from stratfed.models.forecast import calendar_groups, forecast_of
from stratfed.models.groups import Groups, groups_of
from stratfed.models.kmeans import KMeans, Step
from stratfed.models.users_model import UsersModel, model_of
from stratfed.scenario import InputError


class Fits(ABC):
    """One home's learning over a period. There is a fit for each of `period.refits`.

    Attributes:
        meter: What refits learn from. At a deployed home, each day is as it was first read.
    """

    def __init__(self, home: Home, period: Period) -> None:
        self.home = home
        self.period = period
        self.model = model_of(home.scenario)
        self.forecast = forecast_of(home.scenario)
        self._told_days: list[Floats] | None = None
        self.meter = home.meter
        if home.stored_fit and home.stored_fit.dates is not None:
            self.meter = Meter(home.id, home.stored_fit.dates, home.stored_fit.days_kw)

    @cached_property
    @abstractmethod
    def days_trained(self) -> int:
        """The home's weight in the shared model."""

    @abstractmethod
    def days_of_each(self) -> list[Floats]:
        """For each fit, its true days in kW, as `with_past` gives them."""

    @abstractmethod
    def fit(self, days_kw: Floats) -> Floats:
        """The parameters of one fit."""

    @cached_property
    def parameters(self) -> Floats:
        """(fits, *shape): its model in the first round."""
        stored = self.home.stored_fit
        if stored and stored.parameters is not None and self._told_days is None:
            return stored.parameters[None]
        if isinstance(self.model, KMeans) and self.home.scenario.model.rounds > 1:
            return np.stack([self.fit(groups.as_days()) for groups in self._groups])
        each = [self.fit(days_kw) for days_kw in self._told_days or self.days_of_each()]
        if any(own.shape != each[0].shape for own in each):
            raise InputError("model.kind must fit parameters of the same shape every time.")
        return np.stack(each)

    @property
    def shape(self) -> tuple[int, ...]:
        """Of its parameters."""
        rows = self.model.rows
        return (rows, self.period.slots) if rows else self.parameters.shape[1:]

    def step(self, shared: Floats) -> Step:
        """A later round from shared models (models, fits, *shape). It keeps those two axes."""
        if isinstance(self.model, UsersModel):
            parameters = np.empty_like(shared)
            for number, fit in np.ndindex(shared.shape[:2]):
                parameters[number, fit] = self.model.train_on(shared[number, fit], self._days[fit])
            return Step(parameters, None)
        assert isinstance(self.model, KMeans)  # blocks have no later rounds
        steps = [self.model.step(shared[:, fit], groups) for fit, groups in enumerate(self._groups)]
        return Step(*(np.array(field).swapaxes(0, 1) for field in zip(*steps, strict=True)))

    @cached_property
    def spread_kw(self) -> Floats:
        """(fits, slots): the root mean square error of its forecasts in the weeks before each fit.

        As in `Forecast.to_fit`, only whole groups of days count, so that none shows alone.
        """
        meter = self.meter
        size = self.forecast.min_days
        squares = (meter.load_kw - self.forecast.on(meter.dates, meter)) ** 2
        members = calendar_groups(meter.dates, size)
        members = members[members[:, 0] >= size]  # the first days have no forecast
        spread_kw = np.zeros((len(self.period.refits), self.period.slots))
        for fit, day in enumerate(self.period.refits):
            age = self.period.first + day - meter.dates[members[:, -1]]
            recent = members[(age > 0) & (age <= TRAINING_DAYS)]
            if len(recent):
                by_slot = squares[recent].mean(axis=(0, 1))
                with_neighbours = (np.roll(by_slot, 1) + by_slot + np.roll(by_slot, -1)) / 3
                spread_kw[fit] = np.sqrt(with_neighbours)
        return spread_kw

    def trained_on(self, change: Callable[[Floats], Floats]) -> Self:
        """The same learning, on days that `change` has altered."""
        other = copy.copy(self)
        for cached in "parameters", "_days", "_groups":
            vars(other).pop(cached, None)
        other._told_days = [change(days_kw) for days_kw in self._days]
        return other

    def with_past(self, dates: Dates, days_kw: Floats) -> Floats:
        """Days (dates, slots) as the model takes them: see `UsersModel`."""
        count = self.model.past_days
        if not count:
            return days_kw
        meter = self.home.meter
        padded_kw = np.vstack([np.zeros((count, self.period.slots)), meter.load_kw])
        earlier = np.searchsorted(meter.dates, dates)[:, None] + np.arange(count)
        return np.concatenate([padded_kw[earlier], days_kw[:, None]], axis=1)

    @cached_property
    def _days(self) -> list[Floats]:
        return self._told_days or self.days_of_each()

    @cached_property
    def _groups(self) -> list[Groups]:
        """With several rounds, every report is made from these, so that no two differ by a day."""
        min_days = self.home.scenario.model.min_days
        return [groups_of(days_kw, min_days) for days_kw in self._told_days or self.days_of_each()]


class OneFit(Fits):
    """The paper's: once, to all the days that are not held out."""

    @cached_property
    def days_trained(self) -> int:
        """See `Fits.days_trained`."""
        stored = self.home.stored_fit
        return len(stored.days_kw if stored else self.home.training_dates)

    def days_of_each(self) -> list[Floats]:
        """See `Fits.days_of_each`."""
        if self.home.stored_fit:
            return [self.home.stored_fit.days_kw]
        days_kw = self.forecast.to_fit(self.home.training_dates, self.home.meter)
        if self.home.scenario.model.forecast:  # until there is one, the first stands in
            first = days_kw.any(axis=1).argmax()
            days_kw[:first] = days_kw[first]
        return [self.with_past(self.home.training_dates, days_kw)]

    def fit(self, days_kw: Floats) -> Floats:
        """See `Fits.fit`."""
        return self.model.fit(days_kw)


class RollingFits(Fits):
    """Every few weeks, to the forecasts of the weeks before."""

    @cached_property
    def days_trained(self) -> int:
        """How many days it has before the first model takes over, and at least 1."""
        dates = self.meter.dates
        first = self.period.first
        is_training = (dates >= first) & (dates < first + self.period.refits[0])
        return max(1, int(np.count_nonzero(is_training)))

    def days_of_each(self) -> list[Floats]:
        """See `Fits.days_of_each`."""
        if self.model.past_days:  # such a model forecasts for itself, so it learns from readings
            return [self._readings_before(day) for day in self.period.refits]
        forecasts_kw = self.forecast.to_fit(self.period.dates, self.meter)
        each = []
        for day in self.period.refits:
            recent_kw = forecasts_kw[max(0, day - TRAINING_DAYS) : day + 1]
            known_kw = recent_kw[recent_kw.any(axis=1)]
            if not len(known_kw):
                known_kw = np.tile(self._mean_of_first_days(day), (len(recent_kw), 1))
            each.append(known_kw)
        return each

    def fit(self, days_kw: Floats) -> Floats:
        """See `Fits.fit`."""
        return self.model.refit(days_kw)

    def _readings_before(self, day: int) -> Floats:
        meter = self.meter
        date = self.period.first + day
        is_recent = (meter.dates >= date - TRAINING_DAYS) & (meter.dates < date)
        if not is_recent.any():
            return self.with_past(np.array([date]), self._mean_of_first_days(day)[None])
        return self.with_past(meter.dates[is_recent], meter.load_kw[is_recent])

    def _mean_of_first_days(self, day: int) -> Floats:
        """(slots,): what stands in until a group of days is complete; zero before `min_days`.

        It takes a multiple of `min_days` days in a row, so it too singles out none of them.
        """
        meter = self.meter
        min_days = self.forecast.min_days
        days_before = int(np.searchsorted(meter.dates, self.period.first + day))
        days = days_before // min_days * min_days
        if self.home.stored_fit:  # a day that came late would change which days those are
            days = 0
        return meter.load_kw[:days].sum(axis=0) / max(days, 1)
