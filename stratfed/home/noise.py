"""The noise a home adds to its representatives."""

import hashlib
from collections.abc import Callable

import numpy as np

from stratfed.arrays import Floats
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.per_home import per_home, per_slot
from stratfed.scenario.plugins import load_plugin

Reporter = Callable[[Floats, Floats, Floats | float], Floats]
"""From representatives, noise and floor, which broadcast, to reports (..., clusters, slots)."""


def noise_mean(scenario: Scenario) -> Floats:
    """One home's mean: (slots,), or (clusters, slots) with a mean per representative."""
    (mean,) = per_home(scenario, "noise.mean_kw", 1)
    clusters, slots = scenario.model.clusters, scenario.data.slots
    is_matrix = isinstance(mean, list) and bool(mean) and isinstance(mean[0], list)
    if is_matrix and not (scenario.noise.per_representative and len(mean) == clusters):
        raise InputError(
            f"noise.mean_kw has {len(mean)} rows for a home. That needs noise.per_representative "
            f"and one row for each of the {clusters} clusters."
        )
    rows = [per_slot(row, "noise.mean_kw", slots) for row in (mean if is_matrix else [mean])]
    shape = (clusters, slots) if scenario.noise.per_representative else (slots,)
    return np.broadcast_to(rows if is_matrix else rows[0], shape).astype(float)


def noise_root(scenario: Scenario) -> Floats | None:
    """The symmetric square root of one home's covariance; None without variance."""
    noise, slots = scenario.noise, scenario.data.slots
    if noise.covariance_kw2 is None:
        return np.eye(slots) * noise.std_kw if noise.std_kw else None
    rows = per_slot(noise.covariance_kw2, "noise.covariance_kw2", slots)
    if isinstance(rows[0], list):
        given = np.array([per_slot(row, "noise.covariance_kw2", slots) for row in rows])
    else:
        given = np.diag(rows)
    values, vectors = np.linalg.eigh(given)
    if not np.allclose(given, given.T) or values[0] < -1e-9 * abs(values[-1]):
        raise InputError("noise.covariance_kw2 must be symmetric and positive semi-definite.")
    return vectors * np.sqrt(values.clip(min=0) + np.square(noise.std_kw)) @ vectors.T


def random_part(scenario: Scenario, home_id: str) -> Floats:
    """Zero-mean draws, (draws, clusters, slots); a single zero without variance.

    They depend only on the seed, the home and the draw's number, so comparisons are paired.
    """
    if (root := noise_root(scenario)) is None:
        return np.zeros((1, 1, 1))
    name = int.from_bytes(hashlib.sha256(home_id.encode()).digest()[:16])
    shape = scenario.noise.draws, scenario.model.clusters, scenario.data.slots
    return np.random.default_rng([scenario.seed, name]).standard_normal(shape) @ root


def reporter(scenario: Scenario) -> Reporter:
    """R = max(W + Z, floor), rounded to a step or with the user's own sum if so asked."""
    step, reference = scenario.noise.step_kw, scenario.noise.function
    plugin = load_plugin(reference) if reference else None

    def report(representatives: Floats, noise_kw: Floats, floor_kw: Floats | float) -> Floats:
        reports = representatives + noise_kw
        if plugin:
            true, noise = np.broadcast_arrays(representatives, noise_kw)
            for index in np.ndindex(reports.shape[:-2]):
                reports[index] = plugin(reports.shape[-2:], true[index], noise[index])
        if step:
            reports = np.round(reports / step) * step
        return np.maximum(reports, floor_kw, out=reports)

    return report
