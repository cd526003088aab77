"""CSV files that a spreadsheet opens as plain data."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from stratfed.arrays import Dates, Flags, Floats
from stratfed.meters.slots import slot_names

HOMES_PER_BATCH = 64


def inert(text: str) -> str:
    """Text that no spreadsheet takes for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def write_schedules(
    path: Path, ids: list[str], dates: Dates, present: Flags, charging_kw: Floats
) -> None:
    """One row per home and played day, in kW."""
    slots = [(f"{name} kW", pa.float64()) for name in slot_names(charging_kw.shape[-1])]
    schema = pa.schema([("home", pa.string()), ("date", pa.date32()), *slots])
    names = pa.array(map(inert, ids))
    with csv.CSVWriter(path, schema) as writer:
        for start in range(0, len(ids), HOMES_PER_BATCH):
            home, day = np.nonzero(present[start : start + HOMES_PER_BATCH])
            values = charging_kw[start + home, day].round(9)
            writer.write(pa.table([names.take(start + home), dates[day], *values.T], schema=schema))
