"""Which unit readings are in, and from that unit to mean power in kW."""

import re
from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats
from stratfed.meters.files import names
from stratfed.meters.files.table import Table
from stratfed.meters.slots import MINUTES, MINUTES_PER_HOUR
from stratfed.scenario import InputError
from stratfed.scenario.schema import Data

ASSUMED_UNIT = "kWh"
"""Per interval. Most exports that name no unit use it."""
POWER_UNITS_PER_KW = {"W": 1000, "kW": 1, "MW": 0.001}
ENERGY_UNITS_PER_KWH = {"Wh": 1000, "kWh": 1, "MWh": 0.001}
SMALL_UNITS = ("W", "Wh")
"""Readings in these reach the thousands, so 1.234 may be 1234 with a separator."""
IMPLAUSIBLE_KW = 150
"""Several times what a home's connection carries, so most readings cannot be above it."""

# A running total is told from interval readings by its first week. The bounds are cautious, so
# that no real home's load meets them all.
TOTAL_SAMPLE_DAYS = 7
TOTAL_LEAST_STEPS = 20
TOTAL_RISING_SHARE = 0.5
TOTAL_LEAST_KW = 40

STATED_ABOVE = re.compile(
    r"""(?: ^\W* (?:uom|units?(?:\ of\ measure)?) \W+ (?P<labelled>k?wh?) \W*$
          | \b(?:readings|values|data|consumption|usage|energy|load)
            (?:\ are)? \ (?:in\ |\() (?P<in_prose>k?wh?)\b )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
"""A line above the header such as "Unit: kWh" or "Readings are in Wh"."""


class Converted(NamedTuple):
    """Readings as mean power."""

    load_kw: Floats
    """(days, intervals)."""
    description: str
    """What they were, such as "kWh every 30 minutes"."""


def unit_of(table: Table, stated: str | None, data: Data) -> str | None:
    """The unit `stated` in the table, else the scenario's, else one named above the header."""
    if not stated and not data.unit:
        return unit_above(table)
    return agreed_unit(stated, data, table.source)


def unit_above(table: Table) -> str | None:
    """The unit named above the header, if exactly one is."""
    units = {
        names.unit_in(match["labelled"] or match["in_prose"])
        for match in STATED_ABOVE.finditer(table.preamble)
    }
    return units.pop() if len(units) == 1 else None


def agreed_unit(stated: str | None, data: Data, source: str) -> str | None:
    """The file's unit or the scenario's, which must not disagree. None if both are silent."""
    if stated and data.unit and stated != data.unit:
        raise InputError(f"{source} is in {stated}, but data.unit is {data.unit}. Omit it.")
    return stated or data.unit


def in_kw(values: Floats, unit: str | None, source: str) -> Converted:
    """Convert (days, intervals) readings to mean power. Without a unit, they are taken as kWh."""
    interval_minutes = MINUTES // values.shape[1]
    reading_per_kw = _reading_per_kw(unit or ASSUMED_UNIT, interval_minutes)
    if _is_running_total(values, reading_per_kw):
        raise InputError(f"{source}: its readings only rise, like a total. Export intervals.")
    if not unit:
        too_large = np.count_nonzero(np.abs(values) > IMPLAUSIBLE_KW * reading_per_kw)
        if too_large > values.size / 2:
            raise InputError(
                f"{source}: as kWh these readings are too large for a home. Set data.unit."
            )
    unit_text = unit or f"{ASSUMED_UNIT} (assumed)"
    load_kw = np.divide(values, reading_per_kw, order="C")
    return Converted(load_kw, f"{unit_text} every {interval_minutes} minutes")


def _reading_per_kw(unit: str, interval_minutes: int) -> float:
    """What the meter records for an interval at a steady 1 kW."""
    if unit in POWER_UNITS_PER_KW:
        return POWER_UNITS_PER_KW[unit]
    interval_h = interval_minutes / MINUTES_PER_HOUR
    return ENERGY_UNITS_PER_KWH[unit] * interval_h


def _is_running_total(values: Floats, reading_per_kw: float) -> bool:
    """Whether the first days' readings are large, never fall and mostly rise."""
    sample = values[:TOTAL_SAMPLE_DAYS]
    is_complete = np.isfinite(sample).all(axis=1)
    steps = np.diff(sample[is_complete])
    if steps.size <= TOTAL_LEAST_STEPS or steps.min() < 0:
        return False
    rising_share = np.count_nonzero(steps > 0) / steps.size
    is_large = np.nanmean(sample) > TOTAL_LEAST_KW * reading_per_kw
    return bool(rising_share > TOTAL_RISING_SHARE and is_large)
