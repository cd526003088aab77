"""One home: its days, its terms, and the three things the centre asks of it."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from stratfed.arrays import Dates, Floats, Ints
from stratfed.home.model import fit_representatives
from stratfed.home.noise import noised, random_part
from stratfed.meters import Meter, load_meters
from stratfed.meters.tariffs import prices_of
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.per_home import narrowed


@dataclass
class Home:
    scenario: Scenario
    """Narrowed to this home's own values."""
    meter: Meter
    price: Floats = field(repr=False)
    """Money per kWh, (1, slots)."""

    @property
    def id(self) -> str:
        return self.meter.id

    @property
    def energy_kwh(self) -> float:
        return float(np.asarray(self.scenario.clients.energy_kwh))

    @property
    def training_kw(self) -> Floats:
        return self.meter.load_kw

    @cached_property
    def floor_kw(self) -> float:
        return min(0.0, float(self.training_kw.min()))

    @cached_property
    def representatives(self) -> Floats:
        model = self.scenario.model
        return fit_representatives(
            self.training_kw, model.clusters, model.min_days, self.scenario.seed
        )

    @property
    def mean_kw(self) -> Floats:
        """The scenario's noise mean, (slots,)."""
        return np.broadcast_to(self.scenario.noise.mean_kw, self.scenario.data.slots).astype(float)

    @cached_property
    def draws_kw(self) -> Floats:
        return random_part(self.scenario, self.id)

    def report(self) -> Floats:
        """(draws, clusters, slots)."""
        return noised(self.representatives, self.mean_kw + self.draws_kw, self.floor_kw)

    def label(self, models: Floats) -> Ints:
        """(models, days): the nearest row for each of this home's days."""
        from stratfed.home.labels import label_days

        return label_days(self.meter.load_kw, models)

    def daily_cost(self, dates: Dates, charging_kw: Floats) -> Floats:
        """(..., days) for schedules (..., days, slots) on some of this home's dates."""
        hours = 24 / self.scenario.data.slots
        return hours * (self.price * charging_kw).sum(axis=-1)

    def cheapest_cost(self, dates: Dates) -> float:
        """The mean daily cost if the home scheduled itself: no lie can beat it."""
        return self.energy_kwh * float(self.price.min())


def load_homes(scenario: Scenario) -> list[Home]:
    return build_homes(scenario, load_meters(scenario.data, scenario.seed))


def build_homes(scenario: Scenario, meters: list[Meter]) -> list[Home]:
    """Check the scenario against the data, and give each home its own part of both."""
    scenarios = narrowed(scenario, [meter.id for meter in meters])
    homes = [
        Home(*parts) for parts in zip(scenarios, meters, prices_of(scenario, meters), strict=True)
    ]
    for home in homes:
        _check(home)
    return homes


def _check(home: Home) -> None:
    model, slots, days = home.scenario.model, home.scenario.data.slots, len(home.training_kw)
    for key, needed in ("clusters", model.clusters), ("min_days", model.min_days):
        if needed > days:
            raise InputError(
                f"model.{key} is {needed}, but home {home.id!r} has only {days} complete days. "
                "Lower it, or leave the home out with data.homes."
            )
    mean = home.scenario.noise.mean_kw
    if isinstance(mean, list) and len(mean) != slots:
        raise InputError(
            f"noise.mean_kw has {len(mean)} values, but data.slots is {slots}. Give one per slot."
        )
