"""From a scenario's tariff to prices per slot."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.meters.meter import Meter
from stratfed.meters.slots import minutes_in, to_slots
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.per_home import per_home
from stratfed.scenario.schema import Tariff


def prices_of(scenario: Scenario, meters: list[Meter]) -> list[Floats]:
    """Each home's money per kWh, as (1, slots)."""
    tariffs = per_home(scenario, "clients.price", len(meters))
    known: dict[str, Floats] = {}
    for tariff in tariffs:
        if repr(tariff) not in known:
            known[repr(tariff)] = _price(tariff, meters, scenario.data.slots)[None]
    return [known[repr(tariff)] for tariff in tariffs]


def scaled_to_unit(day: Floats) -> Floats:
    span = np.ptp(day)
    return (day - day.min()) / span if span else np.full_like(day, 0.5)


def _price(tariff: Tariff, meters: list[Meter], slots: int) -> Floats:
    if tariff == "time-of-use":
        peak, off_peak = minutes_in("14:00-20:00"), minutes_in("22:00-07:00")
        by_minute = np.select([peak, off_peak], [0.6039, 0.16764], 0.27456)
        return to_slots(by_minute, slots).round(12)
    if tariff == "paper":
        mean_day = np.mean([meter.load_kw.mean(axis=0) for meter in meters], axis=0)
        return 0.4 - 0.3 * scaled_to_unit(mean_day)
    if len(tariff) != slots:
        raise InputError(
            f"clients.price has {len(tariff)} prices, but data.slots is {slots}. "
            "Give one price per slot."
        )
    return np.array(tariff, dtype=float)
