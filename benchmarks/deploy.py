"""`deploy local` by size, and live learning on the two Ausgrid homes."""

import json
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.command import STRATFED, measure
from benchmarks.timing import duration, print_table


def main() -> None:
    runs = {n: measure(STRATFED, "deploy", "local", f"--set=data.homes={n}") for n in (3, 16)}
    rows = [[n, duration(run.seconds), f"{run.peak_mb:,.0f}"] for n, run in runs.items()]
    print_table("Homes | `deploy local` | Peak MB", rows)
    if data.present():
        rows = [_learning(2, "[0.15, 0.45]"), _learning(48, "time-of-use")]
        print_table("Slots | `run --learn` | Exchanges | Bill | From `solve` | Above it", rows)


def _learning(slots: int, price: str) -> list[object]:
    with tempfile.TemporaryDirectory() as out:
        keys = f"--set=data.slots={slots}", f"--set=clients.price={price}"
        run = measure(STRATFED, "run", "--learn", "--data", data.AUSGRID, *keys, "--out", out)
        learning = json.loads(Path(out, "result.json").read_text())["learning"]
    live, solved = np.mean(learning["path"][-1]["costs"]), np.mean(learning["solved"]["costs"])
    bills = f"{live:.4f}", f"{solved:.4f}", f"{live / solved - 1:.2%}"
    return [slots, duration(run.seconds), learning["exchanges"], *bills]
