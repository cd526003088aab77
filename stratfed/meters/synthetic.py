"""Seeded homes that resemble Sydney households, for running without any data.

A home's load is standby, plus its daily routine, heating and cooling, plus appliance spikes.
The constants are tuned to the summary statistics in docs/data.md.
"""

from functools import lru_cache
from math import lcm

import numpy as np

from stratfed.arrays import Dates, Flags, Floats
from stratfed.meters.meter import Meter
from stratfed.meters.slots import MINUTES, to_slots
from stratfed.scenario import InputError

ID_PREFIX = "synthetic-"
FIRST_DAY = np.datetime64("2013-01-01")
HALF_HOURS = 48
HOUR = (np.arange(HALF_HOURS) + 0.5) / 2


def synthetic_meter(number: int, days: int, slots: int, seed: int) -> Meter:
    """Home `number`, counted from 1. Its half-hours are the same whatever `slots` is."""
    if MINUTES % slots:
        raise InputError(
            f"data.slots = {slots} does not cut a day into whole minutes. "
            f"Use a divisor of {MINUTES}, such as 2, 24, 48 or 96."
        )
    rng = np.random.default_rng([seed, number])
    dates = FIRST_DAY + np.arange(days)
    load_kw = _half_hours_kw(rng, dates, _temperature_c(days, seed))
    parts = lcm(slots, HALF_HOURS) // HALF_HOURS
    if parts > 1:
        shares = 0.5 + rng.random((days, HALF_HOURS, parts))
        shares /= shares.mean(axis=-1, keepdims=True)
        load_kw = (load_kw[..., None] * shares).reshape(days, -1)
    return Meter(f"{ID_PREFIX}{number}", dates, to_slots(load_kw, slots))


@lru_cache(maxsize=4)
def _temperature_c(days: int, seed: int) -> Floats:
    """Each day's mean, shared by all homes: hottest in January, in spells of a few days."""
    rng = np.random.default_rng([seed, 0])
    memory = 0.6 ** np.arange(8)
    spells = np.convolve(rng.standard_normal(days + len(memory) - 1), memory, mode="valid")
    return 18 + 5.5 * np.cos(2 * np.pi * (np.arange(days) - 15) / 365.25) + 1.8 * spells


def _half_hours_kw(rng: np.random.Generator, dates: Dates, temperature_c: Floats) -> Floats:
    # Traits are drawn before anything whose size depends on the number of days.
    size = 1.06 * np.exp(0.45 * np.clip(rng.standard_normal(), -2.2, 2.0))
    standby_kw = 0.105 * size * rng.lognormal(0, 0.35)
    routines = _routines(rng)
    heating_kw_per_c = 0.06 * size * rng.gamma(1.3, 1 / 1.3)
    cooling_kw_per_c = 0.055 * size * rng.exponential() * (rng.random() < 0.6)
    spikes_a_day, spike_kw = 3.6 * size * rng.uniform(0.6, 1.4), rng.uniform(0.9, 1.7)

    days = len(dates)
    routine = routines[(~np.is_busday(dates)).astype(int)]
    cold_c, hot_c = np.maximum(17 - temperature_c, 0), np.maximum(temperature_c - 22, 0)
    busy, comfort = rng.lognormal(0, [[0.3], [0.5]], (2, days))
    active_kw = routine * (0.17 * size * busy + heating_kw_per_c * cold_c * comfort)[:, None]
    active_kw += np.outer(cooling_kw_per_c * hot_c * comfort, 2 * _bump(16.5, 3.5))
    active_kw *= 0.3 + 0.7 * rng.standard_exponential(routine.shape) ** 0.8

    # Appliances start when people are about, and run on into the next half-hour.
    chance = spikes_a_day * (routine + 0.05) / (routine + 0.05).sum(axis=1, keepdims=True)
    starts = np.flatnonzero(rng.random(routine.shape) < chance)
    power_kw = spike_kw * rng.gamma(2, 0.4, len(starts))
    active_kw.flat[starts] += power_kw
    active_kw.flat[(starts + 1) % active_kw.size] += power_kw * rng.random(len(starts)) ** 2

    active_kw[_away(rng, days)] = 0
    return standby_kw * (0.7 + 0.6 * rng.random(routine.shape)) + active_kw


def _routines(rng: np.random.Generator) -> Floats:
    """How active the home is by half-hour, on a weekday and at the weekend."""
    wakes, dines = rng.normal(7.5, 0.8), rng.normal(19.0, 1.1)
    morning, daytime, night = rng.uniform([0.3, 0.1, 0.0], [1.5, 0.9, 0.2])
    evening = night + _bump(dines, 1.6) + rng.uniform(0.2, 0.9) * _bump(dines + 3, 1.6)
    weekday = morning * _bump(wakes, 1.1) + daytime * _bump(12.5, 3.2)
    weekend = 0.8 * morning * _bump(wakes + 1.5, 1.4) + (daytime + 0.15) * _bump(13, 3.2)
    return evening + np.array([weekday, weekend])


def _bump(hour: float, width_h: float) -> Floats:
    distance_h = (HOUR - hour + 12) % 24 - 12
    return np.exp(-0.5 * (distance_h / width_h) ** 2)


def _away(rng: np.random.Generator, days: int) -> Flags:
    away = np.zeros(days, dtype=bool)
    for start in np.flatnonzero(rng.random(days) < 3 / 365):
        away[start : start + rng.integers(2, 9)] = True
    return away
