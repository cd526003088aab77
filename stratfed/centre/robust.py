"""Aggregators that bound one home's pull on the model."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.centre.aggregate import Aggregator

TINY = 1e-300
"""Keeps a report that equals the median from dividing by zero."""


class Median(Aggregator):
    """Each value's median over the homes. It is unweighted, as in Flower."""

    def aggregate(self, reports: Floats, weights: Floats) -> Floats:
        """See `Aggregator.aggregate`."""
        return _median(reports)


class TrimmedMean(Aggregator):
    """Each value's mean without the `centre.trim` share at either end; unweighted, as in Flower."""

    def aggregate(self, reports: Floats, weights: Floats) -> Floats:
        """See `Aggregator.aggregate`."""
        homes = len(weights)
        cut = int(self.scenario.centre.trim * homes)
        return _sorted(reports)[..., cut : homes - cut].mean(axis=-1)


class Clipping(Aggregator):
    """FedAvg, once each report is pulled to within `centre.clip_kw` of the median report.

    Without that key, the radius is the homes' median distance.
    """

    def aggregate(self, reports: Floats, weights: Floats) -> Floats:
        """See `Aggregator.aggregate`."""
        middle = _median(reports)
        away = reports - middle[:, None]
        # p: profiles, h: homes, r: rows, s: slots
        distance_kw = np.sqrt(np.einsum("phrs,phrs->ph", away, away))
        clip_kw = self.scenario.centre.clip_kw
        radius_kw = _median(distance_kw)[:, None] if clip_kw is None else clip_kw
        share_kept = np.minimum(1, radius_kw / np.maximum(distance_kw, TINY))
        return middle + np.einsum("ph,phrs->prs", share_kept * weights, away)


def _median(values: Floats) -> Floats:
    """Over the homes, which are axis 1."""
    homes = values.shape[1]
    ordered = _sorted(values)
    return (ordered[..., (homes - 1) // 2] + ordered[..., homes // 2]) / 2


def _sorted(values: Floats) -> Floats:
    """Sorted over the homes, which move from axis 1 to the last, where NumPy sorts fastest."""
    ordered = np.moveaxis(values, 1, -1).copy()
    if ordered.shape[-1] > 2:  # no caller minds the order of two
        ordered.sort()
    return ordered
