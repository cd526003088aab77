"""Spreading batches over the cores. The compiled loops release the GIL."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

import numpy as np
from numba import config

from stratfed.arrays import Floats

WORK_WORTH_A_THREAD = 2_000_000
"""Multiply-adds; less is done before another thread wakes."""


def all_cores() -> int:
    """The cores this process may use, or NUMBA_NUM_THREADS where that is set."""
    return int(config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


def map_batches(
    function: Callable[[Floats], Floats], items: Floats, most: int, work: int, threads: int
) -> Floats:
    """Apply `function` to `items` in batches, and join the results in order.

    Args:
        function: Maps a batch of items to one result for each.
        items: Split along their first axis.
        most: The most items in a batch.
        work: Multiply-adds per item.
        threads: The most threads to use. Small jobs get fewer.
    """
    threads_worth_waking = len(items) * work // WORK_WORTH_A_THREAD
    threads = max(1, min(threads, threads_worth_waking))
    # Every thread gets equally many batches, so that they finish together.
    batches_per_thread = math.ceil(len(items) / (most * threads))
    batch_count = min(len(items), batches_per_thread * threads)
    if batch_count <= 1:
        return function(items)

    edges = np.arange(batch_count + 1) * len(items) // batch_count
    batches = [items[start:stop] for start, stop in pairwise(edges)]
    if threads == 1:
        results = [function(batch) for batch in batches]
    else:
        pool = _pool(threads, os.getpid())
        results = list(pool.map(function, batches))
    return np.concatenate(results)


@cache
def _pool(threads: int, process_id: int) -> ThreadPoolExecutor:
    """`process_id` only keys the cache: a forked child cannot use its parent's threads."""
    return ThreadPoolExecutor(threads)
