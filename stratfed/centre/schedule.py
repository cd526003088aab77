"""Every home's schedule for every day, from the model and the labels."""

from dataclasses import dataclass

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.centre.waterfill import waterfill
from stratfed.compiled import compiled
from stratfed.scenario import Scenario

ABSENT = -1
"""The label of a day that a home lacks."""


@dataclass(frozen=True)
class Plan:
    charging_kw: Floats
    """(homes, days, slots)."""
    believed_kw: Floats
    """(days, slots): the feeder's total load as the centre sees it, charging included."""


def plan_days(scenario: Scenario, model: Floats, labels: Ints, energy_kwh: Floats) -> Plan:
    """`labels` is (homes, days)."""
    estimates = np.vstack([model, np.zeros(model.shape[1])])[labels]
    needs = (energy_kwh * model.shape[1] / 24)[:, None] * (labels != ABSENT)
    total = estimates.sum(axis=0)
    if scenario.centre.scope == "home":
        charging = np.stack([_fill_days(*home) for home in zip(estimates, needs, strict=True)])
    else:
        need = needs.sum(axis=0)
        shares = np.divide(needs, need, out=np.zeros_like(needs), where=need > 0)
        charging = shares[..., None] * _fill_days(total, need)
    return Plan(charging, total + charging.sum(axis=0))


def mean_peak(total_kw: Floats) -> float:
    """The mean over days, and any draws, of the day's highest slot."""
    return float(total_kw.max(axis=-1).mean())


@compiled()
def _fill_days(bases: Floats, needs: Floats) -> Floats:
    charging = np.empty_like(bases)
    for day in range(len(bases)):
        waterfill(bases[day], needs[day], charging[day])
    return charging
