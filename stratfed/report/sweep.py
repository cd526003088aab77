"""The result of `sweep`: summary lines and the page."""

from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from stratfed.report.folder import ResultFolder
from stratfed.report.page import Section, write_page
from stratfed.report.sweep_figures import noise_figure, scenario_figure
from stratfed.report.wording import counted
from stratfed.studies.sweep.analysis import MAX_GAMES, SweptGame
from stratfed.studies.sweep.grid import Grid

GAMES_SHOWN = 4
REGIONS_SHOWN = 10


def write_sweep(
    folder: ResultFolder, grid: Grid, table: pa.Table, games: list[SweptGame]
) -> dict[str, Any]:
    played = [swept for swept in games if swept.is_game]
    result = {
        "profiles": len(table),
        "synthetic_data": grid.scenario.data.path is None,
        "games": [swept.summary for swept in played],
        "unconverged": table["converged"].to_pylist().count(False) if grid.solves else None,
    }
    if played:
        rows = np.concatenate([swept.column("profile")[swept.stable] for swept in played])
        parquet.write_table(table.take(rows), folder.draft / "equilibria.parquet")
    band = "Lines are means over any other axes, and bands their range."
    sections = [
        Section(f"Along {axis.name}", [band], scenario_figure(grid, table, axis))
        for axis in grid.axes
        if not axis.is_noise
    ]
    for swept in games[:GAMES_SHOWN]:
        notes = ["With more than two noise axes, this is a slice."] * (len(swept.axes) > 2)
        regions = _regions(swept.summary) if swept.is_game else []
        sections.append(
            Section(f"Over noise {_setting(swept.setting)}", notes, noise_figure(swept), regions)
        )
    write_page(folder.draft / "report.html", "A sweep", sweep_lines(result), sections)
    return result


def sweep_lines(result: dict[str, Any]) -> list[str]:
    lines = [
        counted(result["profiles"], "profile")
        + " on synthetic homes" * result["synthetic_data"]
        + "."
    ]
    if result["unconverged"]:
        lines.append(f"In {counted(result['unconverged'], 'row')} the search found no equilibrium.")
    for game in result["games"][:GAMES_SHOWN]:
        lines.append(f"{_setting(game['setting'])} {_verdict(game)}".strip())
    if len(result["games"]) > GAMES_SHOWN:
        lines.append(f"result.json has more settings, up to the first {MAX_GAMES}.")
    return lines


def _setting(setting: dict[str, Any]) -> str:
    return " ".join(f"[{name} = {value}]" for name, value in setting.items())


def _verdict(game: dict[str, Any]) -> str:
    within = f"within a regret of {max(game['tolerance']):.1e} per day"
    if not game["regions"]:
        mixed = game["mixed"] and f" A mixed one has regret {max(game['mixed']['regret']):.0e}."
        return f"No pure equilibrium {within}.{mixed or ''}"
    truthful = np.mean([home["cost"] for home in game["truthful"]["homes"]])
    verdict = (
        f"{counted(game['region_count'], 'region')} of pure equilibria {within}. Mean cost per "
        f"day: {truthful:.2f} truthful, {game['regions'][0]['cheapest']['mean_cost']:.2f} at the "
        "cheapest."
    )
    if game["price_of_anarchy"] is not None:
        verdict += (
            f" Price of anarchy {game['price_of_anarchy']:.3f}, "
            f"of stability {game['price_of_stability']:.3f}."
        )
    if any(region["on_edge"] for region in game["regions"]):
        verdict += " An equilibrium lies on the grid's edge: a wider grid may move it."
    return verdict


def _regions(game: dict[str, Any]) -> list[list[str]]:
    if game["mixed"]:
        return [["Home", "Strategy", "Probability"]] + [
            [
                home,
                _setting({k: v for k, v in s.items() if k != "probability"}),
                f"{s['probability']:.3f}",
            ]
            for home, strategies in zip(game["players"], game["mixed"]["strategies"], strict=True)
            for s in strategies
        ]
    rows = [
        [
            f"{region['profiles']:,}",
            *(f"{low:.4g} to {high:.4g}" for low, high in region["spans"].values()),
            "; ".join(f"{low:.1e} to {high:.1e}" for low, high in region["regret_interval"] or []),
            "yes" if region["on_edge"] else "no",
        ]
        for region in game["regions"][:REGIONS_SHOWN]
    ]
    spans = game["regions"][0]["spans"] if rows else []
    return rows and [["Equilibria", *spans, "Regret, 95% over days", "On the edge"], *rows]
