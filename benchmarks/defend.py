"""`stratfed defend` on real homes: its verdicts, and its time against `solve`."""

import json
import tempfile
from pathlib import Path

from benchmarks import data
from benchmarks.command import STRATFED, measure
from benchmarks.timing import duration, print_table

CASES = {
    "32 SGSC homes": ("default", data.SGSC),
    "The same, three tariffs": ("mixed-tariffs", data.SGSC),
    "10 Ausgrid homes, net of solar": ("default", data.NET_LOAD),
}
SHOWN = "fedavg", "median", "calibration", "blocks+calibration", "blocks+aligned-tariff"


def main() -> None:
    if not data.present():
        return
    peaks, times = [], []
    for name, (scenario, path) in CASES.items():
        solve = measure(STRATFED, "solve", scenario, "--no-confirm", "--data", path)
        with tempfile.TemporaryDirectory() as out:
            run = measure(STRATFED, "defend", scenario, "--data", path, "--out", out)
            result = json.loads(Path(out, "result.json").read_text())
        defences = {defence["name"]: defence for defence in result["defences"]}
        ends = (result["benchmarks"][key]["realised_peak_kw"] for key in ("mean-day", "perfect"))
        peaks.append(
            [name, *(_cell(defences[key]) for key in SHOWN), *(f"{kw:.1f}" for kw in ends)]
        )
        ratio = f"{run.seconds / solve.seconds:.1f}"
        times.append(
            [name, result["recommendation"], duration(run.seconds), ratio, f"{run.peak_mb:,.0f}"]
        )
    print_table(" | ".join(["Homes", *SHOWN, "Mean day", "Perfect"]), peaks)
    print_table("Homes | Recommended | `defend` | Times `solve` (target 20) | Peak MB", times)


def _cell(defence: dict) -> str:
    outcomes = defence["truthful"], defence["adapted"]
    peaks = " → ".join(f"{own['realised_peak_kw']:.1f}" for own in outcomes)
    closed = " → ".join(f"{own['gap_closed']:.0%}" for own in outcomes)
    return f"{peaks} ({closed})" if "blocks" in defence["name"] else peaks
