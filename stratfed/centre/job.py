"""What the centre is told before a run, and what it leaves after one."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from stratfed.arrays import Dates, Floats
from stratfed.scenario import RunError, Scenario
from stratfed.scenario.schema import Data, Noise


class Member(BaseModel):
    id: str
    max_days: int
    """The most weight its report may carry."""


class Job(BaseModel):
    scenario: Scenario
    roster: list[Member] | None
    """None under plain `flwr run`, where the homes name themselves."""


def public_part(scenario: Scenario) -> Scenario:
    """The scenario without the homes' data, terms and noise."""
    hidden = {
        "data": Data(slots=scenario.data.slots, held_out=scenario.data.held_out),
        "clients": Scenario().clients,
        "sweep": Scenario().sweep,
        "noise": Noise(draws=scenario.noise.draws),
    }
    return scenario.model_copy(update=hidden)


@dataclass(frozen=True)
class Federated:
    """One federation as the centre saw it. Arrays are means over draws unless they say so."""

    summary: dict[str, Any]
    reports: Floats
    dates: Dates
    charging_kw: Floats
    """(homes, days, slots); NaN where a home was absent."""
    feeder_charging_kw: Floats
    """(draws, days, slots)."""

    def save(self, folder: Path) -> None:
        arrays: dict[str, Any] = {k: v for k, v in vars(self).items() if k != "summary"}
        np.savez(folder / "arrays.npz", **arrays)
        _finish(folder, self.summary)

    @staticmethod
    def load(folder: Path) -> "Federated | None":
        """None while the run is unfinished."""
        if not (folder / "result.json").exists():
            return None
        summary = json.loads((folder / "result.json").read_text())
        if "failure" in summary:
            raise RunError(summary["failure"])
        with np.load(folder / "arrays.npz") as arrays:
            return Federated(summary, **arrays)


def save_failure(folder: Path, reason: str) -> None:
    _finish(folder, {"failure": reason})


def _finish(folder: Path, summary: dict[str, Any]) -> None:
    partial = folder / "result.partial"
    partial.write_text(json.dumps(summary, indent=1))
    partial.replace(folder / "result.json")
