"""Product quantisation: a day is cut into blocks of slots, and each block has its own label.

The model stays (clusters, slots). A day's estimate takes each block from the row of that block's
label. With one block this is plain K-means.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np

from stratfed.arrays import Floats, Ints


@cache
def blocks_of(slots: int, blocks: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise(n * slots // blocks for n in range(blocks + 1))]


def encode(days_kw: Floats, models: Floats, blocks: int) -> Ints:
    """(models, days, blocks)."""
    from stratfed.models.labels import label_days

    cuts = blocks_of(days_kw.shape[1], blocks)
    return np.stack([label_days(days_kw[:, cut], models[..., cut]) for cut in cuts], axis=-1)


def decode(model: Floats, labels: Ints) -> Floats:
    """(..., slots) from labels (..., blocks)."""
    if labels.shape[-1] == 1:
        return model[labels[..., 0]]
    cuts = blocks_of(model.shape[1], labels.shape[-1])
    return np.concatenate([model[labels[..., n], cut] for n, cut in enumerate(cuts)], axis=-1)


def by_block(function: Callable[[int, Floats], Floats], batch: Floats, blocks: int) -> Floats:
    """Join `function(block, that block of the batch)` along the slots.

    A search's neighbouring profiles differ in one block, so the others are computed once.
    """
    if blocks == 1 or not len(batch):
        return function(0, batch)
    changed = (batch[1:] != batch[:-1]).any(axis=tuple(range(1, batch.ndim - 1)))
    parts = []
    for block, cut in enumerate(blocks_of(batch.shape[-1], blocks)):
        fresh = np.append(True, changed[:, cut].any(axis=1))
        parts.append(
            function(block, np.ascontiguousarray(batch[fresh, ..., cut]))[fresh.cumsum() - 1]
        )
    return np.concatenate(parts, axis=-1)
