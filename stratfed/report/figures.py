"""Pictures of one or two profiles."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stratfed.arrays import Floats
from stratfed.report.style import (
    BLUE,
    COLOURS,
    GREY,
    LONGEST_TICK,
    ORANGE,
    PAGE_WIDTH_INCHES,
    PALE_GREY,
    draw_day,
    panels,
    plain,
)

# As many as stay legible at the page's width.
MOST_HOMES = 3
MOST_REPRESENTATIVES = 6
MOST_NAMES = 12

GROUP_WIDTH = 0.8
"""Of the space between ticks, for the bars at one tick: Matplotlib's width for a lone bar."""


def representatives(ids: list[str], true_kw: Floats, reported_kw: Floats) -> Figure:
    """Some true and reported representatives of the first homes, from (homes, clusters, slots)."""
    figure, axes = panels(min(len(ids), MOST_HOMES), sharey=True)
    last_cluster = true_kw.shape[1] - 1
    clusters = np.unique(np.linspace(0, last_cluster, MOST_REPRESENTATIVES).astype(int))
    for home, panel in enumerate(axes):
        for cluster in clusters:
            draw_day(panel, true_kw[home, cluster], color=BLUE, label="True")
            draw_day(panel, reported_kw[home, cluster], color=ORANGE, label="Reported", alpha=0.85)
        panel.set_title(f"Home {plain(ids[home])}")
    axes[0].set_ylabel("Power (kW)")
    # Every cluster repeats the same two labels.
    handles, labels = axes[0].get_legend_handles_labels()
    figure.legend(handles[:2], labels[:2], loc="outside upper center", ncols=2, frameon=False)
    return figure


def load_and_price(load_kw: Floats, charging_kw: dict[str, Floats], price: Floats) -> Figure:
    """The feeder's load with each named profile's charging, above the price per kWh.

    Every array is (slots,).
    """
    figure, (top, bottom) = panels(
        rows=2, size=(PAGE_WIDTH_INCHES, 4.6), sharex=True, height_ratios=[3, 1]
    )
    draw_day(top, load_kw, color=PALE_GREY, fill=True, baseline=0, label="Household load")
    for colour, (name, added_kw) in zip(COLOURS, charging_kw.items(), strict=False):
        draw_day(top, load_kw + added_kw, color=colour, lw=2, label=f"With charging: {name}")
    top.set(ylabel="Feeder load (kW)", xlabel="")
    draw_day(bottom, price, color=GREY, lw=2)
    bottom.set_ylabel("Price per kWh")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def bills_and_peaks(outcomes: dict[str, dict[str, Any]]) -> Figure:
    """Each home's cost per day beside the two peaks, for each named `Outcome.as_json`."""
    figure, (bills, peaks) = panels(2, width_ratios=[2, 1])
    width = GROUP_WIDTH / len(outcomes)
    peak_places = np.arange(2)
    for number, (name, outcome) in enumerate(outcomes.items()):
        colour = COLOURS[number]
        offset = (number + 0.5) * width - GROUP_WIDTH / 2  # from the tick to this bar's middle
        _draw_bills(bills, outcome["homes"], offset, width, colour)
        # As a float, an unknown peak is NaN, which draws no bar.
        peaks_kw = np.array([outcome["believed_peak_kw"], outcome["realised_peak_kw"]], dtype=float)
        bars = peaks.bar(
            peak_places + offset, peaks_kw, width, color=colour, label=name.capitalize()
        )
        peaks.bar_label(bars, fmt="%.1f")
    bills.set(xlabel="Home", ylabel="Cost per day")
    peaks.set(
        xticks=peak_places, xticklabels=["Believed", "Realised"], ylabel="Mean daily peak (kW)"
    )
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def _draw_bills(
    panel: Axes, homes: list[dict[str, Any]], offset: float, width: float, colour: str
) -> None:
    """Named bars for a few homes, and numbered dots for many."""
    places = np.arange(1, len(homes) + 1)
    costs = [home["cost"] for home in homes]
    if len(homes) <= MOST_NAMES:
        names = [plain(home["id"], LONGEST_TICK) for home in homes]
        panel.bar(places + offset, costs, width, color=colour)
        panel.set_xticks(places, names, rotation=30, ha="right")
    else:
        panel.plot(places, costs, ".", color=colour)
        panel.axhline(0, color=GREY, lw=0.5)


def learning_path(ids: list[str], learning: dict[str, Any]) -> Figure:
    """The first homes' costs per day as they learn, from "learning" in a run's summary."""
    figure, (panel,) = panels()
    # The last costs hold until the last exchange.
    end = learning["path"][-1] | {"exchanges": learning["exchanges"]}
    path = [*learning["path"], end]
    exchanges = [step["exchanges"] for step in path]
    solved = learning.get("solved")
    for home, colour in enumerate(COLOURS[: len(ids)]):
        costs = [step["costs"][home] for step in path]
        panel.step(exchanges, costs, where="post", color=colour, label=f"Home {plain(ids[home])}")
        if solved:
            panel.axhline(solved["costs"][home], color=colour, ls=":")
    if "solved" in learning:
        panel.plot([], color=GREY, ls=":", label="From solve")  # for the key alone
    panel.set(xlabel="Exchanges", ylabel="Cost per day")
    figure.legend(loc="outside right upper", frameon=False)
    return figure
