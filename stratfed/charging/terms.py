"""A home's terms: what it needs, when it can take it, and how it counts the cost."""

from dataclasses import dataclass, replace

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.meters.slots import minutes_in, to_slots
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.per_home import per_slot


@dataclass(frozen=True)
class Terms:
    need: float
    """In kW-slots: kWh over the hours in a slot."""
    limit_kw: Floats
    """(slots,); never above the need, so always finite."""
    weights: Floats
    """The diagonal of P_i, (1 or days, slots). Zero at a centre that is not told prices."""
    norm: float
    delta: int

    def on(self, rows: Ints) -> "Terms":
        """For some of the home's own days."""
        return replace(self, weights=self.weights[rows]) if len(self.weights) > 1 else self


def terms_of(scenario: Scenario, home_id: str, price: Floats) -> Terms:
    """From a scenario that is narrowed to this home."""
    clients, slots = scenario.clients.model_dump(), scenario.data.slots
    hours = 24 / slots
    need = clients["energy_kwh"] / hours
    plugged_in = to_slots(minutes_in(clients["window"]).astype(float), slots)
    charger_kw = clients["charger_kw"]
    limit_kw = need * (plugged_in > 0) if charger_kw is None else charger_kw * plugged_in
    if limit_kw.sum() < need * (1 - 1e-12):
        raise InputError(
            f"clients.energy_kwh is {need * hours:g} for home {home_id!r}, but its charger gives "
            f"{limit_kw.sum() * hours:g} kWh in its window. Lower the need, or raise "
            "clients.charger_kw or widen clients.window."
        )
    weights = hours * price
    if clients["weights"] is not None:
        weights = np.array([per_slot(clients["weights"], "clients.weights", slots)])
    return Terms(
        need, np.minimum(limit_kw, need), weights, float(clients["norm"]), clients["delta"]
    )
