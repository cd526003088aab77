"""Cutting many profiles into batches that fit the cache, and spreading them over the cores."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numba import config

from stratfed.arrays import Floats
from stratfed.game import _fast
from stratfed.game.evaluator import Evaluator

Result = TypeVar("Result")

BATCH_BYTES = 2**21
"""About what one core's cache holds."""
WORK_WORTH_A_THREAD = 2_000_000
"""Multiply-adds; less is done before another thread wakes."""
WORK_PER_LABEL = 50
WORK_PER_SCHEDULED_SLOT = 8
REFERENCE_SLOWDOWN = 50
"""These three are rough: they only size batches and tasks."""
TOTALS_SHARE = 3
"""A day's totals are read only once, so they may overflow the cache this many times."""
LEAST_WITH_ROUNDS = 32
"""Models in a batch. A later round makes calls for each home, whatever the size of the batch."""
LABEL_BYTES = 2
FLOAT_BYTES = 8
WORKER = "stratfed-player"
"""What the names of the pool's threads start with."""


def all_cores() -> int:
    """The cores this process may use, or NUMBA_NUM_THREADS where that is set."""
    return int(config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]


class Batches:
    """For one game, and the compiled `path` if it has one.

    Attributes:
        work: Roughly the multiply-adds in one profile.
    """

    def __init__(
        self, evaluator: Evaluator, path: _fast.Path | None, draws: int, threads: int | None
    ) -> None:
        homes, days = evaluator.street.calendar.present.shape
        slots = evaluator.scenario.data.slots
        model_size = math.prod(evaluator.clients[0].fits.shape)
        self.draws = draws

        work_per_day = homes * (model_size + WORK_PER_LABEL) + WORK_PER_SCHEDULED_SLOT * slots
        self.work = draws * days * work_per_day
        self.threads = threads or all_cores()
        if path is None:
            self.work *= REFERENCE_SLOWDOWN
            if not evaluator.centre.scheduler.runs_in_threads:
                self.threads = 1  # only compiled loops release Python's lock

        bytes_per_draw = homes * (days * LABEL_BYTES + model_size * FLOAT_BYTES)
        if isinstance(path, _fast.TotalsPath):
            bytes_per_draw += days * slots * FLOAT_BYTES // TOTALS_SHARE
        self._batch_size = BATCH_BYTES // (draws * bytes_per_draw)
        if evaluator.scenario.model.rounds > 1:
            self._batch_size = max(self._batch_size, LEAST_WITH_ROUNDS // draws)

    def map(
        self, function: Callable[[Floats], Result], profiles: Floats, least: int = 8
    ) -> list[Result]:
        """`function` of each batch of `profiles`, in order.

        A batch may hold `least` models even if they overflow the cache: fewer cost more in calls.
        """
        if len(profiles) == 1:  # outside optimisers play them singly
            return [function(profiles)]
        most = max(self._batch_size, least // self.draws, 1)
        threads_worth_waking = len(profiles) * self.work // WORK_WORTH_A_THREAD
        threads = 1 if _is_a_worker() else max(1, min(self.threads, threads_worth_waking))
        # Every thread gets equally many batches, so that they finish together.
        batches_per_thread = math.ceil(len(profiles) / (most * threads))
        count = min(len(profiles), batches_per_thread * threads)
        if count <= 1:
            return [function(profiles)]

        edges = np.arange(count + 1) * len(profiles) // count
        batches = [profiles[start:stop] for start, stop in pairwise(edges)]
        return in_threads(function, batches, threads)


def in_threads(
    function: Callable[[Any], Result], items: Sequence[Any], threads: int
) -> list[Result]:
    """`function` of each item, in order. Compiled loops release Python's lock, so they overlap."""
    return list(each_in_threads(function, items, threads))


def each_in_threads(
    function: Callable[[Any], Result], items: Sequence[Any], threads: int
) -> Iterator[Result]:
    """The same, for a caller that acts on each result before the last is ready."""
    if threads == 1 or len(items) == 1 or _is_a_worker():
        return map(function, items)
    return _pool(threads, os.getpid()).map(function, items)


def _is_a_worker() -> bool:
    """Then the other cores are busy, and waiting for the pool would be waiting for itself."""
    return threading.current_thread().name.startswith(WORKER)


@cache
def _pool(threads: int, process_id: int) -> ThreadPoolExecutor:
    """`process_id` only keys the cache: a forked child cannot use its parent's threads."""
    return ThreadPoolExecutor(threads, WORKER)
