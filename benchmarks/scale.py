"""Whole commands on hundreds of synthetic homes with three tariffs."""

from benchmarks.command import STRATFED, measure
from benchmarks.play import baseline_seconds, game_of
from benchmarks.timing import duration, print_table


def main() -> None:
    rows = []
    profile_s = baseline_seconds(game_of(300, 48, 8, **{"data.synthetic_days": 365}))
    for command, homes in ("solve", 300), ("solve", 3000), ("run", 300):
        options = [f"--set=data.homes={homes}", *["--no-confirm"] * (command == "solve")]
        run = measure(STRATFED, command, "mixed-tariffs", "--set=model.clusters=8", *options)
        profiles = f"{run.seconds / profile_s * 300 / homes:,.0f}"
        rows.append([f"`{command}`", homes, duration(run.seconds), profiles, f"{run.peak_mb:,.0f}"])
    print_table("Command | Homes | Time | In baseline profiles (target 2,000) | Peak MB", rows)
