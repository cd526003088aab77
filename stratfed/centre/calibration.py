"""Calibration: shifting the estimated load so that its mean day is the feeder's metered one."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from stratfed.arrays import Dates, Floats
from stratfed.meters import Meter, load_meters
from stratfed.meters.calendar import Calendar, played_days
from stratfed.meters.source import MeterSource
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.schema import Data

METERING_STREAM = 0, 1
"""Added to the seed, so that the metering error has random numbers of its own."""


@dataclass(frozen=True)
class Calibration:
    """The feeder's metered mean day, and the days that it is the mean of."""

    days: Calendar
    mean_day_kw: Floats
    """(slots,)."""

    def shift_kw(self, total_kw: Floats) -> Floats:
        """(..., slots): what to add to the feeder's estimate, given its sum over those days."""
        return self.mean_day_kw - total_kw / len(self.days.dates)


class Feeder(BaseModel):
    """What the substation's meter tells the centre."""

    load_kw: list[list[float]]
    """(days, slots), before charging."""
    dates: list[int] | None = None
    """Days since 1970. None: the one row is already the mean over training days."""

    def on(self, training: Calendar, scenario: Scenario) -> Calibration:
        """For the training days that were metered, with the scenario's metering error."""
        load_kw = np.array(self.load_kw)
        if self.dates is not None:
            days = training.dates.astype(np.int64)
            is_metered = np.isin(days, self.dates)
            if not is_metered.any():
                raise InputError("centre.substation has none of the homes' training days.")
            training = Calendar(training.dates[is_metered], training.rows[:, is_metered])
            load_kw = load_kw[np.isin(self.dates, days)]
        return Calibration(training, load_kw.mean(axis=0) * _misreading(scenario))

    def days_in(self, dates: Dates, scenario: Scenario) -> Meter:
        """For rolling operation: those of `dates` that were metered, with the metering error."""
        metered = np.array(self.dates, "M8[D]")
        is_inside = np.isin(metered, dates)
        if not is_inside.any():
            raise InputError(f"centre.substation has no day from {dates[0]} to {dates[-1]}.")
        load_kw = np.array(self.load_kw)[is_inside] * _misreading(scenario)
        return Meter("feeder", metered[is_inside], load_kw)


def _misreading(scenario: Scenario) -> Floats:
    """(slots,): what the substation's meter reads, over the truth."""
    generator = np.random.default_rng([scenario.seed, *METERING_STREAM])
    return 1 + scenario.centre.metering_error * generator.standard_normal(scenario.data.slots)


def feeder_of(
    scenario: Scenario, meters: list[Meter], source: MeterSource | None = None
) -> Feeder | None:
    """From the substation's file or, in a study that holds every home's data, from their sum.

    None if the centre does not calibrate.
    """
    centre = scenario.centre
    if not centre.calibrate:
        return None
    if centre.substation:
        substation = centre.substation.inheriting(scenario.data.timezone)
        data = Data(**substation.model_dump(), slots=scenario.data.slots)
        return (source or MeterSource()).read_once(f"substation {data!r}", lambda: _from_file(data))
    if not meters:
        raise InputError("centre.calibrate needs a file here. Set centre.substation.path.")
    dates_of = {meter.id: meter.dates for meter in meters}
    training = played_days(dates_of, scenario.data.held_out, held_out=False)
    total_kw = training.total(meters)
    if scenario.cars:
        return Feeder(load_kw=total_kw.tolist(), dates=training.dates.astype(np.int64).tolist())
    return Feeder(load_kw=[total_kw.mean(axis=0).tolist()])


def _from_file(data: Data) -> Feeder:
    try:
        meter, *others = load_meters(data, seed=0)
    except InputError as error:
        raise InputError(str(error).replace(" data.", " centre.substation.")) from None
    if others:
        raise InputError(f"{data.path} holds several meters. Give the feeder's total alone.")
    return Feeder(load_kw=meter.load_kw.tolist(), dates=meter.dates.astype(np.int64).tolist())
