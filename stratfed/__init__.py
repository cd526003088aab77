"""Strategic federated learning on smart-meter data."""

from importlib import import_module
from typing import Any

_MODULE_OF = {
    "Game": "stratfed.game.game",
    "InputError": "stratfed.scenario",
    "Scenario": "stratfed.scenario",
    "load_scenario": "stratfed.scenario",
    "solve": "stratfed.game.equilibrium",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'stratfed' has no attribute {name!r}")
    return getattr(import_module(_MODULE_OF[name]), name)
