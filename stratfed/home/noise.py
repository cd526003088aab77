"""The noise a home adds to its representatives."""

import hashlib

import numpy as np

from stratfed.arrays import Floats
from stratfed.scenario import Scenario


def random_part(scenario: Scenario, home_id: str) -> Floats:
    """Zero-mean draws, (draws, clusters, slots); a single zero without variance.

    They depend only on the seed, the home and the draw's number, so comparisons are paired.
    """
    noise, shape = scenario.noise, (scenario.model.clusters, scenario.data.slots)
    if not noise.std_kw:
        return np.zeros((1, 1, 1))
    name = int.from_bytes(hashlib.sha256(home_id.encode()).digest()[:16])
    unit = np.random.default_rng([scenario.seed, name]).standard_normal((noise.draws, *shape))
    return unit * noise.std_kw


def noised(representatives: Floats, noise_kw: Floats, floor_kw: Floats | float) -> Floats:
    """The report: R = max(W + Z, floor). Arguments broadcast."""
    reports = representatives + noise_kw
    return np.maximum(reports, floor_kw, out=reports)
