"""Sharing a first command's compilation between two cores."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stratfed.compiled import cache_folder
from stratfed.engines.machine import usable_cpus
from stratfed.engines.processes import Process, module_command, scratch_folder
from stratfed.scenario import Scenario


@contextmanager
def compiling_ahead(scenario: Scenario) -> Iterator[None]:
    """While the paper's kernel is not in the cache, compile it in another process.

    Nothing waits for it. If it is late or fails, this process compiles the kernel as usual.
    """
    is_cached = any(Path(cache_folder()).glob("*/kernel.play_feeder-*"))
    if is_cached or scenario.cars or usable_cpus() < 2:
        yield
        return
    command = module_command("stratfed.game._fast.precompile", [])
    # The process starts in another folder, where a relative path would mean something else.
    environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(cache_folder()).parent)}
    with (
        scratch_folder() as scratch,
        Process(command, environment, scratch / "log", scratch=scratch),
    ):
        yield
