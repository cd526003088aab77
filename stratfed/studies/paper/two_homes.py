"""The pure equilibria of two homes, at one bound on their lies."""

from dataclasses import dataclass

import numpy as np

from stratfed.studies.sweep.analysis import SweptGame


@dataclass(frozen=True)
class Equilibria:
    """The pure equilibria of one grid. Savings are shares of the truthful mean cost.

    Attributes:
        bound_kw: Each home's axis runs from minus this to plus this.
        count: How many profiles are equilibria.
        regions: How many patches they form.
        on_edge: How many have a home at its bound.
        least_saving: At the dearest equilibrium. None without one.
        most_saving: At the cheapest equilibrium. None without one.
        price_of_anarchy: The dearest equilibrium's cost over the least cost. None if undefined.
    """

    bound_kw: float
    count: int
    regions: int
    on_edge: int
    least_saving: float | None
    most_saving: float | None
    price_of_anarchy: float | None


@dataclass(frozen=True)
class TwoHomes:
    """One game's equilibria on the grid that its figure shows, and at every bound, ascending."""

    shown: Equilibria
    by_bound: list[Equilibria]


def equilibria_of(swept: SweptGame) -> Equilibria:
    """From a sweep with one axis for each of two homes."""
    mean_cost = swept.column("mean_cost")
    costs = mean_cost[swept.stable]
    truthful_cost = float(swept.game.truthful.cost.mean())

    least_saving = None
    most_saving = None
    price_of_anarchy = None
    if len(costs):
        least_saving = share_of(truthful_cost - costs.max(), truthful_cost)
        most_saving = share_of(truthful_cost - costs.min(), truthful_cost)
        if mean_cost.min() > 0:  # the ratio means nothing when homes are paid
            price_of_anarchy = float(costs.max() / mean_cost.min())

    inside = np.count_nonzero(swept.stable[1:-1, 1:-1])
    return Equilibria(
        bound_kw=float(swept.axes[0].column.max()),
        count=len(costs),
        regions=len(swept.regions),
        on_edge=int(len(costs) - inside),
        least_saving=least_saving,
        most_saving=most_saving,
        price_of_anarchy=price_of_anarchy,
    )


def share_of(amount: float, cost: float) -> float:
    """An amount as a share of a cost's size; zero if the cost is zero."""
    if cost == 0:
        return 0.0
    return float(amount / abs(cost))
