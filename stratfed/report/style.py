"""The look that every figure shares."""

from io import BytesIO
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font

from stratfed.arrays import Floats

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
BLUE = "#0072b2"
ORANGE = "#d55e00"
GREEN = "#009e73"
PINK = "#cc79a7"
SKY = "#56b4e9"
AMBER = "#e69f00"
COLOURS = BLUE, ORANGE, GREEN, PINK, SKY, AMBER
GREY = "#777777"
PALE_GREY = "#d5dae1"

PAGE_WIDTH_INCHES = 9.5
"""A figure this wide fills the page's column."""
LONGEST_LABEL = 24
LONGEST_TICK = 14
"""The characters of a user's text that fit in a title or a key, and at a tick."""
HOURS_A_DAY = 24
HOURS_PER_TICK = 6


class _NotebookFigure(Figure):
    """A notebook shows it without pyplot."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def panels(
    columns: int = 1,
    rows: int = 1,
    size: tuple[float, float] = (PAGE_WIDTH_INCHES, 3.4),
    **shared: Any,
) -> tuple[Figure, list[Axes]]:
    """A figure and its panels, row by row.

    `size` is the width and height in inches. `shared` goes to Matplotlib's `subplots`.
    """
    figure = _NotebookFigure(figsize=size, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).ravel())
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def plain(text: str, longest: int = LONGEST_LABEL) -> str:
    """A user's text: short, safe from Matplotlib's maths parser, and in letters that it can draw.

    A letter that the font lacks is given as its code, so that two ids never look like equal boxes.
    """
    drawable = "".join(letter if _has_glyph(letter) else _code_of(letter) for letter in text)
    if len(drawable) > longest and drawable == text:
        drawable = drawable[: longest - 1] + "…"
    elif len(drawable) > longest:  # few codes fit, and ids differ mostly at their ends
        drawable = "…" + drawable[1 - longest :]
    return drawable.replace("$", r"\$")


def _has_glyph(letter: str) -> bool:
    font = get_font(findfont(FontProperties()))
    return font.get_char_index(ord(letter)) != 0


def _code_of(letter: str) -> str:
    return f"<{ord(letter):04X}>"


def draw_day(axes: Axes, values: Floats, **style: Any) -> None:
    """Draw (slots,) against the time of day. `style` goes to Matplotlib's `stairs`."""
    if len(values) == 2:
        day, night = values  # the day runs from 06:00 to 18:00, so the night lies either side
        values = np.array([night, day, day, night])
    style.setdefault("baseline", None)
    edges_hours = np.linspace(0, HOURS_A_DAY, len(values) + 1)
    axes.stairs(values, edges_hours, **style)
    ticks_hours = range(0, HOURS_A_DAY + 1, HOURS_PER_TICK)
    axes.set(xlim=(0, HOURS_A_DAY), xticks=ticks_hours, xlabel="Time of day (h)")
