"""Aggregators that bound one home's pull. Reports are (profiles, homes, clusters, slots)."""

import numpy as np

from stratfed.arrays import Floats


def trimmed_mean(reports: Floats, weights: Floats, trim: float) -> Floats:
    """Unweighted, as in Flower: each value's mean without the `trim` share at either end."""
    cut = int(trim * len(weights))
    return _sorted(reports)[..., cut : len(weights) - cut].mean(axis=-1)


def median(reports: Floats, weights: Floats) -> Floats:
    """Unweighted, as in Flower."""
    ordered, homes = _sorted(reports), len(weights)
    return (ordered[..., (homes - 1) // 2] + ordered[..., homes // 2]) / 2


def clipped_mean(reports: Floats, weights: Floats, radius_kw: float | None) -> Floats:
    """FedAvg, once each report is pulled to within a distance of the median report.

    Without a radius, it is the homes' median distance.
    """
    middle = median(reports, weights)
    away = reports - middle[:, None]
    distance = np.sqrt(np.einsum("phks,phks->ph", away, away))
    radius = median(distance, weights)[:, None] if radius_kw is None else radius_kw
    kept = np.minimum(1, radius / np.maximum(distance, 1e-300))
    return middle + np.einsum("ph,phks->pks", kept * weights, away)


def _sorted(values: Floats) -> Floats:
    """With homes last, where NumPy sorts in vector lanes."""
    ordered = np.moveaxis(values, 1, -1).copy()
    if ordered.shape[-1] > 2:  # no caller minds the order of two
        ordered.sort()
    return ordered
