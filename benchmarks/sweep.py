"""`stratfed sweep`, start-up and report included, against the NumPy baseline's rate."""

import tempfile
from pathlib import Path

from benchmarks.command import STRATFED, measure
from benchmarks.play import baseline_seconds, game_of
from benchmarks.timing import duration, print_table


def axes(*counts: int) -> str:
    tables = (
        f'{{home = {home}, direction = "heuristic", start = -1, stop = 1, count = {count}}}'
        for home, count in enumerate(counts)
    )
    return f"sweep.axes=[{', '.join(tables)}]"


def main() -> None:
    baseline, rows = baseline_seconds(game_of(2, 48, 4)), []
    for first, second in (1000, 1000), (4000, 2500):
        with tempfile.TemporaryDirectory() as out:
            keys = "data.homes=2", "data.synthetic_days=352", axes(first, second)
            settings = [f"--set={key}" for key in keys]
            evaluating = Path(out, "chunks").exists
            run = measure(STRATFED, "sweep", "default", *settings, "--out", out, watch=evaluating)
        ratio = baseline * first * second / run.seconds
        memory = f"{run.watched_mb:,.0f} MB", f"{run.peak_mb:,.0f} MB"
        rows.append([f"{first * second:,}", duration(run.seconds), f"{ratio:.1f}", *memory])
    print_table("Profiles | Command | Ratio | Memory, evaluating | Memory, peak", rows)
