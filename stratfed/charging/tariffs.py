"""From a scenario's tariff to prices per slot."""

from dataclasses import replace
from typing import Any, NamedTuple, get_args

import numpy as np

from stratfed.arrays import Dates, Floats
from stratfed.meters.meter import Meter
from stratfed.meters.slots import MINUTES, minutes_in, to_slots
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.per_home import per_home
from stratfed.scenario.tariff import Period, PriceFile, TimeOfUse, Weekday

EVERY_DAY_ALIKE = TimeOfUse(
    base=0.27456,
    periods=[Period(price=0.6039, hours="14:00-20:00"), Period(price=0.16764, hours="22:00-07:00")],
)
WEEK: tuple[str, ...] = get_args(Weekday)
DAYS = {"all": WEEK, "weekdays": WEEK[:5], "weekends": WEEK[5:]}
THURSDAY = 3
"""The weekday of 1970-01-01, from which NumPy counts dates."""
PAPER_DEAREST = 0.4
PAPER_RANGE = 0.3
"""The paper's prices run from 0.4 where load is lowest down to 0.1 where it is highest."""


class Prices(NamedTuple):
    """One tariff's money per kWh."""

    per_kwh: Floats
    """(1 or days, slots)."""
    dates: Dates | None = None
    """Of those days. None: the one row holds for every day."""


class PricedDays(NamedTuple):
    """A home's days that have prices."""

    meter: Meter
    price: Floats
    """Money per kWh, (1 or days, slots)."""


def priced(scenario: Scenario, meters: list[Meter]) -> list[PricedDays]:
    """Each home's days and prices. A tariff that homes share is worked out once."""
    tariffs = per_home(scenario, "clients.price", len(meters))
    distinct = {repr(tariff): tariff for tariff in tariffs}
    slots = scenario.data.slots
    prices = {text: _prices(tariff, meters, slots) for text, tariff in distinct.items()}
    return [_priced(m, prices[repr(tariff)]) for m, tariff in zip(meters, tariffs, strict=True)]


def scaled_to_unit(day: Floats) -> Floats:
    """A day's values (slots,), from 0 at the lowest to 1 at the highest; 0.5 if all are equal."""
    span = np.ptp(day)
    return (day - day.min()) / span if span else np.full_like(day, 0.5)


def _priced(meter: Meter, prices: Prices) -> PricedDays:
    if prices.dates is None:
        return PricedDays(meter, prices.per_kwh)
    meter = _on_days(meter, prices.dates)
    if len(prices.dates) == len(meter.dates):  # homes then share one array
        return PricedDays(meter, prices.per_kwh)
    return PricedDays(meter, prices.per_kwh[np.isin(prices.dates, meter.dates)])


def _prices(tariff: Any, meters: list[Meter], slots: int) -> Prices:
    if isinstance(tariff, PriceFile):
        from stratfed.meters.files.prices import read_prices

        dates, per_kwh = read_prices(tariff, slots)
        return Prices(per_kwh, dates)
    if tariff == "paper":
        mean_day = np.mean([meter.load_kw.mean(axis=0) for meter in meters], axis=0)
        return Prices(PAPER_DEAREST - PAPER_RANGE * scaled_to_unit(mean_day)[None])
    if tariff == "time-of-use":
        return _time_of_use(EVERY_DAY_ALIKE, meters, slots)
    if isinstance(tariff, TimeOfUse):
        return _time_of_use(tariff, meters, slots)
    if isinstance(tariff, list) and len(tariff) != slots:
        raise InputError(
            f"clients.price has {len(tariff)} prices, but data.slots is {slots}. "
            "Give one price per slot."
        )
    return Prices(np.full((1, slots), tariff, dtype=float))


def _time_of_use(tariff: TimeOfUse, meters: list[Meter], slots: int) -> Prices:
    table = _by_month_and_weekday(tariff, slots)
    any_day = table[0, 0]
    if (table == any_day).all():
        return Prices(any_day[None])
    dates = np.unique(np.concatenate([meter.dates for meter in meters]))
    month = dates.astype("M8[M]").astype(int) % 12
    weekday = (dates.astype(int) + THURSDAY) % 7
    return Prices(table[month, weekday], dates)


def _by_month_and_weekday(tariff: TimeOfUse, slots: int) -> Floats:
    """(12, 7, slots), from January and from Monday."""
    by_minute = np.full((12, 7, MINUTES), tariff.base)
    for period in reversed(tariff.periods):  # so that the first one has the last word
        months = np.isin(range(1, 13), period.months or range(1, 13))
        days = np.isin(WEEK, period.days if isinstance(period.days, list) else DAYS[period.days])
        by_minute[np.ix_(months, days, minutes_in(period.hours))] = period.price
    # Rounded, so that slots at one price are exactly equal after averaging.
    return to_slots(by_minute, slots).round(12)


def _on_days(meter: Meter, dates: Dates) -> Meter:
    kept = np.isin(meter.dates, dates)
    if kept.all():
        return meter
    if not kept.any():
        raise InputError(
            f"clients.price covers none of the days of home {meter.id!r}, {meter.dates[0]} to "
            f"{meter.dates[-1]}. Give prices for that period."
        )
    left_out = meter.left_out | {"without prices": int(np.count_nonzero(~kept))}
    return replace(meter, dates=meter.dates[kept], load_kw=meter.load_kw[kept], left_out=left_out)
