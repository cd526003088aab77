"""Timing a whole command."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import psutil

STRATFED = Path(sys.executable).with_name("stratfed")


@dataclass
class Measured:
    seconds: float = 0
    peak_mb: float = 0
    """Over all its processes, with shared pages split between them."""
    watched_mb: float = 0
    """The same, while `watch` held."""


def measure(
    *command: object,
    environment: dict[str, str] | None = None,
    watch: Callable[[], bool] = lambda: False,
) -> Measured:
    measured, start = Measured(), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        words = list(map(str, command))
        process = subprocess.Popen(words, cwd=folder, env=environment, stdout=log, stderr=log)
        root = psutil.Process(process.pid)

        def sample() -> None:
            while not ended.wait(0.5):
                megabytes = 0.0
                with suppress(psutil.Error):
                    for member in [root, *root.children(recursive=True)]:
                        with suppress(psutil.Error):
                            megabytes += member.memory_full_info().pss / 1e6
                measured.peak_mb = max(measured.peak_mb, megabytes)
                measured.watched_mb = max(measured.watched_mb, megabytes * watch())

        ended = Event()
        Thread(target=sample).start()
        try:
            process.wait()
        finally:
            measured.seconds = time.perf_counter() - start
            ended.set()
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"{words} failed: {log.read().decode()[-1000:]}")
    return measured
