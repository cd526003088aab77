"""What charging costs a home, and the least that it could."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.charging.terms import Terms


def daily_cost(terms: Terms, charging_kw: Floats, load_kw: Floats) -> Floats:
    """|| P (x + delta g) ||_p for each day, from charging x (..., days, slots) and load g.

    With p = 1 it is the signed bill, so that a credit stays a credit.
    """
    counted_kw = charging_kw + terms.delta * load_kw if terms.delta else charging_kw
    paid = terms.weights * counted_kw
    if terms.norm == 1:
        return paid.sum(axis=-1)
    # In units of the day's largest term, or a large p would overflow, or round every term to zero.
    largest = np.abs(paid).max(axis=-1)
    unit = np.where(largest > 0, largest, 1.0)
    return unit * np.linalg.norm(paid / unit[..., None], terms.norm, axis=-1)


def cheapest_charging(terms: Terms) -> Floats:
    """(1 or days, slots) in kW: full power in the cheapest slots, until the need is met."""
    cheapest_first = np.argsort(terms.weights, axis=1)
    so_far = np.minimum(terms.limit_kw[cheapest_first].cumsum(axis=1), terms.need)
    charging_kw = np.empty_like(terms.weights)
    np.put_along_axis(charging_kw, cheapest_first, np.diff(so_far, prepend=0), axis=1)
    return charging_kw
