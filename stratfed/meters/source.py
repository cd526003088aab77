"""Where a study's meters come from. A study plays many scenarios, and reads each input once."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from stratfed.meters.loading import load_meters
from stratfed.meters.meter import Meter
from stratfed.scenario import InputError, Scenario

Loaded = TypeVar("Loaded")

FROM_PYTHON = Path("readings given in Python")
"""Stands as `data.path`, so that no report calls them synthetic and no replay makes them so."""


class MeterSource:
    """The scenario's file or synthetic homes; or `data`, a frame or an array, in their place."""

    def __init__(self, data: Any = None) -> None:
        # A copy, so that a later study finds the readings that the game was built from.
        self.data = copy.copy(data)
        self._loaded: dict[str, Any] = {}

    def noted_in(self, scenario: Scenario) -> Scenario:
        """The scenario, saying that its readings are these. An array's slots are the default."""
        if self.data is None:
            return scenario
        keys: dict[str, Any] = {"data.path": FROM_PYTHON}
        is_array = isinstance(self.data, np.ndarray) and self.data.ndim == 3
        if is_array and "slots" not in scenario.data.model_fields_set:
            keys["data.slots"] = self.data.shape[2]
        return scenario.replaced(keys)

    def meters_for(self, scenario: Scenario) -> list[Meter]:
        """The homes and slots that the scenario's `data` table asks for."""
        if self.data is not None and scenario.data.path != FROM_PYTHON:
            raise InputError("data.path cannot change: this game's readings were given in Python.")
        return self.read_once(
            _key_of(scenario), lambda: load_meters(scenario.data, scenario.seed, self.data)
        )

    def with_meters(self, scenario: Scenario, meters: list[Meter]) -> "MeterSource":
        """A copy that gives these meters for the scenario's `data` table."""
        other = copy.copy(self)
        other._loaded = self._loaded | {_key_of(scenario): meters}
        return other

    def read_once(self, key: str, read: Callable[[], Loaded]) -> Loaded:
        """What `read` gave when this key was first asked for. It travels with the source."""
        if key not in self._loaded:
            self._loaded[key] = read()
        loaded: Loaded = self._loaded[key]
        return loaded


def _key_of(scenario: Scenario) -> str:
    is_synthetic = scenario.data.path is None
    return f"{scenario.data!r} {scenario.seed if is_synthetic else 0}"
