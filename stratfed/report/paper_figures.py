"""The drawing of each of the paper's figures."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from stratfed.arrays import Floats
from stratfed.report.style import BLUE, COLOURS, GREEN, GREY, ORANGE, PALE_GREY, panels, plain
from stratfed.report.sweep_figures import STAR, TRUTH, add_key, draw_colours, noise_label, quantity
from stratfed.studies.paper.lone_home import LoneHome, MeanGrid
from stratfed.studies.paper.lone_home_findings import lowers_both
from stratfed.studies.paper.two_homes import TwoHomes
from stratfed.studies.sweep.analysis import SweptGame

HEAT_MAP_INCHES = 5.6, 4.6
TICK_INTERVALS = 5
"""With more, the labels under a heat map touch."""
FEW_EQUILIBRIA = 10
"""Up to this many get large dots. More get dots the size of a profile, which hide no others."""
BEST_LIE: dict[str, Any] = STAR | {"label": "Smallest best lie"}
MARKERS = "osD^v"


def means(home: LoneHome) -> Figure:
    """Figure 2a: the cost over both components of the mean."""
    grid = home.means
    figure, (panel,) = panels(size=HEAT_MAP_INCHES)
    draw_colours(panel, grid.day_kw, grid.night_kw, grid.cost, _cost_label(home))
    day, night = grid.smallest_best_lie
    _mark(panel, grid.day_kw[day], grid.night_kw[night], BEST_LIE)
    _mark(panel, 0, 0, TRUTH)
    panel.set(xlabel="Day noise mean (kW)", ylabel="Night noise mean (kW)")
    add_key(figure, panel)
    return figure


def peaks(home: LoneHome) -> Figure:
    """Figure 2b: each mean's cost and peak, as the centre believes it and as it is realised."""
    grid = home.means
    figure, (believed, realised) = panels(2, size=(8, 4.1), sharex=True)
    _draw_peak_against_cost(believed, grid, grid.believed_peak_kw)
    believed.set(xlabel=_cost_label(home), ylabel="Believed peak (kW)")
    _draw_peak_against_cost(realised, grid, grid.realised_peak_kw)
    realised.set(xlabel=_cost_label(home), ylabel="Realised peak (kW)")
    add_key(figure, believed, columns=4)
    return figure


def _draw_peak_against_cost(panel: Axes, grid: MeanGrid, peaks_kw: Floats) -> None:
    dots: dict[str, Any] = {"ms": 2, "color": BLUE, "rasterized": True}
    panel.plot(grid.cost.ravel(), peaks_kw.ravel(), ".", label="A noise mean", **dots)
    best = grid.smallest_best_lie
    truthful_kw = peaks_kw[grid.truth]
    _mark(panel, grid.cost[best], peaks_kw[best], BEST_LIE)
    _mark(panel, grid.truthful_cost, truthful_kw, TRUTH)

    # The quadrant south-west of truth reaches the panel's corner, and must not move it.
    left, _ = panel.set_xlim(panel.get_xlim())
    bottom, _ = panel.set_ylim(panel.get_ylim())
    shade: dict[str, Any] = {"fc": (GREEN, 0.2), "ec": GREEN, "label": "Both lower than truth"}
    panel.fill_between([left, grid.truthful_cost], bottom, truthful_kw, **shade)
    count = lowers_both(grid, peaks_kw).sum()
    panel.set_title(f"Both lower: {count:,} of {grid.cost.size:,} means", fontsize="medium")


def equilibria(swept: SweptGame, player: int) -> Figure:
    """Figures 3 and 4: one of two homes' cost over both their lies, with each pure equilibrium."""
    figure, (panel,) = panels(size=HEAT_MAP_INCHES)
    first, second = swept.axes
    column = f"cost_{swept.player_ids[player]}"
    draw_colours(panel, first.column, second.column, swept.column(column), quantity(column))
    panel.set(xlabel=noise_label(swept, first), ylabel=noise_label(swept, second))
    panel.locator_params(nbins=TICK_INTERVALS)

    first_places, second_places = np.nonzero(swept.stable)
    count = len(first_places)
    dots = {
        "marker": "o",
        "ms": 6 if count <= FEW_EQUILIBRIA else 3,
        "mfc": ORANGE,
        "mec": "white",
        "mew": 0.4,
        "label": f"Pure equilibria ({count:,})",
    }
    _mark(panel, first.column[first_places], second.column[second_places], dots)
    _mark(panel, 0, 0, TRUTH)
    add_key(figure, panel)
    return figure


def variance(home: LoneHome) -> Figure:
    """The cost over the noise's deviation, with a line for each fixed mean."""
    grid = home.variance
    figure, (panel,) = panels(size=(6.4, 4.2))
    for number, day_kw in enumerate(grid.day_kw):
        style: dict[str, Any] = {"color": COLOURS[number], "marker": MARKERS[number], "ms": 4}
        panel.plot(
            grid.deviation_kw, grid.cost[:, number], label=f"Day mean {day_kw:g} kW", **style
        )
    panel.axhline(home.means.least_cost, color=GREY, ls="--", label="Best mean, no variance")
    panel.set(xlabel="Noise standard deviation (kW)", ylabel=_cost_label(home))
    add_key(figure, panel)
    return figure


def bounds(two_slots: TwoHomes, many_slots: TwoHomes) -> Figure:
    """The equilibria's saving against the bound on lies, in the games of figures 3 and 4."""
    figure, (left, right) = panels(2, size=(8.6, 4.1))
    _draw_savings(left, two_slots)
    left.set(title="2 slots", xlabel="Bound on the day noise mean (kW)")
    _draw_savings(right, many_slots)
    right.set(title="48 slots", xlabel="Bound on the noise scale (kW)")
    left.set_ylabel("Saving against truth")
    to_beat = two_slots.shown.least_saving
    if to_beat is not None:
        right.axhline(to_beat, color=GREY, ls="--", label="Figure 3's dearest")
    add_key(figure, right)
    return figure


def _draw_savings(panel: Axes, game: TwoHomes) -> None:
    bounds_kw = np.array([found.bound_kw for found in game.by_bound])
    # None becomes NaN, which leaves a gap where there is no pure equilibrium.
    least = np.array([found.least_saving for found in game.by_bound], dtype=float)
    most = np.array([found.most_saving for found in game.by_bound], dtype=float)
    on_edge = np.array([found.on_edge > 0 for found in game.by_bound])

    panel.axvline(game.shown.bound_kw, color=PALE_GREY, lw=8, label="Bound of figure 3 or 4")
    panel.axhline(0, color="black", lw=0.6)
    panel.plot(bounds_kw, most, "s:", ms=7, color=ORANGE, mfc="none", label="Cheapest equilibrium")
    panel.plot(bounds_kw, least, "o-", ms=4, color=BLUE, label="Dearest equilibrium")
    rings: dict[str, Any] = {"ms": 14, "mfc": "none", "mec": "black", "mew": 0.6}
    panel.plot(bounds_kw[on_edge], least[on_edge], "o", label="Some on the grid's edge", **rings)
    panel.set_xscale("log")
    panel.set_xticks(bounds_kw, [f"{bound_kw:g}" for bound_kw in bounds_kw])
    panel.minorticks_off()
    panel.yaxis.set_major_formatter(PercentFormatter(xmax=1, decimals=0))


def _mark(panel: Axes, x: float | Floats, y: float | Floats, style: dict[str, Any]) -> None:
    # A mark on the border stays whole, and does not count toward the layout.
    panel.plot(x, y, ls="", clip_on=False, in_layout=False, zorder=3, **style)


def _cost_label(home: LoneHome) -> str:
    return f"Home {plain(home.id)}: cost per day"
