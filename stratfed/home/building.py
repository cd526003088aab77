"""From a scenario and its data to homes, each with its own part of both."""

from stratfed.arrays import Dates
from stratfed.charging.fleet import Fleet, fleet_of
from stratfed.charging.tariffs import on_priced_days, prices_of
from stratfed.home.home import Home
from stratfed.home.noise import noise_mean
from stratfed.meters import Meter
from stratfed.meters.calendar import played_days
from stratfed.meters.loading import size_of
from stratfed.meters.period import period_of
from stratfed.meters.source import MeterSource
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.memory import check_job_fits
from stratfed.scenario.per_home import narrowed, per_slot
from stratfed.scenario.stages import stage_files
from stratfed.scenario.together import check_together


def load_homes(scenario: Scenario) -> list[Home]:
    """The homes of the scenario's files, or its synthetic ones; with their cars, if it has any."""
    source = MeterSource()
    homes = build_homes(scenario, source.meters_for(scenario), source)
    if scenario.cars:
        give_cars(scenario, homes, source)
    return homes


def build_homes(scenario: Scenario, meters: list[Meter], source: MeterSource) -> list[Home]:
    """Check the scenario against the meters, and make a home of each. None has a car yet."""
    check_together(scenario, len(meters))
    check_job_fits(scenario, size_of(meters))
    stage_files(scenario)
    per_slot(scenario.centre.weights, "centre.weights", scenario.data.slots)
    scenarios = narrowed(scenario, [meter.id for meter in meters])
    homes = []
    for own, meter, prices in zip(
        scenarios, meters, prices_of(scenario, meters, source), strict=True
    ):
        # In rolling operation, a day without prices still teaches the forecast.
        homes.append(Home(own, meter if scenario.cars else on_priced_days(meter, prices), prices))
        _check_enough_days(homes[-1])
    for home in homes:
        noise_mean(home.scenario, home.rows)  # refuses a mean of the wrong shape
        if home.rows != homes[0].rows:
            raise InputError(
                f"model.kind fits {homes[0].rows} rows for home {homes[0].id!r} and {home.rows} "
                f"for home {home.id!r}. Reports can be averaged only if all have the same shape."
            )
    return homes


def give_cars(
    scenario: Scenario,
    homes: list[Home],
    source: MeterSource,
    live_dates: Dates | None = None,
    also: str | None = None,
) -> Fleet:
    """Set each home's `driver`: for the period of a study, or for real cars on `live_dates`.

    A lone real home may be named `also` in its file of sessions, as it is in its meter file.
    """
    assert scenario.cars
    ids = [home.id for home in homes]
    if live_dates is None:
        played = played_days({home.id: home.priced_dates for home in homes})
        fleet = fleet_of(scenario, ids, period_of(played.dates).dates, source)
    else:
        fleet = fleet_of(scenario, ids, live_dates, source, is_live=True, also=also)
    for home, driver in zip(homes, fleet.drivers, strict=True):
        if len(driver.kwh) and home.charger_kw < scenario.cars.min_kw:
            raise InputError(
                f"cars.min_kw is {scenario.cars.min_kw:g}, above the {home.charger_kw:g} kW "
                f"charger of home {home.id!r}. Lower it, or raise clients.charger_kw."
            )
        home.driver = driver
    return fleet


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
