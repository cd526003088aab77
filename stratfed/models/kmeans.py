"""A home's model: K-means representatives of its own days."""

import warnings
from functools import cache
from typing import Any

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.models.blocks import blocks_of

RESTARTS = 4


def fit_representatives(
    days_kw: Floats, clusters: int, min_days: int, seed: int, blocks: int = 1
) -> Floats:
    """(clusters, slots). Each block's rows are in order of energy, so that they can be averaged."""
    restarts = RESTARTS if blocks == 1 else 1  # blocks are pooled, so one home's luck matters less
    cuts = blocks_of(days_kw.shape[1], blocks)
    return np.hstack([_fit(days_kw[:, cut], clusters, min_days, seed, restarts) for cut in cuts])


def _fit(days_kw: Floats, clusters: int, min_days: int, seed: int, restarts: int) -> Floats:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    # One thread: the order of a parallel sum would change the last digits.
    with _thread_pools().limit(limits=1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct days than clusters
        fit = KMeans(clusters, n_init=restarts, random_state=seed).fit(days_kw)
        rows = cluster_means(days_kw, fit.labels_, fit.cluster_centers_, min_days)
    return rows[np.argsort(rows.sum(axis=1), kind="stable")]


def cluster_means(days_kw: Floats, labels: Ints, centres: Floats, min_days: int) -> Floats:
    """Each cluster's mean day, from labels (..., days) and centres (..., clusters, slots).

    A small cluster takes its nearest days, so that no day shows alone.
    """
    members = (labels[..., None, :] == np.arange(centres.shape[-2])[:, None]).astype(float)
    if (small := members.sum(axis=-1) < min_days).any():
        distances = (days_kw**2).sum(axis=1) - 2 * centres[small] @ days_kw.T
        nearest = np.argsort(distances, axis=1, kind="stable")[:, :min_days]
        np.put_along_axis(chosen := np.zeros_like(distances), nearest, 1, axis=1)
        members[small] = chosen
    return members @ days_kw / members.sum(axis=-1, keepdims=True)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
