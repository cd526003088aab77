"""Filling the gaps in a street's data, so that no verdict understates its load."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stratfed.arrays import Dates, Flags, Floats
from stratfed.charging.fleet import repeated, session_file, sessions_key
from stratfed.meters import Meter
from stratfed.meters.source import MeterSource
from stratfed.readers.driver import Driver
from stratfed.scenario import InputError, Scenario

LONGEST_PAUSE_DAYS = 28
"""A driver with no session for longer, at either end of the readings, is missing from the file."""

MARGIN_ERRORS = 4
"""A street's margin for its absent homes, in standard errors. A peak picks out their worst day."""


class Filled(NamedTuple):
    """A street whose homes all have the same dates."""

    meters: list[Meter]
    source: MeterSource
    """It gives those meters, and sessions that cover their dates."""
    estimated: dict[str, int]
    """How much was made up or left out, as result.json holds it."""


def filled(scenario: Scenario, source: MeterSource) -> Filled:
    """Estimate the days that homes lack, and repeat the weeks of drivers who cover too few."""
    given = source.meters_for(scenario)
    dates = _dates_of_most(given)
    meters = _with_estimates(given, dates)
    lacking = [len(np.setdiff1d(dates, meter.dates)) for meter in given]
    every_date = np.unique(np.concatenate([meter.dates for meter in given]))
    _refuse_to_hide_a_peak(given, meters, np.setdiff1d(every_date, dates))
    source, added_sessions = _with_covering_sessions(scenario, source, dates)
    estimated = {
        "homes": int(np.count_nonzero(lacking)),
        "home_days": sum(lacking),
        "days_left_out": len(every_date) - len(dates),
        "sessions": added_sessions,
    }
    return Filled(meters, source.with_meters(scenario, meters), estimated)


def _dates_of_most(meters: list[Meter]) -> Dates:
    """Those that half of the homes have, or more."""
    dates, homes = np.unique(np.concatenate([own.dates for own in meters]), return_counts=True)
    if not (2 * homes >= len(meters)).any():
        raise InputError(f"No day has readings from half of the {len(meters)} homes. Give more.")
    return dates[2 * homes >= len(meters)]


def _on(meter: Meter, dates: Dates, slots: int) -> tuple[Floats, Flags]:
    """(dates, slots): its load, or zero. (dates,): whether it has each."""
    is_there = np.isin(dates, meter.dates)
    load_kw = np.zeros((len(dates), slots))
    if is_there.any():
        load_kw[is_there] = meter.load_kw[np.isin(meter.dates, dates)]
    return load_kw, is_there


def _with_estimates(meters: list[Meter], dates: Dates) -> list[Meter]:
    """An absent home has its mean day, and strays from it as the others do, for its size.

    To err on the safe side, it also has a multiple of that rule's root mean square error on its
    known days. Homes' errors partly cancel, so the multiple falls to one where many are absent.
    A home with none of the dates is the mean of the others.
    """
    if all(np.array_equal(meter.dates, dates) for meter in meters):
        return meters
    slots = max(meter.load_kw.shape[1] for meter in meters)
    load_kw, is_there = map(np.array, zip(*(_on(own, dates, slots) for own in meters), strict=True))
    days = is_there.sum(axis=1)
    is_known = days > 0
    mean_day_kw = load_kw.sum(axis=1) / days.clip(1)[:, None]
    size_kw = np.abs(load_kw).mean(axis=2).sum(axis=1) / days.clip(1)
    strays_kw = load_kw.sum(axis=0) - is_there.T @ mean_day_kw
    strays = strays_kw / (size_kw @ is_there).clip(1e-9)[:, None]
    homes_absent = (~is_there).sum(axis=0).clip(1)
    multiple = (MARGIN_ERRORS / np.sqrt(homes_absent)).clip(min=1)

    for home in np.flatnonzero(is_known & (days < len(dates))):
        known = is_there[home]
        usual_kw = mean_day_kw[home] + size_kw[home] * (strays - strays[known].mean(axis=0))
        error_kw = np.sqrt(((load_kw[home] - usual_kw)[known] ** 2).mean(axis=0))
        margin_kw = np.outer(multiple, error_kw)
        estimate_kw = usual_kw + np.where(usual_kw < 0, -margin_kw, margin_kw)
        load_kw[home, ~known] = estimate_kw[~known].clip(min=load_kw[home].min())
    load_kw[~is_known] = load_kw[is_known].mean(axis=0)
    each = zip(meters, load_kw, strict=True)
    return [replace(meter, dates=dates, load_kw=own_kw) for meter, own_kw in each]


def _refuse_to_hide_a_peak(given: list[Meter], kept: list[Meter], left_out: Dates) -> None:
    if not len(left_out):
        return
    kept_kw = np.sum([meter.load_kw for meter in kept], axis=0)
    hidden_kw = np.abs(np.sum([_on(own, left_out, kept_kw.shape[1])[0] for own in given], axis=0))
    if hidden_kw.max() > np.abs(kept_kw).max():
        raise InputError(
            f"The highest load is on {left_out[hidden_kw.max(axis=1).argmax()]}, which most homes "
            "lack. Give their readings for that day, or remove it if it is a fault."
        )


def _with_covering_sessions(
    scenario: Scenario, source: MeterSource, dates: Dates
) -> tuple[MeterSource, int]:
    """Also how many sessions were added. Drivers who are dealt or moved cover all dates anyway."""
    if not (scenario.cars and scenario.cars.path):
        return source, 0
    pool = source.draw_for(scenario)[0] if scenario.data.resample else source.meters_for(scenario)
    ids = {meter.id for meter in pool}
    file = session_file(scenario, source).spelled_as(ids)
    drivers = [_covering(own, dates) if own.id in ids else own for own in file.drivers]
    added = sum(len(own.kwh) for own in drivers) - sum(len(own.kwh) for own in file.drivers)
    _refuse_empty_weeks(scenario, [own for own in drivers if own.id in ids], dates)
    return source.with_loaded(sessions_key(scenario), replace(file, drivers=drivers)), added


def _covering(driver: Driver, dates: Dates) -> Driver:
    """With its own weeks repeated, before and after them."""
    first, last = driver.plug_in[[0, -1]].astype("M8[D]")
    pause = np.timedelta64(min(LONGEST_PAUSE_DAYS, max(7, len(dates) // 4)), "D")
    copies = repeated(driver, first, last, dates)
    is_before = (copies.plug_out <= driver.plug_in[0]) & (first - dates[0] > pause)
    is_after = (copies.plug_in >= driver.plug_out[-1]) & (dates[-1] - last > pause)
    return Driver.joined(driver.id, [copies.some(is_before), driver, copies.some(is_after)])


def _refuse_empty_weeks(scenario: Scenario, drivers: list[Driver], dates: Dates) -> None:
    if not drivers:
        return
    assert scenario.cars
    weeks = np.unique(dates.astype("M8[W]"))
    has_any = np.isin(weeks, np.concatenate([own.plug_in for own in drivers]).astype("M8[W]"))
    if has_any.mean() < 0.5:
        raise InputError(
            f"{scenario.cars.path} has sessions in only {has_any.sum()} of the readings' "
            f"{len(weeks)} weeks. Give the rest, or one unbroken stretch, which is then repeated."
        )
