"""What playing a profile gives. It is always measured on what is true."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stratfed.arrays import Floats


@dataclass(frozen=True)
class Outcome:
    """Of one profile or, with leading axes, of many."""

    cost: Floats
    """(..., homes): each home's mean cost per day, in the tariff's money."""
    believed_peak_kw: Floats
    """(...): the mean over days of the highest load, as the centre estimates it."""
    realised_peak_kw: Floats
    """(...): the same, on the true readings."""

    @staticmethod
    def joined(batches: Sequence["Outcome"]) -> "Outcome":
        """Batches of outcomes, one after another along the first axis."""
        return Outcome(
            np.concatenate([batch.cost for batch in batches]),
            np.concatenate([batch.believed_peak_kw for batch in batches]),
            np.concatenate([batch.realised_peak_kw for batch in batches]),
        )

    @staticmethod
    def stacked(outcomes: Sequence["Outcome"]) -> "Outcome":
        """Along a new first axis."""
        return Outcome.joined(
            [one.mapped(lambda array: np.asarray(array)[None]) for one in outcomes]
        )

    @staticmethod
    def mean_of(outcomes: Sequence["Outcome"]) -> "Outcome":
        """Such as over the draws of the noise."""
        return Outcome.stacked(outcomes).mapped(lambda array: array.mean(axis=0))

    def mapped(self, function: Callable[[Floats], Floats]) -> "Outcome":
        """With `function` applied to each of its arrays."""
        return Outcome(
            function(self.cost), function(self.believed_peak_kw), function(self.realised_peak_kw)
        )

    def as_json(self, ids: list[str]) -> dict[str, Any]:
        """One profile's outcome, as result.json holds it."""
        return {
            "homes": [{"id": i, "cost": float(c)} for i, c in zip(ids, self.cost, strict=True)],
            "believed_peak_kw": float(self.believed_peak_kw),
            "realised_peak_kw": float(self.realised_peak_kw),
        }


@dataclass(frozen=True)
class Detail:
    """One profile in full. Every array is the mean over the noise's draws, unless it says so."""

    outcome: Outcome
    reports: Floats
    """(homes, rows, slots): the parameters that homes reported."""
    model: Floats
    """(rows, slots): the shared parameters; with `[cars]`, those of the first fit."""
    charging_kw: Floats
    """(homes, days, slots): what the chargers drew on the played days."""
    daily_cost: Floats
    """(homes, days); NaN where a home is absent."""
    feeder_charging_kw: Floats
    """(draws, days, slots): all homes' charging, for each draw."""
