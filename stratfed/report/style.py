"""The look that every figure shares."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stratfed.arrays import Floats

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, GREY = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#777777",
)
COLOURS = BLUE, ORANGE, GREEN, PINK, SKY, "#e69f00"


def panels(
    columns: int = 1, rows: int = 1, size: tuple[float, float] = (9.5, 3.4), **shared: Any
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=size, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).ravel())
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def plain(text: str, longest: int = 24) -> str:
    """A user's text, short, and safe from Matplotlib's maths parser."""
    return (text if len(text) <= longest else text[: longest - 1] + "…").replace("$", r"\$")


def draw_day(axes: Axes, values: Floats, **style: Any) -> None:
    """One value per slot against the time of day."""
    if len(values) == 2:
        values = values[[1, 0, 0, 1]]
    style.setdefault("baseline", None)
    axes.stairs(values, np.linspace(0, 24, len(values) + 1), **style)
    axes.set(xlim=(0, 24), xticks=range(0, 25, 6), xlabel="Time of day (h)")
