"""The paper's model: a few representative days, and one label a day for the nearest of them."""

import warnings
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.models.interface import Codes, Model
from stratfed.scenario import Scenario

RESTARTS = 4
"""K-means keeps the best of this many random starts."""


class Step(NamedTuple):
    """One home's K-means step from each of several shared models."""

    rows_kw: Floats
    """(models, clusters, slots): the mean of its days that are nearest to each row."""
    shares: Floats
    """(models, clusters): the share of its days that each row holds."""


class KMeans(Model):
    """The parameters are `clusters` representative days in kW, in order of energy.

    No representative is the mean of fewer than `min_days` days.
    """

    def __init__(self, clusters: int = 4, min_days: int = 3, seed: int = 0) -> None:
        self.clusters = clusters
        self.min_days = min_days
        self.seed = seed
        self.rows = clusters
        self.labels = clusters
        self.numbers = 1

    def fit(self, days_kw: Floats) -> Floats:
        """(clusters, slots): the representatives of days (days, slots)."""
        return fit_representatives(days_kw, self.clusters, self.min_days, self.seed)

    def encode(self, parameters: Floats, days_kw: Floats) -> Codes:
        """(days, 1): the label of each day's nearest row."""
        return _labels(days_kw, parameters[None])[0]

    def encode_each(self, models: Floats, days_kw: Floats) -> Codes:
        """(models, days, 1): all models at once."""
        return _labels(days_kw, models)

    def decode(self, parameters: Floats, codes: Codes) -> Floats:
        """(days, slots): the row that each label points to."""
        return parameters[codes[:, 0]]

    def refit(self, forecasts_kw: Floats) -> Floats:
        """One run from an even start. Each forecast is already a mean of `min_days` days."""
        from stratfed.models.lloyd import fit_from_quantiles

        return fit_from_quantiles(forecasts_kw, self.clusters)

    def step(self, models: Floats, days_kw: Floats) -> Step:
        """One step of Lloyd's method from each of `models`, for a later federated round."""
        labels = _labels(days_kw, models)[..., 0]
        counts = [np.bincount(own, minlength=self.clusters) for own in labels]
        rows_kw = cluster_means(days_kw, labels, models, self.min_days)
        return Step(rows_kw, np.divide(counts, len(days_kw)))


def kmeans_for(scenario: Scenario) -> Model:
    """K-means as the scenario's `model` table asks: on whole days, or in blocks."""
    from stratfed.models.blocks import Blocks

    keys = scenario.model
    if keys.blocks > 1:
        return Blocks(keys.blocks, keys.clusters, keys.min_days, scenario.seed)
    return KMeans(keys.clusters, keys.min_days, scenario.seed)


def fit_representatives(
    days_kw: Floats, clusters: int, min_days: int, seed: int, restarts: int = RESTARTS
) -> Floats:
    """(clusters, slots), in order of energy, so that row k means much the same in every home."""
    from sklearn import cluster, exceptions

    # One thread: the order of a parallel sum would change the last digits.
    with _thread_pools().limit(limits=1), warnings.catch_warnings():
        # It warns of a home with fewer distinct days than clusters, which is fine here.
        warnings.simplefilter("ignore", exceptions.ConvergenceWarning)
        fit = cluster.KMeans(clusters, n_init=restarts, random_state=seed).fit(days_kw)
        rows_kw = cluster_means(days_kw, fit.labels_, fit.cluster_centers_, min_days)
    return rows_kw[np.argsort(rows_kw.sum(axis=1), kind="stable")]


def cluster_means(days_kw: Floats, labels: Ints, centres_kw: Floats, min_days: int) -> Floats:
    """Each cluster's mean day, from labels (..., days) and centres (..., clusters, slots).

    A small cluster takes the `min_days` days nearest to its centre, so that no day shows alone.
    """
    clusters = np.arange(centres_kw.shape[-2])
    members = (labels[..., None, :] == clusters[:, None]).astype(float)  # (..., clusters, days)
    is_small = members.sum(axis=-1) < min_days
    if is_small.any():
        # The squared distance, less the centre's own length, which does not change the order.
        distances = (days_kw**2).sum(axis=1) - 2 * centres_kw[is_small] @ days_kw.T
        nearest = np.argsort(distances, axis=1, kind="stable")[:, :min_days]
        chosen = np.zeros_like(distances)
        np.put_along_axis(chosen, nearest, 1, axis=1)
        members[is_small] = chosen
    return members @ days_kw / members.sum(axis=-1, keepdims=True)


def _labels(days_kw: Floats, models: Floats) -> Codes:
    from stratfed.models.labels import label_days  # Numba loads only where days are labelled

    return label_days(days_kw, models)[..., None]


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
