"""From a scenario's tariff to prices per slot."""

from dataclasses import replace
from typing import Any, get_args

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


def priced(scenario: Scenario, meters: list[Meter]) -> list[tuple[Meter, Floats]]:
    """Each home's days that have prices, and its money per kWh as (1 or days, slots)."""
    known: dict[str, tuple[Dates | None, Floats]] = {}
    found = []
    for meter, tariff in zip(meters, per_home(scenario, "clients.price", len(meters)), strict=True):
        if repr(tariff) not in known:
            known[repr(tariff)] = _prices(tariff, meters, scenario.data.slots)
        dates, prices = known[repr(tariff)]
        if dates is not None:
            meter = _on_days(meter, dates)
            prices = (
                prices if len(dates) == len(meter.dates) else prices[np.isin(dates, meter.dates)]
            )
        found.append((meter, prices))
    return found


def scaled_to_unit(day: Floats) -> Floats:
    span = np.ptp(day)
    return (day - day.min()) / span if span else np.full_like(day, 0.5)


def _prices(tariff: Any, meters: list[Meter], slots: int) -> tuple[Dates | None, Floats]:
    """Without dates, one row holds for every day."""
    if isinstance(tariff, PriceFile):
        from stratfed.meters.files.prices import read_prices

        return read_prices(tariff, slots)
    if tariff == "paper":
        mean_day = np.mean([meter.load_kw.mean(axis=0) for meter in meters], axis=0)
        return None, 0.4 - 0.3 * scaled_to_unit(mean_day)[None]
    if tariff == "time-of-use" or isinstance(tariff, TimeOfUse):
        table = _by_month_and_weekday(EVERY_DAY_ALIKE if tariff == "time-of-use" else tariff, slots)
        if (table == table[0, 0]).all():
            return None, table[0, :1]
        dates = np.unique(np.concatenate([meter.dates for meter in meters]))
        return dates, table[dates.astype("M8[M]").astype(int) % 12, (dates.astype(int) + 3) % 7]
    if isinstance(tariff, list) and len(tariff) != slots:
        raise InputError(
            f"clients.price has {len(tariff)} prices, but data.slots is {slots}. "
            "Give one price per slot."
        )
    return None, np.full((1, slots), tariff, dtype=float)


def _by_month_and_weekday(tariff: TimeOfUse, slots: int) -> Floats:
    by_minute = np.full((12, 7, MINUTES), tariff.base)
    for period in reversed(tariff.periods):
        months = np.isin(range(1, 13), period.months or range(1, 13))
        days = np.isin(WEEK, period.days if isinstance(period.days, list) else DAYS[period.days])
        by_minute[np.ix_(months, days, minutes_in(period.hours))] = period.price
    return to_slots(by_minute, slots).round(12)


def _on_days(meter: Meter, dates: Dates) -> Meter:
    if (kept := np.isin(meter.dates, dates)).all():
        return meter
    if not kept.any():
        raise InputError(
            f"clients.price covers none of the days of home {meter.id!r}, {meter.dates[0]} to "
            f"{meter.dates[-1]}. Give prices for that period."
        )
    left_out = meter.left_out | {"without prices": int(np.count_nonzero(~kept))}
    return replace(meter, dates=meter.dates[kept], load_kw=meter.load_kw[kept], left_out=left_out)
