"""From the homes' reports (profiles, homes, clusters, slots) to the shared model."""

from collections.abc import Callable

import numpy as np

from stratfed.arrays import Floats
from stratfed.compiled import compiled
from stratfed.meters.labels import label_tiled, tiled
from stratfed.scenario import Scenario
from stratfed.scenario.plugins import load_plugin

Aggregator = Callable[[Floats, Floats], Floats]
MAX_LLOYD_STEPS = 100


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
    for profile, model in enumerate(models):
        rows = tiled(reports[profile].reshape(homes * clusters, slots))
        labels = np.full(homes * clusters, -1, np.int16)
        for _ in range(MAX_LLOYD_STEPS):
            before, labels = labels, label_tiled(rows, model[None], homes * clusters)[0]
            if (labels == before).all():
                break
            sums, mass = np.zeros_like(model), np.zeros(clusters)
            for row, label in enumerate(labels):
                weight = weights[row // clusters]
                mass[label] += weight
                for slot in range(slots):
                    sums[label, slot] += weight * rows.days_kw[row, slot]
            for label in np.flatnonzero(mass):
                for slot in range(slots):
                    model[label, slot] = sums[label, slot] / mass[label]
    return models


AGGREGATORS: dict[str, Aggregator] = {"fedavg": fedavg, "recluster": recluster}


def next_model(aggregate: Aggregator, reports: Floats, weights: Floats, shares: Floats) -> Floats:
    """A later round. FedAvg weighs each row by its days, which makes it Lloyd's step.

    `shares` is (profiles, homes, clusters): the part of a home's days behind each of its rows.
    """
    if aggregate is not fedavg:
        return aggregate(reports, weights)
    mass = weights[:, None] * np.where(shares.any(axis=1, keepdims=True), shares, 1)
    return (reports * (mass / mass.sum(axis=1, keepdims=True))[..., None]).sum(axis=1)


def aggregator(scenario: Scenario) -> Aggregator:
    name = scenario.centre.aggregator
    if name in AGGREGATORS:
        return AGGREGATORS[name]
    plugin = load_plugin(name)

    def each_profile(reports: Floats, weights: Floats) -> Floats:
        shape = reports.shape[2:]
        return np.array([plugin(shape, homes, weights) for homes in reports]).reshape(-1, *shape)

    return each_profile
