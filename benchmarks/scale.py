"""`solve` with three tariffs, on the SGSC homes and on more synthetic ones."""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import stratfed
from benchmarks import data
from benchmarks.command import STRATFED, measure
from benchmarks.play import baseline_seconds, game_of
from benchmarks.timing import best_time, duration, print_table

SEEDS = range(11, 15)


def _draws_of_real_homes() -> None:
    """Time of use, the same three hours later, and the same reversed. Times are from Python."""
    profile_s = baseline_seconds(game_of(32, 48, 8, **{"data.synthetic_days": 365}))
    price = stratfed.Game().homes[0].price[0]
    keys = {"data.homes": 32, "model.clusters": 8}
    keys["clients.price_mix"] = [own.tolist() for own in (price, np.roll(price, 6), price[::-1])]
    stratfed.solve(stratfed.Game(keys))  # so that nothing is left to compile
    rows = []
    for name, street in data.STREETS.items():
        row = [name]
        for seed in SEEDS:
            game = stratfed.Game(
                keys | {"data.path": street["data.path"], "data.resample": True, "seed": seed}
            )
            row.append(f"{best_time(partial(stratfed.solve, game), 1) / profile_s:,.0f}")
        rows.append(row)
    print_table(" | ".join(["Homes", *(f"Seed {seed}" for seed in SEEDS)]), rows)
    print(f"A baseline profile takes {duration(profile_s)}.\n")


def main() -> None:
    if data.present():
        _draws_of_real_homes()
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
