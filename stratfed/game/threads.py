"""Spreading batches over the cores. The compiled loops release the GIL."""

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
    """`function` over `items`, at most `most` at a time. `work` is multiply-adds per item."""
    threads = max(1, min(threads, len(items) * work // WORK_WORTH_A_THREAD))
    count = min(len(items), -(-len(items) // (most * threads)) * threads)
    if count <= 1:
        return function(items)
    edges = np.arange(count + 1) * len(items) // count
    batches = [items[start:stop] for start, stop in pairwise(edges)]
    mapped = map if threads == 1 else _pool(threads, os.getpid()).map
    return np.concatenate(list(mapped(function, batches)))


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One per process: a forked child cannot use its parent's threads."""
    return ThreadPoolExecutor(threads)
