"""Pictures of one or two profiles."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from stratfed.arrays import Floats
from stratfed.report.style import BLUE, COLOURS, GREY, ORANGE, draw_day, panels, plain

MOST_HOMES = 3
MOST_ROWS = 6
MOST_NAMES = 12


def representatives(ids: list[str], true: Floats, reported: Floats) -> Figure:
    figure, axes = panels(min(len(ids), MOST_HOMES), sharey=True)
    rows = np.unique(np.linspace(0, true.shape[1] - 1, MOST_ROWS).astype(int))
    for home, panel in enumerate(axes):
        for row in rows:
            draw_day(panel, true[home, row], color=BLUE, label="True")
            draw_day(panel, reported[home, row], color=ORANGE, label="Reported", alpha=0.85)
        panel.set_title(f"Home {plain(ids[home])}")
    axes[0].set_ylabel("Power (kW)")
    handles, labels = axes[0].get_legend_handles_labels()
    figure.legend(handles[:2], labels[:2], loc="outside upper center", ncols=2, frameon=False)
    return figure


def load_and_price(load_kw: Floats, charging_kw: dict[str, Floats], price: Floats) -> Figure:
    figure, (top, bottom) = panels(1, 2, (9.5, 4.6), sharex=True, height_ratios=[3, 1])
    draw_day(top, load_kw, color="#d5dae1", fill=True, baseline=0, label="Household load")
    for colour, (name, charging) in zip(COLOURS, charging_kw.items(), strict=False):
        draw_day(top, load_kw + charging, color=colour, lw=2, label=f"With charging: {name}")
    top.set(ylabel="Feeder load (kW)", xlabel="")
    draw_day(bottom, price, color=GREY, lw=2)
    bottom.set_ylabel("Price per kWh")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def bills_and_peaks(outcomes: dict[str, dict[str, Any]]) -> Figure:
    figure, (bills, peaks) = panels(2, width_ratios=[2, 1])
    width = 0.8 / len(outcomes)
    for number, (name, outcome) in enumerate(outcomes.items()):
        homes, colour = outcome["homes"], COLOURS[number]
        offset = (number + 0.5) * width - 0.4
        places, costs = np.arange(1, len(homes) + 1), [home["cost"] for home in homes]
        if len(homes) <= MOST_NAMES:
            bills.bar(places + offset, costs, width, color=colour)
            bills.set_xticks(places, [plain(h["id"], 14) for h in homes], rotation=30, ha="right")
        else:
            bills.plot(places, costs, ".", color=colour)
            bills.axhline(0, color=GREY, lw=0.5)
        values = np.array([outcome["believed_peak_kw"], outcome["realised_peak_kw"]], dtype=float)
        bars = peaks.bar(
            np.arange(2) + offset, values, width, color=colour, label=name.capitalize()
        )
        peaks.bar_label(bars, fmt="%.1f")
    bills.set(xlabel="Home", ylabel="Cost per day")
    peaks.set(xticks=[0, 1], xticklabels=["Believed", "Realised"], ylabel="Mean daily peak (kW)")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def learning_path(ids: list[str], learning: dict[str, Any]) -> Figure:
    figure, (panel,) = panels()
    path = [*learning["path"], learning["path"][-1] | {"exchanges": learning["exchanges"]}]
    for home, colour in zip(range(len(ids)), COLOURS, strict=False):
        points = np.array([(step["exchanges"], step["costs"][home]) for step in path])
        panel.step(*points.T, where="post", color=colour, label=f"Home {plain(ids[home])}")
        if solved := learning.get("solved"):
            panel.axhline(solved["costs"][home], color=colour, ls=":")
    if "solved" in learning:
        panel.plot([], color=GREY, ls=":", label="From solve")
    panel.set(xlabel="Exchanges", ylabel="Cost per day")
    figure.legend(loc="outside right upper", frameon=False)
    return figure
