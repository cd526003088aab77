"""An aggregator that runs K-means on all homes' rows, where averaging would blur them."""

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.centre.aggregate import Aggregator, fedavg
from stratfed.compiled import compiled
from stratfed.models.blocks import by_block
from stratfed.models.labels import label_tiled, tiled

MAX_LLOYD_STEPS = 15
"""FedAvg is a good start, and every trial lie pays for each step."""


class Recluster(Aggregator):
    """Each block of the model is clustered on its own."""

    def aggregate(self, reports: Floats, weights: Floats) -> Floats:
        """See `Aggregator.aggregate`."""
        blocks = self.scenario.model.blocks
        return by_block(lambda _, block: recluster(block, weights), reports, blocks)


@compiled(reorder=False)
def recluster(reports: Floats, weights: Floats) -> Floats:
    """Weighted K-means on all homes' rows together, by Lloyd's method from FedAvg's model."""
    profiles, homes, clusters, slots = reports.shape
    models = fedavg(reports, weights)
    point_weights = np.repeat(weights, clusters)
    for profile in range(profiles):
        model = models[profile]
        points = reports[profile].reshape(homes * clusters, slots)
        tiles = tiled(points)
        before = np.full(len(points), -1, np.int16)
        for _ in range(MAX_LLOYD_STEPS):
            labels = label_tiled(tiles, model[None], len(points))[0]
            if (labels == before).all():
                break
            _move_to_means(model, points, point_weights, labels)
            before = labels
    return models


@compiled(reorder=False)
def _move_to_means(model: Floats, points: Floats, weights: Floats, labels: Ints) -> None:
    """Set each row of `model` to the weighted mean of its points. A row with none stays."""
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
