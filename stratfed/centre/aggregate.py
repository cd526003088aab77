"""From the homes' reports (profiles, homes, clusters, slots) to the shared model."""

from collections.abc import Callable
from functools import partial

import numpy as np

from stratfed.arrays import Floats
from stratfed.centre.robust import clipped_mean, median, trimmed_mean
from stratfed.compiled import compiled
from stratfed.models.blocks import by_block
from stratfed.models.labels import label_tiled, tiled
from stratfed.scenario import RunError, Scenario
from stratfed.scenario.plugins import load_plugin

Aggregator = Callable[[Floats, Floats], Floats]
MAX_LLOYD_STEPS = 15
"""FedAvg is a good start, and every trial lie pays for each step."""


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


@compiled(reorder=False)
def recluster(reports: Floats, weights: Floats) -> Floats:
    """Weighted K-means on all homes' rows together, by Lloyd's method from FedAvg's model."""
    models = fedavg(reports, weights)
    homes, clusters, slots = reports.shape[1:]
    row_weights = np.repeat(weights, clusters)
    for profile, model in enumerate(models):
        pooled = reports[profile].reshape(homes * clusters, slots)
        rows = tiled(pooled)
        labels = np.full(homes * clusters, -1, np.int16)
        for _ in range(MAX_LLOYD_STEPS):
            before, labels = labels, label_tiled(rows, model[None], homes * clusters)[0]
            if (labels == before).all():
                break
            sums, mass = np.zeros_like(model), np.zeros(clusters)
            for row in range(len(labels)):
                label, weight = np.uint16(labels[row]), row_weights[row]
                mass[label] += weight
                for slot in range(slots):
                    sums[label, slot] += weight * pooled[row, slot]
            for used in np.flatnonzero(mass):
                for slot in range(slots):
                    model[used, slot] = sums[used, slot] / mass[used]
    return models


def next_model(aggregate: Aggregator, reports: Floats, weights: Floats, shares: Floats) -> Floats:
    """A later round. FedAvg weighs each row by its days, which makes it Lloyd's step.

    `shares` is (profiles, homes, clusters): the part of a home's days behind each of its rows.
    """
    if aggregate is not fedavg:
        return aggregate(reports, weights)
    mass = weights[:, None] * np.where(shares.any(axis=1, keepdims=True), shares, 1)
    return (reports * (mass / mass.sum(axis=1, keepdims=True))[..., None]).sum(axis=1)


def aggregator(scenario: Scenario) -> Aggregator:
    centre, blocks = scenario.centre, scenario.model.blocks

    def recluster_blocks(reports: Floats, weights: Floats) -> Floats:
        return by_block(lambda _, block: recluster(block, weights), reports, blocks)

    built_in: dict[str, Aggregator] = {
        "fedavg": fedavg,
        "recluster": recluster_blocks,
        "median": median,
        "trimmed-mean": partial(trimmed_mean, trim=centre.trim),
        "clipping": partial(clipped_mean, radius_kw=centre.clip_kw),
    }
    aggregate = built_in.get(centre.aggregator) or partial(_each, load_plugin(centre.aggregator))
    return partial(leave_one_out, aggregate) if centre.leave_one_out else aggregate


def leave_one_out(aggregate: Aggregator, reports: Floats, weights: Floats) -> Floats:
    """(profiles, homes, clusters, slots): for each home, a model of the others' reports."""
    if len(weights) < 2:
        raise RunError("Leave-one-out needs two homes, and one is left.")
    if aggregate is fedavg:
        return _fedavg_of_others(reports, weights)
    others = (np.arange(len(weights)) != home for home in range(len(weights)))
    return np.stack(
        [aggregate(reports.compress(o, 1), weights[o] / weights[o].sum()) for o in others], 1
    )


@compiled(reorder=False)
def _fedavg_of_others(reports: Floats, weights: Floats) -> Floats:
    """Sums from either side, so that a home's own report leaves no trace, not even by rounding."""
    flat, total = (
        reports.reshape(len(reports), len(weights), reports.shape[2] * reports.shape[3]),
        weights.sum(),
    )
    models = np.zeros_like(flat)
    for profile in range(len(flat)):
        for order in range(len(weights)), range(len(weights) - 1, -1, -1):
            passed = np.zeros(flat.shape[2])
            for home in order:
                for place in range(len(passed)):
                    models[profile, home, place] += passed[place] / (total - weights[home])
                    passed[place] += weights[home] * flat[profile, home, place]
    return models.reshape(reports.shape)


def _each(plugin: Callable[..., Floats], reports: Floats, weights: Floats) -> Floats:
    shape = reports.shape[2:]
    return np.array([plugin(shape, homes, weights) for homes in reports]).reshape(-1, *shape)
