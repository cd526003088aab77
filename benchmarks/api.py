"""Each Python entry point: its first call after an install, and later calls at two sizes."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np

import stratfed
from benchmarks.timing import duration, print_table

SMALL = {"data": {"homes": 3, "slots": 24}}
LARGE = {"data": {"homes": 40, "slots": 48}}
CARS = {"cars": {}}
AXES = [{"home": home, "slot": 0, "start": -1, "stop": 1, "count": 100} for home in (0, 1)]


def saved(game: stratfed.Game) -> None:
    with tempfile.TemporaryDirectory() as folder:
        stratfed.solve(game).save(folder)


CALLS = {
    "`Game(...).truthful`": ({}, lambda game: game.truthful),
    "The same with `[cars]`": (CARS, lambda game: game.truthful),
    "`regret`": ({}, lambda game: stratfed.regret(game, np.zeros(game.noise_shape))),
    "`most_harmful`": (CARS, stratfed.most_harmful),
    "`solve`": ({}, stratfed.solve),
    "`solve(...).save`": ({}, saved),
    "`solve` with `[cars]`": (CARS, stratfed.solve),
    "`sweep`, 10,000 profiles": ({}, lambda game: stratfed.sweep(game, AXES)),
    "`defend`": (CARS, stratfed.defend),
    "`plan`": (CARS, lambda game: stratfed.plan(game, "2013-06-03T19:00")),
}


def seconds_of(name: str, size: dict) -> float:
    """From making the game to the result."""
    tables, call = CALLS[name]
    start = time.perf_counter()
    call(stratfed.Game(size | tables))
    return time.perf_counter() - start


def first_use_seconds(name: str) -> float:
    """In a new process, with nothing compiled."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        command = [sys.executable, "-m", "benchmarks.api", name]
        return float(subprocess.check_output(command, env=environment))


def main() -> None:
    rows = []
    for name in CALLS:
        seconds_of(name, SMALL)
        times = first_use_seconds(name), seconds_of(name, SMALL), seconds_of(name, LARGE)
        rows.append([name, *map(duration, times)])
    print_table("Call | First use, 3 homes | Again | 40 homes", rows)


if __name__ == "__main__":
    print(seconds_of(sys.argv[1], SMALL))
