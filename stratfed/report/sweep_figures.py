"""Pictures of a sweep: heat maps and lines."""

from typing import Any

import numpy as np
import pyarrow as pa
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stratfed.meters.slots import slot_names
from stratfed.report.style import BLUE, ORANGE, panels, plain
from stratfed.studies.sweep.analysis import SweptGame
from stratfed.studies.sweep.grid import VARIANCE, Axis, Grid

MOST_PIXELS = 300
MOST_STARS = 20
QUANTITIES = {"mean_cost": "Mean cost per day", "realised_peak_kw": "Realised peak (kW)"}
TRUTH: dict[str, Any] = {"marker": "o", "ms": 8, "mfc": "white", "mec": "black", "label": "Truth"}
STAR: dict[str, Any] = {"marker": "*", "ms": 14, "mfc": ORANGE, "mec": "black", "mew": 0.7}


def quantity(column: str) -> str:
    return QUANTITIES.get(column) or f"Home {plain(column.removeprefix('cost_'))}: cost per day"


def noise_figure(swept: SweptGame) -> Figure:
    homes = [f"cost_{home}" for home in swept.player_ids[:2]] if swept.is_game else ["mean_cost"]
    figure, axes = panels(len(homes) + 1, size=(11, 3.8))
    for panel, column in zip(axes, [*homes, "realised_peak_kw"], strict=True):
        draw_noise(panel, swept, column)
    add_key(figure, axes[0])
    return figure


def add_key(figure: Figure, panel: Axes) -> None:
    handles, labels = panel.get_legend_handles_labels()
    if handles:
        figure.legend(handles, labels, loc="outside upper center", ncols=3, frameon=False)


def draw_noise(panel: Axes, swept: SweptGame, column: str) -> None:
    """A heat map over two axes, or a line over one. Others stay at the cheapest equilibrium."""
    shown = sorted(np.argsort([-size for size in swept.shape], kind="stable")[:2])
    shown = [n for n in shown if swept.shape[n] > 1] or [0]
    best = [region[0] for region in swept.regions[:MOST_STARS]] if swept.is_game else []
    centre = np.unravel_index(best[0] if best else swept.column("mean_cost").argmin(), swept.shape)
    orders = [np.argsort(swept.axes[n].column) for n in shown]
    orders = [
        o[np.unique(np.linspace(0, len(o) - 1, MOST_PIXELS).round().astype(int))] for o in orders
    ]
    cut = tuple(slice(None) if n in shown else place for n, place in enumerate(centre))
    ticks = [swept.axes[n].column[order] for n, order in zip(shown, orders, strict=True)]
    values = swept.column(column)[cut][np.ix_(*orders)]
    stars = np.unravel_index(np.array(best, dtype=int), swept.shape)
    marks = [swept.axes[n].column[stars[n]] for n in shown]
    labels = [_noise_label(swept, swept.axes[n]) for n in shown]
    has_truth = all(t.min() <= 0 <= t.max() for t in ticks) and not swept.game.scenario_noise.any()
    if len(shown) == 1:
        panel.plot(ticks[0], values, color=BLUE)
        panel.set(xlabel=labels[0], ylabel=quantity(column))
        marks.append(swept.column(column)[stars])
        truth = 0, np.interp(0, ticks[0], values)
    else:
        mesh = panel.pcolormesh(*ticks, values.T, cmap="viridis", rasterized=True)
        panel.figure.colorbar(mesh, ax=panel, label=quantity(column))
        panel.set(xlabel=labels[0], ylabel=labels[1])
        if best:
            stable = swept.stable[cut][np.ix_(*orders)].T
            panel.contourf(*ticks, stable, [0.5, 1], colors="none", hatches=["////"]).set_edgecolor(
                "white"
            )
            panel.fill([], [], fc="#46327e", ec="white", hatch="////", label="Equilibria")
        truth = 0, 0
    if has_truth:
        panel.plot(*truth, ls="", clip_on=False, **TRUTH)
    if best:
        panel.plot(*marks, ls="", clip_on=False, label="A region's cheapest", **STAR)


def scenario_figure(grid: Grid, table: pa.Table, axis: Axis) -> Figure:
    """Lines along one axis: the mean over the other axes, and their range."""
    figure, axes = panels(2)
    number = [other.name for other in grid.axes].index(axis.name)
    order = np.argsort(axis.column) if axis.is_numeric else np.arange(len(axis.column))
    places = axis.column[order] if axis.is_numeric else order
    series = (
        {"": "Scenario's noise", "solved_": "After best responses"}
        if grid.solves
        else {"": "Mean over the grid"}
    )
    for panel, column in zip(axes, QUANTITIES, strict=True):
        for colour, (prefix, label) in zip((BLUE, ORANGE), series.items(), strict=False):
            values = table[prefix + column].to_numpy().reshape(grid.shape)
            values = np.moveaxis(values, number, 0).reshape(len(order), -1)[order]
            panel.plot(places, values.mean(axis=1), "o-", ms=4, color=colour, label=label)
            panel.fill_between(
                places, values.min(axis=1), values.max(axis=1), color=colour, alpha=0.15, lw=0
            )
        panel.set(xlabel=plain(axis.name, 40), ylabel=quantity(column))
        if not axis.is_numeric:
            panel.set_xticks(places, [plain(text, 14) for text in axis.column], rotation=20)
    add_key(figure, axes[0])
    return figure


def _noise_label(swept: SweptGame, axis: Axis) -> str:
    spec = axis.spec
    if spec.key == VARIANCE:
        what = "noise deviation"
    elif spec.slot is None:
        what = "noise scale"
    else:
        what = f"{slot_names(swept.game.scenario.data.slots)[spec.slot]} noise mean"
    if spec.home is None or len(swept.game.ids) == 1:
        return f"{what.capitalize()} (kW)"
    home = spec.home if isinstance(spec.home, str) else swept.game.ids[spec.home]
    return f"Home {plain(home)}: {what} (kW)"
