"""The paper's figures, as files and on one page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stratfed.arrays import Floats
from stratfed.report.page import Section, write_page
from stratfed.report.style import BLUE, ORANGE, panels
from stratfed.report.sweep_figures import STAR, TRUTH, add_key, draw_noise
from stratfed.report.wording import setting
from stratfed.studies.sweep.analysis import SweptGame

OURS = (
    "The parameters and the thresholds are ours: this checks the paper's findings, and does not "
    "reproduce its numbers."
)
SOURCE = (
    "Hassan, Zhang, Lasaulce, Varma, Debbah and Ghogho, Strategic Federated Learning: Application "
    "to Smart Meter Data Clustering, EUSIPCO 2024, arXiv:2408.02384."
)
PRINT_DPI = 300
"""What journals usually ask for."""
TRUETYPE_FONTS = 42
"""Matplotlib's code for them. Journals refuse its default, Type 3."""


@dataclass(frozen=True)
class _Plate:
    """A figure, with its name in the paper and the game that it shows."""

    name: str
    caption: str
    swept: SweptGame
    figure: Figure


def write_paper(
    folder: Path, games: dict[str, SweptGame], findings: list[dict[str, Any]]
) -> list[str]:
    """Write the page, and each figure as PNG and PDF. Returns the figures' file names."""
    sections = [Section("Findings", table=_findings_table(findings))]
    file_names = []
    for plate in _plates(games):
        game = plate.swept.game
        where = setting(game.scenario, len(game.ids), len(game.calendar.dates))
        sections.append(Section(f"Figure {plate.name}: {plate.caption}", [where], plate.figure))
        for suffix in "png", "pdf":
            file_name = f"figure-{plate.name}.{suffix}"
            with rc_context({"pdf.fonttype": TRUETYPE_FONTS}):
                plate.figure.savefig(folder / file_name, dpi=PRINT_DPI)
            file_names.append(file_name)
    write_page(folder / "report.html", "The paper's findings", [OURS, SOURCE], sections)
    return file_names


def _findings_table(findings: list[dict[str, Any]]) -> list[list[str]]:
    table = [["Finding", "Holds", "Numbers"]]
    for finding in findings:
        holds = "yes" if finding["holds"] else "no"
        table.append([finding["claim"], holds, " ".join(finding["evidence"])])
    return table


def _plates(games: dict[str, SweptGame]) -> list[_Plate]:
    alone = games["paper-2"]
    variance = games["paper-variance"]
    return [
        _Plate("2a", "one home's cost over its noise mean", alone, _heat_map(alone, player=0)),
        _Plate("2b", "the home's cost against the centre's", alone, _cost_pairs(alone)),
        *_two_homes("3", games["paper-3"], "2 slots"),
        *_two_homes("4", games["paper-4"], "48 slots, along the paper's heuristic"),
        _Plate("variance", "what the paper leaves out", variance, _variance(variance)),
    ]


def _two_homes(name: str, swept: SweptGame, slots: str) -> list[_Plate]:
    first = _heat_map(swept, player=0)
    second = _heat_map(swept, player=1)
    return [
        _Plate(f"{name}a", f"the first of two homes at {slots}", swept, first),
        _Plate(f"{name}b", f"the second of two homes at {slots}", swept, second),
    ]


def _heat_map(swept: SweptGame, player: int) -> Figure:
    figure, (panel,) = panels(size=(5.6, 4.6))
    draw_noise(panel, swept, f"cost_{swept.player_ids[player]}")
    add_key(figure, panel)
    return figure


def _cost_pairs(swept: SweptGame) -> Figure:
    figure, (believed, realised) = panels(2, size=(8, 3.9), sharex=True)
    truthful = swept.game.truthful
    _draw_peak_against_cost(believed, swept, "believed_peak_kw", truthful.believed_peak_kw)
    believed.set_ylabel("Believed peak (kW)")
    _draw_peak_against_cost(realised, swept, "realised_peak_kw", truthful.realised_peak_kw)
    realised.set_ylabel("Realised peak (kW)")
    add_key(figure, believed)
    return figure


def _draw_peak_against_cost(
    panel: Axes, swept: SweptGame, column: str, truthful_kw: Floats
) -> None:
    costs = swept.column("mean_cost").ravel()
    peaks_kw = swept.column(column).ravel()
    best_lies = np.flatnonzero(swept.stable)
    mildest = best_lies[swept.column("realised_peak_kw").flat[best_lies].argmin()]
    panel.plot(costs, peaks_kw, ".", ms=2, color=BLUE, label="A noise mean", rasterized=True)
    panel.plot(swept.game.truthful.cost[0], truthful_kw, ls="", **TRUTH)
    panel.plot(
        costs[mildest], peaks_kw[mildest], ls="", label="The home's mildest best lie", **STAR
    )
    panel.set_xlabel("Home's cost per day")


def _variance(swept: SweptGame) -> Figure:
    figure, (panel,) = panels(size=(5.6, 3.9))
    costs = swept.column("mean_cost")
    deviation, *means = swept.axes
    nearest_zero = [np.abs(axis.column).argmin() for axis in means]
    at_zero_mean = costs[:, *nearest_zero]
    at_best_mean = costs.reshape(len(deviation.column), -1).min(axis=1)
    panel.plot(deviation.column, at_zero_mean, marker="o", color=BLUE, label="Zero mean")
    panel.plot(deviation.column, at_best_mean, marker="s", color=ORANGE, label="The best mean")
    panel.set(xlabel="Noise standard deviation (kW)", ylabel="Home's cost per day")
    panel.set_ylim(bottom=min(0, costs.min()))
    add_key(figure, panel)
    return figure
