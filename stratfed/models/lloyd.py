"""Lloyd's method for K-means, from a given start. It is compiled, for many small problems."""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.compiled import compiled, inner
from stratfed.models.labels import label_tiled, nearest_row, tiled

MAX_STEPS = 15
"""The starts are good ones, and a search pays for each step in every trial."""
NOWHERE = -1
"""The label of a point that is in no cluster yet."""


class _Clusters(NamedTuple):
    """Which cluster each point is in, and what each cluster holds."""

    label: Ints
    """(points,)."""
    size: Ints
    """(clusters,): how many points."""
    mass: Floats
    """(clusters,): their total weight."""
    total: Floats
    """(clusters, slots): their weighted sum."""
    movers: Ints
    """(points,): scratch."""


@compiled(reorder=False)
def lloyd(model: Floats, points: Floats, weights: Floats, steps: int) -> None:
    """Move the rows of `model`, (clusters, slots), to cluster weighted points (points, slots)."""
    tiles = tiled(points)
    clusters = _empty_clusters(len(points), model)
    for _ in range(steps):
        labels = label_tiled(tiles, model[None], len(points))[0]
        if not _move_points(clusters, points, weights, labels):
            break
        _move_to_means(model, clusters)


@compiled(reorder=False)
def step_from_each(models: Floats, points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """One step from each of `models`, on weighted points (points, slots).

    Returns the new rows (models, clusters, slots), and each row's weight. A row that gets no point
    moves to the nearest one.
    """
    labels = label_tiled(tiled(points), models, len(points))
    rows = models.copy()
    masses = np.empty(models.shape[:2])
    for model in range(len(models)):
        clusters = _empty_clusters(len(points), models[model])
        _move_points(clusters, points, weights, labels[model])
        _move_to_means(rows[model], clusters)
        for row in range(models.shape[1]):
            masses[model, row] = clusters.mass[row]
            if not clusters.size[row]:
                nearest = nearest_row(models[model, row], points)
                for slot in range(points.shape[1]):
                    rows[model, row, slot] = points[nearest, slot]
    return rows, masses


def fit_from_quantiles(days_kw: Floats, clusters: int) -> Floats:
    """(clusters, slots), in order of energy: K-means from days spread evenly by energy."""
    by_energy = np.argsort(days_kw.sum(axis=1), kind="stable")
    middles = (2 * np.arange(clusters) + 1) * len(days_kw) // (2 * clusters)
    rows_kw = days_kw[by_energy[middles]]
    lloyd(rows_kw, np.ascontiguousarray(days_kw), np.ones(len(days_kw)), MAX_STEPS)
    return rows_kw[np.argsort(rows_kw.sum(axis=1), kind="stable")]


@inner(allocates=True)
def _empty_clusters(points: int, model: Floats) -> _Clusters:
    return _Clusters(
        label=np.full(points, NOWHERE, np.int16),
        size=np.zeros(len(model), np.int64),
        mass=np.zeros(len(model)),
        total=np.zeros(model.shape),
        movers=np.empty(points, np.int64),
    )


@inner(reorder=False)
def _move_points(clusters: _Clusters, points: Floats, weights: Floats, labels: Ints) -> bool:
    """Put each point in the cluster of its label. Return whether any point moved.

    After the first step few points move, so this is much less work than summing afresh.
    """
    # They are listed first, by a loop with no branch to mispredict.
    count = 0
    for point in range(len(points)):
        clusters.movers[np.uint64(count)] = point
        count += labels[point] != clusters.label[point]

    for mover in range(count):
        moved = np.uint64(clusters.movers[mover])
        if clusters.label[moved] != NOWHERE:
            _add(clusters, clusters.label[moved], points[moved], -weights[moved], -1)
        _add(clusters, labels[moved], points[moved], weights[moved], 1)
        clusters.label[moved] = labels[moved]
    return count > 0


@inner(reorder=False)
def _add(clusters: _Clusters, label: int, point: Floats, weight: float, count: int) -> None:
    row = np.uint16(label)  # unsigned, which spares Numba a check on each index
    clusters.size[row] += count
    clusters.mass[row] += weight
    for slot in range(len(point)):
        clusters.total[row, slot] += weight * point[slot]


@inner(reorder=False)
def _move_to_means(model: Floats, clusters: _Clusters) -> None:
    """Set each row to the weighted mean of its points. A row with none stays."""
    for row in range(len(model)):
        if clusters.size[row]:
            for slot in range(model.shape[1]):
                model[row, slot] = clusters.total[row, slot] / clusters.mass[row]
