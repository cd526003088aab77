"""Calibration: shifting the estimated load so that its mean day is the feeder's metered one."""

import numpy as np
from pydantic import BaseModel

from stratfed.arrays import Floats
from stratfed.meters import Meter, load_meters
from stratfed.meters.calendar import Calendar, played_days
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.schema import Data


class Feeder(BaseModel):
    """What the substation's meter tells the centre."""

    load_kw: list[list[float]]
    """(days, slots), before charging."""
    dates: list[int] | None = None
    """Days since 1970. None: the one row is already the mean over training days."""

    def on(self, training: Calendar, scenario: Scenario) -> tuple[Calendar, Floats]:
        """The training days that were metered, and their mean day as the meter reads it."""
        load_kw = np.array(self.load_kw)
        if self.dates is not None:
            days = training.dates.astype(np.int64)
            if not (metered := np.isin(days, self.dates)).any():
                raise InputError("centre.substation has none of the homes' training days.")
            training = Calendar(training.dates[metered], training.rows[:, metered])
            load_kw = load_kw[np.isin(self.dates, days)]
        error = np.random.default_rng([scenario.seed, 0, 1]).standard_normal(load_kw.shape[1])
        return training, load_kw.mean(axis=0) * (1 + scenario.centre.metering_error * error)


def feeder_of(scenario: Scenario, meters: list[Meter]) -> Feeder | None:
    """From the substation's file or, in a study that holds every home's data, from their sum."""
    centre, data = scenario.centre, scenario.data
    if not centre.calibrate:
        return None
    if centre.substation:
        return _from_file(Data(**centre.substation.model_dump(), slots=data.slots))
    if not meters:
        raise InputError("centre.calibrate needs a file here. Set centre.substation.path.")
    training = played_days({meter.id: meter.dates for meter in meters}, data.held_out, False)
    return Feeder(load_kw=[training.total(meters).mean(axis=0).tolist()])


def _from_file(data: Data) -> Feeder:
    try:
        meter, *others = load_meters(data, seed=0)
    except InputError as error:
        raise InputError(str(error).replace(" data.", " centre.substation.")) from None
    if others:
        raise InputError(f"{data.path} holds several meters. Give the feeder's total alone.")
    return Feeder(load_kw=meter.load_kw.tolist(), dates=meter.dates.astype(np.int64).tolist())
