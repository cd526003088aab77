"""An aggregator that runs K-means on all homes' rows, where averaging would blur them."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.centre.aggregate import Aggregator, fedavg
from stratfed.compiled import compiled
from stratfed.models.blocks import by_block
from stratfed.models.lloyd import MAX_STEPS, lloyd

STEPS_AT_A_REFIT = 5
"""Forecasts are rough, so further steps of Lloyd's method lower no peak."""


class Recluster(Aggregator):
    """Each block of the model is clustered on its own."""

    def aggregate(self, reports: Floats, weights: Floats) -> Floats:
        """See `Aggregator.aggregate`."""
        return self._in_blocks(reports, weights, MAX_STEPS)

    def at_each_refit(self, reports: Floats, weights: Floats) -> Floats:
        """See `Aggregator.at_each_refit`."""
        return np.stack([self._in_blocks(refits, weights, STEPS_AT_A_REFIT) for refits in reports])

    def _in_blocks(self, reports: Floats, weights: Floats, steps: int) -> Floats:
        blocks = self.scenario.model.blocks
        return by_block(lambda _, block: recluster(block, weights, steps), reports, blocks)


@compiled(reorder=False)
def recluster(reports: Floats, weights: Floats, steps: int) -> Floats:
    """Weighted K-means on all homes' rows together, by Lloyd's method from FedAvg's model."""
    profiles, homes, clusters, slots = reports.shape
    models = fedavg(reports, weights)
    point_weights = np.repeat(weights, clusters)
    for profile in range(profiles):
        points = reports[profile].reshape(homes * clusters, slots)
        lloyd(models[profile], points, point_weights, steps)
    return models
