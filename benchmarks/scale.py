"""`solve` on hundreds of synthetic homes with three tariffs."""

from benchmarks.command import STRATFED, measure
from benchmarks.play import baseline_seconds, game_of
from benchmarks.timing import duration, print_table


def main() -> None:
    rows = []
    profile_s = baseline_seconds(game_of(300, 48, 8, **{"data.synthetic_days": 365}))
    for homes in 300, 3000:
        options = f"--set=data.homes={homes}", "--no-confirm"
        run = measure(STRATFED, "solve", "mixed-tariffs", "--set=model.clusters=8", *options)
        profiles = f"{run.seconds / profile_s * 300 / homes:,.0f}"
        rows.append([homes, duration(run.seconds), profiles, f"{run.peak_mb:,.0f}"])
    print_table(
        "Homes | `solve --no-confirm` | In baseline profiles (target 2,000) | Peak MB", rows
    )
