"""From the homes' reports (profiles, homes, clusters, slots) to the shared model."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.compiled import compiled


@compiled(reorder=False)
def fedavg(reports: Floats, weights: Floats) -> Floats:
    """The weighted mean, summed in the homes' order so that every driver gets the same bits."""
    profiles, homes, clusters, slots = reports.shape
    models = np.zeros((profiles, clusters, slots))
    for profile in range(profiles):
        for home in range(homes):
            weight = weights[home]
            for row in range(clusters):
                for slot in range(slots):
                    models[profile, row, slot] += weight * reports[profile, home, row, slot]
    return models
