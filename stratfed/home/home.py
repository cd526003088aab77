"""One home: what is true of it, and what it says when the centre asks."""

from functools import cached_property

import numpy as np

from stratfed.arrays import Dates, Floats
from stratfed.charging.bills import cheapest_charging, daily_cost
from stratfed.charging.tariffs import priced
from stratfed.charging.terms import terms_of
from stratfed.closed import Closed
from stratfed.home.lie import Lie
from stratfed.home.noise import noise_mean, noise_root, random_part, reporter
from stratfed.home.statements import Claim, Report
from stratfed.meters import Meter, load_meters
from stratfed.meters.slots import is_held_out
from stratfed.models.interface import Codes, model_of
from stratfed.models.kmeans import KMeans, Step
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.per_home import narrowed, per_slot
from stratfed.scenario.stages import Checked, is_users, stage_files


class Home(Closed):
    """A home's readings, prices and car. `Game` and Flower's ClientApp call the same methods.

    `scenario` is narrowed to this home's own values, and `price` is its money per kWh,
    (1 or days, slots).
    """

    def __init__(self, scenario: Scenario, meter: Meter, price: Floats) -> None:
        self.scenario = scenario
        self.meter = meter
        self.price = price
        self.id = meter.id
        self.terms = terms_of(scenario, meter.id, price)
        self.model = model_of(scenario)
        self.has_variance = noise_root(scenario) is not None
        self.training_kw = meter.load_kw
        if scenario.data.held_out:
            self.training_kw = meter.load_kw[~is_held_out(meter.dates, scenario.data.held_out)]

    @cached_property
    def representatives(self) -> Floats:
        """(rows, slots): its model's true parameters, fitted to its training days."""
        return self.model.fit(self.training_kw)

    @property
    def rows(self) -> int:
        """How many rows its parameters have."""
        return self.model.rows or len(self.representatives)

    @cached_property
    def lie(self) -> Lie:
        """The lie that its scenario sets."""
        return Lie(noise_mean(self.scenario, self.rows))

    @cached_property
    def floor_kw(self) -> float:
        """No report goes below this. An honest one never does."""
        if is_users(self.scenario.model.kind):  # its parameters need not be loads
            return min(0.0, float(self.representatives.min()))
        return min(0.0, float(self.training_kw.min()))

    @cached_property
    def draws_kw(self) -> Floats:
        """(draws, rows, slots): its noise less the mean; a single zero without variance."""
        return random_part(self.scenario, self.id, self.rows)

    def report(self, lie: Lie, shared: Floats | None = None) -> Report:
        """Its parameters with noise. In a later round, it first steps from the `shared` models."""
        true = self.representatives
        shares = np.ones((1, self.rows))
        if shared is not None:
            true, shares = self.step(shared)
        parameters = reporter(self.scenario)(true, lie.noise_kw + self.draws_kw, self.floor_kw)
        return Report(parameters, shares, len(self.training_kw))

    def step(self, shared: Floats) -> Step:
        """One K-means step on its training days from each of `shared`, (models, rows, slots)."""
        assert isinstance(self.model, KMeans)  # the scenario allows later rounds for no other
        return self.model.step(shared, self.training_kw)

    def codes(self, models: Floats) -> Codes:
        """(models, days, numbers): each of its days under each of `models`."""
        return self.model.encode_each(models, self.meter.load_kw)

    def claim(self) -> Claim:
        """Its days and its need. Its prices go only to a centre that weighs its cost."""
        terms = self.terms if self.scenario.centre.alpha else self.terms.without_prices()
        return Claim(self.meter.dates, terms)

    @property
    def pays_a_bill(self) -> bool:
        """Whether its cost is linear in its charging, as a tariff's bill is."""
        return self.terms.norm == 1 and not self.scenario.clients.cost

    def daily_cost(self, dates: Dates, charging_kw: Floats) -> Floats:
        """(..., days): its cost on some of its dates, for charging (..., days, slots)."""
        days = np.searchsorted(self.meter.dates, dates)
        load_kw = self.meter.load_kw[days]
        if self._users_cost is None:
            return daily_cost(self.terms.on(days), charging_kw, load_kw)
        price = np.broadcast_to(self.price, self.meter.load_kw.shape)[days]
        schedules = charging_kw.reshape(-1, *load_kw.shape)
        costs = [self._users_cost(one, load_kw, price, shape=dates.shape) for one in schedules]
        return np.reshape(costs, charging_kw.shape[:-1])

    def least_bill(self, dates: Dates) -> float:
        """What it would pay a day by scheduling itself; NaN unless its cost is a bill."""
        if not self.pays_a_bill:
            return np.nan
        terms = self.terms.on(np.searchsorted(self.meter.dates, dates))
        return float(self.daily_cost(dates, cheapest_charging(terms)).mean())

    @cached_property
    def _users_cost(self) -> Checked | None:
        cost = self.scenario.clients.cost
        return Checked.of(cost) if cost else None


def load_homes(scenario: Scenario) -> list[Home]:
    """The homes of the scenario's file, or its synthetic ones."""
    return build_homes(scenario, load_meters(scenario.data, scenario.seed))


def build_homes(scenario: Scenario, meters: list[Meter]) -> list[Home]:
    """Check the scenario against the data, and give each home its own part of both."""
    scenario.check_together(len(meters))
    stage_files(scenario)
    per_slot(scenario.centre.weights, "centre.weights", scenario.data.slots)
    scenarios = narrowed(scenario, [meter.id for meter in meters])
    homes = []
    for own, days in zip(scenarios, priced(scenario, meters), strict=True):
        homes.append(Home(own, days.meter, days.price))
        _check_enough_days(homes[-1])
    for home in homes:
        noise_mean(home.scenario, home.rows)  # refuses a mean of the wrong shape
        if home.rows != homes[0].rows:
            raise InputError(
                f"model.kind fits {homes[0].rows} rows for home {homes[0].id!r} and {home.rows} "
                f"for home {home.id!r}. Reports can be averaged only if all have the same shape."
            )
    return homes


def _check_enough_days(home: Home) -> None:
    model = home.scenario.model
    days = len(home.training_kw)
    needs = {"model.clusters": model.clusters, "model.min_days": model.min_days}
    held_out = " (the rest are held out)" if home.scenario.data.held_out else ""
    for key, needed in needs.items():
        if needed > days:
            raise InputError(
                f"{key} is {needed}, but home {home.id!r} has only {days} complete days to fit "
                f"on{held_out}. It needs {max(needs.values())}: lower model.clusters and "
                "model.min_days, or leave the home out with data.homes."
            )
