"""What the centre minimises for a pool of homes, and which closed form does it, if any.

|| P_0 sum_i (x_i + delta_0 g_i) ||_p0  +  sum_i alpha_i || P_i (x_i + delta_i g_i) ||_pi
"""

from dataclasses import dataclass

import numpy as np

from stratfed.arrays import Flags, Floats, Ints
from stratfed.charging import closed_forms as forms
from stratfed.charging.terms import Terms
from stratfed.scenario.schema import Centre

WIDEST = 1e6
"""The most that slots' widths may differ before waterfilling loses too many digits."""


@dataclass(frozen=True)
class Objective:
    norm: float
    delta: int
    weights: Floats
    alpha: Floats
    terms: list[Terms]

    @staticmethod
    def of(centre: Centre, alpha: Floats, terms: list[Terms]) -> "Objective":
        weights = np.broadcast_to(centre.weights, terms[0].limit_kw.shape).astype(float)
        if not weights.any() and len(terms) == 1 and alpha[0] and terms[0].norm > 1:
            own = terms[0]  # the home's term alone is a common term of its own
            if len(own.weights) == 1:
                return Objective(own.norm, own.delta, np.abs(own.weights[0]), 0 * alpha, terms)
        return Objective(float(centre.norm), centre.delta, weights, alpha, terms)

    def closed_form(self, present: Flags) -> tuple[forms.Rule, Ints] | None:
        """The rule, and each home's group. `present` is (homes, 1 or days)."""
        needs = np.array([own.need for own in self.terms])
        shares = [own.limit_kw / own.need if own.need else None for own in self.terms]
        some = next((share for share in shares if share is not None), np.ones_like(self.weights))
        ratios = np.array([some if share is None else share for share in shares])
        _, first, group = np.unique(
            ratios.round(13), axis=0, return_index=True, return_inverse=True
        )
        limits, group = ratios[first], group.ravel()
        even = bool(self.weights.min() == self.weights.max() > 0)
        width, price = np.ones((1, len(self.weights))), np.zeros((1, len(self.weights)))
        if self.alpha.any():
            prices = [a * own.weights for a, own in zip(self.alpha, self.terms, strict=True)]
            bills = all(own.norm == 1 for own in self.terms)
            if not (even and bills and self.norm == np.inf and len(limits) == 1):
                return None
            if (common := _common(prices, present)) is None:
                return None
            kind, price = forms.TRADE_OFF, common / self.weights[0]
        elif even or not self.weights.any():
            one = forms.FLATTEN if (limits == 1).all() else forms.WITHIN_LIMITS
            kind = forms.SHARE if len(limits) > 1 else one
        elif self.weights.all() and self.norm > 1 and len(limits) == 1:
            exponent = 1 / (1 - 1 / self.norm)
            width = (self.weights.min() / self.weights[None]) ** exponent
            if width.min() < 1 / WIDEST:
                return None
            kind = forms.WEIGHTED_PEAK if self.norm == np.inf else forms.WITHIN_LIMITS
        else:
            return None
        pooled = np.zeros((len(limits), present.shape[1]))
        np.add.at(pooled, group, needs[:, None] * present)
        order = np.argsort(price, axis=1, kind="stable")
        return forms.Rule(kind, float(self.delta), pooled, limits, width, price, order), group


def _common(prices: list[Floats], present: Flags) -> Floats | None:
    """The one price that all present homes face, if there is one."""
    if all(len(price) == 1 for price in prices):
        return prices[0] if all((price == prices[0]).all() for price in prices) else None
    daily = np.array(np.broadcast_arrays(*prices))
    present = np.broadcast_to(present, daily.shape[:2])
    common = daily[present.argmax(axis=0), np.arange(daily.shape[1])]
    return common if (daily == common)[present].all() else None
