"""What playing a profile gives."""

from dataclasses import dataclass
from typing import Any

from stratfed.arrays import Floats


@dataclass(frozen=True)
class Outcome:
    cost: Floats
    """(..., homes): the mean per day."""
    believed_peak_kw: Floats
    realised_peak_kw: Floats

    def as_json(self, ids: list[str]) -> dict[str, Any]:
        return {
            "homes": [{"id": i, "cost": float(c)} for i, c in zip(ids, self.cost, strict=True)],
            "believed_peak_kw": float(self.believed_peak_kw),
            "realised_peak_kw": float(self.realised_peak_kw),
        }


@dataclass(frozen=True)
class Detail:
    """One profile in full. Every array is the mean over the noise's draws."""

    outcome: Outcome
    reports: Floats
    """(homes, clusters, slots)."""
    model: Floats
    """(clusters, slots)."""
    charging_kw: Floats
    """(homes, days, slots)."""
    daily_cost: Floats
    """(homes, days); NaN where a home is absent."""
    feeder_charging_kw: Floats
    """(draws, days, slots): the one array that keeps its draws."""
