"""Lloyd's method for K-means, from a given start. It is compiled, for many small problems."""

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.compiled import compiled
from stratfed.models.labels import label_tiled, nearest_row, tiled

MAX_STEPS = 15
"""The starts are good ones, and a search pays for each step in every trial."""


@compiled(reorder=False)
def lloyd(model: Floats, points: Floats, weights: Floats, steps: int) -> None:
    """Move the rows of `model`, (clusters, slots), to cluster weighted points (points, slots)."""
    tiles = tiled(points)
    before = np.full(len(points), -1, np.int16)
    for _ in range(steps):
        labels = label_tiled(tiles, model[None], len(points))[0]
        if (labels == before).all():
            break
        _move_to_means(model, points, weights, labels)
        before = labels


@compiled(reorder=False)
def step_from_each(models: Floats, points: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """One step from each of `models`, on points (points, slots) that stand for `counts` days each.

    Returns the new rows (models, clusters, slots), and each row's share of the days. A row that
    gets no point moves to the nearest one.
    """
    weights = counts / counts.sum()
    labels = label_tiled(tiled(points), models, len(points))
    rows = models.copy()
    shares = np.empty(models.shape[:2])
    for model in range(len(models)):
        shares[model] = _move_to_means(rows[model], points, weights, labels[model])
        for row in range(models.shape[1]):
            if not shares[model, row]:
                rows[model, row] = points[nearest_row(models[model, row], points)]
    return rows, shares


def fit_from_quantiles(days_kw: Floats, clusters: int) -> Floats:
    """(clusters, slots), in order of energy: K-means from days spread evenly by energy."""
    by_energy = np.argsort(days_kw.sum(axis=1), kind="stable")
    middles = (2 * np.arange(clusters) + 1) * len(days_kw) // (2 * clusters)
    rows_kw = days_kw[by_energy[middles]]
    lloyd(rows_kw, np.ascontiguousarray(days_kw), np.ones(len(days_kw)), MAX_STEPS)
    return rows_kw[np.argsort(rows_kw.sum(axis=1), kind="stable")]


@compiled(reorder=False)
def _move_to_means(model: Floats, points: Floats, weights: Floats, labels: Ints) -> Floats:
    """Set each row to the weighted mean of its points, if it has any. Return each row's weight."""
    clusters, slots = model.shape
    sums = np.zeros((clusters, slots))
    mass = np.zeros(clusters)
    for point in range(len(points)):
        label = np.uint16(labels[point])  # unsigned, which spares Numba a check on each index
        weight = weights[point]
        mass[label] += weight
        for slot in range(slots):
            sums[label, slot] += weight * points[point, slot]
    for row in range(clusters):
        if mass[row]:
            for slot in range(slots):
                model[row, slot] = sums[row, slot] / mass[row]
    return mass
