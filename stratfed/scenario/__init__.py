"""What the user asks for: the scenario's keys, and how a file becomes one."""

from stratfed.scenario.errors import InputError, RunError
from stratfed.scenario.loading import load_scenario
from stratfed.scenario.schema import Scenario

__all__ = ["InputError", "RunError", "Scenario", "load_scenario"]
