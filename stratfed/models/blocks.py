"""Product quantisation: a day is cut into blocks of slots, and each block has its own K-means.

The parameters stay (clusters, slots). A day's estimate takes each block from the row of that
block's label.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.compiled import compiled
from stratfed.models.interface import Codes, Model
from stratfed.models.kmeans import KMeans, fit_representatives
from stratfed.models.labels import label_tiled, tiled
from stratfed.scenario import Scenario


class Blocks(Model):
    """K-means in each of `blocks` stretches of the day. A code is one label per block."""

    is_load = True

    def __init__(self, blocks: int, clusters: int = 4, min_days: int = 3, seed: int = 0) -> None:
        self.blocks = blocks
        self.kmeans = KMeans(clusters, min_days, seed)
        self.rows = clusters
        self.labels = clusters
        self.numbers = blocks

    def fit(self, days_kw: Floats) -> Floats:
        """(clusters, slots): each block's representatives, side by side."""
        each = self.kmeans
        # One start is enough: the centre pools all homes' blocks, so one's luck matters little.
        parts = [
            fit_representatives(
                days_kw[:, cut], each.clusters, each.min_days, each.seed, restarts=1
            )
            for cut in blocks_of(days_kw.shape[1], self.blocks)
        ]
        return np.hstack(parts)

    def refit(self, forecasts_kw: Floats) -> Floats:
        """(clusters, slots): `KMeans.refit` in each block."""
        cuts = blocks_of(forecasts_kw.shape[1], self.blocks)
        return np.hstack([self.kmeans.refit(forecasts_kw[:, cut]) for cut in cuts])

    def encode(self, parameters: Floats, days_kw: Floats) -> Codes:
        """(days, blocks): the label of the nearest row in each block."""
        return self.encode_each(parameters[None], days_kw)[0]

    def encode_each(self, models: Floats, days_kw: Floats) -> Codes:
        """(models, days, blocks): all models at once."""
        arrays = np.ascontiguousarray(days_kw), np.ascontiguousarray(models)
        return _labelled(*arrays, self._stops(days_kw.shape[1]))

    def decode(self, parameters: Floats, codes: Codes) -> Floats:
        """(days, slots): each block from the row of its label."""
        stops = self._stops(parameters.shape[1])
        return _looked_up(np.ascontiguousarray(parameters), codes.astype(np.int16), stops)

    def _stops(self, slots: int) -> Ints:
        return np.array([cut.stop for cut in blocks_of(slots, self.blocks)])


def kmeans_for(scenario: Scenario) -> Model:
    """K-means as the scenario's `model` table asks: on whole days, or in blocks."""
    keys = scenario.model
    if keys.blocks > 1:
        return Blocks(keys.blocks, keys.clusters, keys.min_days, scenario.seed)
    return KMeans(keys.clusters, keys.min_days, scenario.seed)


@compiled()
def _labelled(days_kw: Floats, models: Floats, stops: Ints) -> Ints:
    """`label_days` in each block. From Python, cutting out the blocks takes longer than that."""
    labels = np.empty((len(models), len(days_kw), len(stops)), np.int16)
    start = 0
    for block, stop in enumerate(stops):
        block_kw = np.empty((len(days_kw), stop - start))
        for slot in range(stop - start):
            for day in range(len(days_kw)):
                block_kw[day, slot] = days_kw[day, np.uint64(start + slot)]
        own = label_tiled(tiled(block_kw), models[:, :, start:stop].copy(), len(days_kw))
        for model in range(len(models)):
            for day in range(len(days_kw)):
                labels[model, day, block] = own[model, day]
        start = stop
    return labels


@compiled()
def _looked_up(parameters: Floats, labels: Ints, stops: Ints) -> Floats:
    days_kw = np.empty((len(labels), parameters.shape[1]))
    for day in range(len(labels)):
        start = 0
        for block in range(len(stops)):
            row = np.uint16(labels[day, block])
            for slot in range(start, stops[block]):
                days_kw[day, np.uint64(slot)] = parameters[row, np.uint64(slot)]
            start = stops[block]
    return days_kw


@cache
def blocks_of(slots: int, blocks: int) -> list[slice]:
    """The slots of each block. Blocks are as nearly equal as can be."""
    edges = [block * slots // blocks for block in range(blocks + 1)]
    return [slice(start, stop) for start, stop in pairwise(edges)]


def by_block(
    function: Callable[[int, Floats], Floats], batch: Floats, blocks: int, slots_axis: int = -1
) -> Floats:
    """Join `function(block, that block of the batch)` along the slots, which are `slots_axis`.

    `batch` is (profiles, ..., slots). A search's neighbouring profiles differ in one block, so a
    block that is the same as in the profile before is not computed again.
    """
    if blocks == 1 or not len(batch):
        return function(0, batch)
    cuts = blocks_of(batch.shape[-1], blocks)
    inner_axes = tuple(range(1, batch.ndim - 1))
    changed = (batch[1:] != batch[:-1]).any(axis=inner_axes)  # (profiles - 1, slots)
    is_new = np.ones((len(batch), blocks), bool)
    is_new[1:] = np.logical_or.reduceat(changed, [cut.start for cut in cuts], axis=1)
    latest_new = is_new.cumsum(axis=0) - 1

    joined = None
    for block, cut in enumerate(cuts):
        are_all_new = latest_new[-1, block] == len(batch) - 1
        new = batch[..., cut] if are_all_new else batch[is_new[:, block], ..., cut]
        results = function(block, np.ascontiguousarray(new))
        if joined is None:
            shape = [len(batch), *results.shape[1:]]
            shape[slots_axis] = batch.shape[-1]
            joined = np.empty(shape)
        own = joined.swapaxes(slots_axis, -1)[..., cut].swapaxes(slots_axis, -1)
        own[:] = results if are_all_new else results[latest_new[:, block]]
    assert joined is not None
    return joined
