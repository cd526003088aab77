"""Reading generated meter files, against a bare `pandas.read_csv`."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.command import STRATFED, measure
from benchmarks.timing import duration, print_table

PLAIN = csv.WriteOptions(quoting_style="none")
LOAD = """
import sys
from stratfed.meters import load_meters
from stratfed.scenario.schema import Data
load_meters(Data(path=sys.argv[1]), seed=0)
"""


def day_rows() -> pa.Table:
    """Ausgrid's full size: 300 homes, 3 years, 3 channels."""
    home, day, channel = np.indices((300, 1096, 3)).reshape(3, -1)
    columns = {
        "Customer": home + 1,
        "Consumption Category": pa.array(["GC", "CL", "GG"]).take(channel),
        "date": np.datetime64("2010-07-01") + day,
    }
    rng, ends = np.random.default_rng(0), range(30, 1441, 30)
    readings = {f"{at // 60 % 24}:{at % 60:02}": rng.random(len(home)).round(3) for at in ends}
    return pa.table(columns | readings)


def reading_rows() -> pa.Table:
    home, step = np.indices((381, 1096 * 48)).reshape(2, -1)
    start = np.datetime64("2010-07-01T00:00:00") + step * 1800
    kwh = np.random.default_rng(0).random(len(home)).round(3)
    return pa.table({"home": 10_000 + home, "start": start, "kWh": kwh})


def main() -> None:
    rows = []
    for make in day_rows, reading_rows:
        with tempfile.TemporaryDirectory() as folder:
            path, table = Path(folder, "meters.csv"), make()
            csv.write_csv(table, path, PLAIN)
            bare = measure(
                sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", path
            )
            runs = measure(sys.executable, "-c", LOAD, path), measure(STRATFED, "inspect", path)
        ratios = (f"{run.seconds / bare.seconds:.2f}" for run in runs)
        size = f"{len(table):,} {make.__name__.replace('_', ' ')}"
        rows.append([size, duration(bare.seconds), *ratios, f"{runs[1].peak_mb:,.0f}"])
    print_table("File | pandas | Loading, as a ratio | `inspect` | Peak MB", rows)
