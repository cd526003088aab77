"""One home: its days, its terms, and the three things the centre asks of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from stratfed.arrays import Dates, Floats, Ints
from stratfed.charging.bills import daily_cost, least_bill
from stratfed.charging.tariffs import priced
from stratfed.charging.terms import terms_of
from stratfed.home.noise import noise_mean, noise_root, random_part, reporter
from stratfed.meters import Meter, load_meters
from stratfed.meters.slots import is_held_out
from stratfed.models.blocks import encode
from stratfed.models.kmeans import cluster_means, fit_representatives
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.per_home import narrowed, per_slot
from stratfed.scenario.plugins import load_plugin, plugin_files


@dataclass
class Home:
    scenario: Scenario
    """Narrowed to this home's own values."""
    meter: Meter
    price: Floats = field(repr=False)
    """Money per kWh, (1 or days, slots)."""

    def __post_init__(self) -> None:
        self.id = self.meter.id
        self.terms = terms_of(self.scenario, self.id, self.price)
        self.mean_kw = noise_mean(self.scenario)
        self.has_variance = noise_root(self.scenario) is not None
        share, load_kw = self.scenario.data.held_out, self.meter.load_kw
        self.training_kw = load_kw[~is_held_out(self.meter.dates, share)] if share else load_kw

    @cached_property
    def floor_kw(self) -> float:
        return min(0.0, float(self.training_kw.min()))

    @cached_property
    def representatives(self) -> Floats:
        model = self.scenario.model
        return fit_representatives(
            self.training_kw, model.clusters, model.min_days, self.scenario.seed, model.blocks
        )

    @cached_property
    def draws_kw(self) -> Floats:
        return random_part(self.scenario, self.id)

    def refined(self, models: Floats) -> tuple[Floats, Floats]:
        """One K-means step from each shared model: the rows, and each row's share of the days."""
        days, min_days = self.training_kw, self.scenario.model.min_days
        labels = encode(days, models, 1)[..., 0]
        counts = [np.bincount(own, minlength=models.shape[1]) for own in labels]
        return cluster_means(days, labels, models, min_days), np.divide(counts, len(days))

    def report(self, true: Floats | None = None, mean_kw: Floats | None = None) -> Floats:
        """(draws, clusters, slots), from its representatives or a later round's rows."""
        true = self.representatives if true is None else true
        mean_kw = self.mean_kw if mean_kw is None else mean_kw
        return reporter(self.scenario)(true, mean_kw + self.draws_kw, self.floor_kw)

    def label(self, models: Floats) -> Ints:
        """(models, days, blocks): the nearest row for each of this home's days."""
        return encode(self.meter.load_kw, models, self.scenario.model.blocks)

    def daily_cost(self, dates: Dates, charging_kw: Floats) -> Floats:
        """(..., days) for schedules (..., days, slots) on some of this home's dates."""
        rows = np.searchsorted(self.meter.dates, dates)
        load_kw = self.meter.load_kw[rows]
        if self._own_cost:
            price = np.broadcast_to(self.price, self.meter.load_kw.shape)[rows]
            each = charging_kw.reshape(-1, *load_kw.shape)
            costs = [self._own_cost(dates.shape, one, load_kw, price) for one in each]
            return np.reshape(costs, charging_kw.shape[:-1])
        return daily_cost(self.terms.on(rows), charging_kw, load_kw)

    def least_bill(self, dates: Dates) -> float:
        """What it would pay by scheduling itself; NaN unless its cost is a bill."""
        rows = np.searchsorted(self.meter.dates, dates)
        is_a_bill = self.terms.norm == 1 and not self._own_cost
        return least_bill(self.terms.on(rows), self.meter.load_kw[rows]) if is_a_bill else np.nan

    @cached_property
    def _own_cost(self) -> Callable[..., Floats] | None:
        return load_plugin(self.scenario.clients.cost) if self.scenario.clients.cost else None


def load_homes(scenario: Scenario, frame: Any = None) -> list[Home]:
    return build_homes(scenario, load_meters(scenario.data, scenario.seed, frame))


def build_homes(scenario: Scenario, meters: list[Meter]) -> list[Home]:
    """Check the scenario against the data, and give each home its own part of both."""
    scenario.check_together(len(meters))
    plugin_files(scenario)
    per_slot(scenario.centre.weights, "centre.weights", scenario.data.slots)
    scenarios = narrowed(scenario, [meter.id for meter in meters])
    homes = [Home(s, *own) for s, own in zip(scenarios, priced(scenario, meters), strict=True)]
    for home in homes:
        days = len(home.training_kw)
        enough = max(scenario.model.clusters, scenario.model.min_days)
        for key in "clusters", "min_days":
            if (needed := getattr(scenario.model, key)) > days:
                raise InputError(
                    f"model.{key} is {needed}, but home {home.id!r} has only {days} complete days "
                    f"to fit on{' (the rest are held out)' * bool(scenario.data.held_out)}. It "
                    f"needs {enough}: lower model.clusters and model.min_days, or leave the home "
                    "out with data.homes."
                )
    return homes
