"""What a schedule costs a home: || P (x + delta g) ||_p, and the least that it could."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.charging.terms import Terms


def daily_cost(terms: Terms, charging_kw: Floats, load_kw: Floats) -> Floats:
    """(..., days). With p = 1 it is the signed bill, so that a credit stays a credit."""
    paid = terms.weights * (charging_kw + terms.delta * load_kw if terms.delta else charging_kw)
    return paid.sum(axis=-1) if terms.norm == 1 else np.linalg.norm(paid, terms.norm, axis=-1)


def least_bill(terms: Terms, load_kw: Floats) -> float:
    """The mean daily bill from filling the cheapest slots that the charger can use."""
    order = np.argsort(terms.weights, axis=1)
    filled = np.minimum(terms.limit_kw[order].cumsum(axis=1), terms.need)
    charging = np.empty_like(terms.weights)
    np.put_along_axis(charging, order, np.diff(filled, prepend=0), axis=1)
    return float(daily_cost(terms, charging, load_kw).mean())
