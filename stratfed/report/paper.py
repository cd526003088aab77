"""The paper's figures, as files and on one page."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from stratfed.report.page import Section, write_page
from stratfed.report.style import BLUE, COLOURS, panels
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


def write_paper(
    folder: Path, games: dict[str, SweptGame], findings: list[dict[str, Any]]
) -> list[str]:
    """Returns the figures' file names."""
    alone, variance = games["paper-2"], games["paper-variance"]
    figures = {
        "2a": ("one home's cost over its noise mean", alone, _heat_map(alone, 0)),
        "2b": ("the home's cost against the centre's", alone, _cost_pairs(alone)),
    }
    for number, slots in (3, "2 slots"), (4, "48 slots, along the paper's heuristic"):
        swept = games[f"paper-{number}"]
        for player, (letter, which) in enumerate([("a", "first"), ("b", "second")]):
            caption = f"the {which} of two homes at {slots}"
            figures[f"{number}{letter}"] = caption, swept, _heat_map(swept, player)
    figures["variance"] = "what the paper leaves out", variance, _variance(variance)
    table = [["Finding", "Holds", "Numbers"]] + [
        [f["claim"], "yes" if f["holds"] else "no", " ".join(f["evidence"])] for f in findings
    ]
    sections, names = [Section("Findings", table=table)], []
    for name, (caption, swept, figure) in figures.items():
        game = swept.game
        where = setting(game.scenario, len(game.ids), len(game.calendar.dates))
        sections.append(Section(f"Figure {name}: {caption}", [where], figure))
        for kind in "png", "pdf":
            names.append(f"figure-{name}.{kind}")
            with rc_context({"pdf.fonttype": 42}):  # journals refuse Type 3 fonts
                figure.savefig(folder / names[-1], dpi=300)
    write_page(folder / "report.html", "The paper's findings", [OURS, SOURCE], sections)
    return names


def _heat_map(swept: SweptGame, player: int) -> Figure:
    figure, (panel,) = panels(size=(5.6, 4.6))
    draw_noise(panel, swept, f"cost_{swept.player_ids[player]}")
    add_key(figure, panel)
    return figure


def _cost_pairs(swept: SweptGame) -> Figure:
    figure, axes = panels(2, size=(8, 3.9), sharex=True)
    costs, truth = swept.column("mean_cost").ravel(), swept.game.truthful
    for panel, peak in zip(axes, ("believed", "realised"), strict=True):
        peaks = swept.column(f"{peak}_peak_kw").ravel()
        best = np.flatnonzero(swept.stable)
        best = best[swept.column("realised_peak_kw").flat[best].argmin()]
        panel.plot(costs, peaks, ".", ms=2, color=BLUE, label="A noise mean", rasterized=True)
        panel.plot(truth.cost[0], getattr(truth, f"{peak}_peak_kw"), ls="", **TRUTH)
        panel.plot(costs[best], peaks[best], ls="", label="The home's mildest best lie", **STAR)
        panel.set(xlabel="Home's cost per day", ylabel=f"{peak.capitalize()} peak (kW)")
    add_key(figure, axes[0])
    return figure


def _variance(swept: SweptGame) -> Figure:
    figure, (panel,) = panels(size=(5.6, 3.9))
    costs, (deviation, *means) = swept.column("mean_cost"), swept.axes
    zero = [np.abs(axis.column).argmin() for axis in means]
    lines = {
        "Zero mean": costs[:, *zero],
        "The best mean": costs.reshape(len(costs), -1).min(axis=1),
    }
    for colour, marker, (label, values) in zip(COLOURS, "os", lines.items(), strict=False):
        panel.plot(deviation.column, values, marker=marker, color=colour, label=label)
    panel.set(xlabel="Noise standard deviation (kW)", ylabel="Home's cost per day")
    panel.set_ylim(bottom=min(0, costs.min()))
    add_key(figure, panel)
    return figure
