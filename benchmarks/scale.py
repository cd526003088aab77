"""`solve` with three tariffs, on the SGSC homes and on more synthetic ones."""

import json
import tempfile
from pathlib import Path

from benchmarks import data
from benchmarks.command import STRATFED, measure
from benchmarks.play import baseline_seconds, game_of
from benchmarks.timing import duration, print_table


def main() -> None:
    profile_s = baseline_seconds(game_of(300, 48, 8, **{"data.synthetic_days": 365}))
    cases = {"32 SGSC": f"--data={data.SGSC}"} if data.present() else {}
    cases |= {str(homes): f"--set=data.homes={homes}" for homes in (64, 65, 300)}
    rows = []
    for name, homes in cases.items():
        with tempfile.TemporaryDirectory() as out:
            options = homes, "--set=model.clusters=8", "--no-confirm", "--out", out
            run = measure(STRATFED, "solve", "mixed-tariffs", *options)
            result = json.loads(Path(out, "result.json").read_text())
        found = result["least_regret"] or result["equilibria"][0]
        peaks = f"{result['truthful']['realised_peak_kw']:.1f} → {found['realised_peak_kw']:.1f}"
        regret = f"{found['regret_share']:.1%}"
        rows.append([name, peaks, regret, duration(run.seconds), f"{run.peak_mb:,.0f}"])
    print_table("Homes | Peak, kW | Largest regret | `solve --no-confirm` | Peak MB", rows)
    print(f"The last takes as long as {run.seconds / profile_s:,.0f} baseline profiles.\n")
