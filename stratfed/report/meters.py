"""What was read from meter files."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stratfed.arrays import Floats
from stratfed.meters import Meter
from stratfed.meters.slots import MINUTES
from stratfed.report.feeder_total import FeederTotal, feeder_total
from stratfed.report.page import Section
from stratfed.report.style import (
    BLUE,
    HOURS_A_DAY,
    LONGEST_TICK,
    PAGE_WIDTH_INCHES,
    draw_day,
    panels,
    plain,
)
from stratfed.report.wording import aligned, counted

MOST_LINES = 40
"""Homes in the terminal's table, about a screenful, and in the picture of mean days."""
MOST_NAMES = 20
"""As many as fit beside the picture of complete days."""
MOST_BINS = 1000
"""About one for each pixel across that picture."""
DARKEST_SHARE = 1.3
"""The top of the colour scale. It is above 1 so that a full bin is mid blue, not near black."""
FADING = 0.35
"""Chosen by eye: each of n overlaid lines has an opacity of n ** -FADING."""


class Inspected(NamedTuple):
    """What `inspect` has to say of one input."""

    summary: list[str]
    table_lines: list[str]
    """For a terminal."""
    sections: list[Section]
    json: dict[str, Any]


def about_meters(meters: list[Meter], source: str) -> Inspected:
    """The meters that were read from `source`."""
    homes = [_about(meter) for meter in meters]
    header = ["Home", "From", "To", "Complete days", "kWh per day", "Days missing", "Left out"]
    rows = [_row(home) for home in homes]
    summary = [f"{Path(source).name}: {counted(len(meters), 'home')}."]
    layouts = dict.fromkeys(layout for meter in meters for layout in meter.layout)  # each once
    summary += [f"Read as: {layout}." for layout in layouts]

    sections = []
    usable = [meter for meter in meters if len(meter.dates)]
    without_row = sum(meter.days_without_row for meter in meters)
    if without_row:
        summary.append(f"No row for {counted(without_row, 'home-day')} inside the homes' periods.")
    feeder = feeder_total(usable)
    summary.append(feeder.line if feeder else "The homes share no period, so there is no total.")
    if usable:
        sections.append(Section("Complete days, and mean days", figure=_picture(usable)))
    if feeder:
        sections.append(Section("The feeder's total", figure=_feeder_picture(feeder)))
    sections.append(Section("Each home", table=[header, *rows]))
    result = {
        "homes": homes,
        "feeder": feeder.as_json() if feeder else None,
        "skipped_files": list(meters[0].skipped_files),
    }
    return Inspected(summary, shortened([header, *rows]), sections, result)


def shortened(table: list[list[str]]) -> list[str]:
    """The start of a table, as lines for a terminal."""
    lines = aligned(table[: MOST_LINES + 1])
    if len(table) > len(lines):
        lines.append(f"The report lists {len(table) - len(lines):,} more.")
    return lines


def _about(meter: Meter) -> dict[str, Any]:
    days = len(meter.dates)
    return {
        "id": meter.id,
        "days": days,
        "mean_daily_kwh": HOURS_A_DAY * float(meter.load_kw.mean()) if days else None,
        "peak_hour": peak_hour(meter.load_kw.mean(axis=0)) if days else None,
        "first_day": str(meter.dates[0]) if days else None,
        "last_day": str(meter.dates[-1]) if days else None,
        "left_out": meter.left_out,
        "days_without_row": meter.days_without_row,
        "layout": list(meter.layout),
    }


def peak_hour(day: Floats) -> int:
    """The clock hour in which a day's values, (intervals,) from midnight, are highest."""
    by_minute = np.repeat(day, MINUTES // len(day))
    return int(by_minute.reshape(HOURS_A_DAY, -1).mean(axis=1).argmax())


def _row(home: dict[str, Any]) -> list[str]:
    reasons = ", ".join(f"{count} {reason}" for reason, count in home["left_out"].items())
    no_row = str(home["days_without_row"])
    if home["days"] == 0:
        return [home["id"], "", "", "0", "", no_row, reasons or "it has no consumption channel"]
    energy_kwh = f"{home['mean_daily_kwh']:.3f}"
    period = [home["first_day"], home["last_day"]]
    return [home["id"], *period, str(home["days"]), energy_kwh, no_row, reasons]


def _feeder_picture(feeder: FeederTotal) -> Figure:
    figure, (panel,) = panels()
    draw_day(panel, feeder.mean_day_kw, color=BLUE, label="Mean day")
    draw_day(panel, feeder.highest_day_kw, color=BLUE, linestyle=":", label=feeder.highest_date)
    panel.set_ylabel("Total load (kW)")
    panel.legend(frameon=False)
    return figure


def _picture(meters: list[Meter]) -> Figure:
    figure, (coverage, means) = panels(2, size=(PAGE_WIDTH_INCHES, 4), width_ratios=[3, 2])
    _draw_coverage(coverage, meters)
    _draw_mean_days(means, meters[:MOST_LINES])
    return figure


def _draw_coverage(panel: Axes, meters: list[Meter]) -> None:
    """A strip for each home across the calendar, darker where more of its days are complete."""
    first_date = min(meter.dates[0] for meter in meters)
    last_date = max(meter.dates[-1] for meter in meters)
    span_days = int((last_date - first_date).astype(int)) + 1
    days_per_bin = math.ceil(span_days / MOST_BINS)
    bin_count = math.ceil(span_days / days_per_bin)
    shares = []
    for meter in meters:
        bins = (meter.dates - first_date).astype(int) // days_per_bin
        shares.append(np.bincount(bins, minlength=bin_count) / days_per_bin)

    left = int(first_date.astype(int))  # NumPy and Matplotlib both count days from 1970
    right = left + span_days
    top = 0.5  # home n's strip is centred on n
    bottom = top + len(meters)
    panel.imshow(
        shares,
        "Blues",
        vmin=0,
        vmax=DARKEST_SHARE,
        aspect="auto",
        extent=(left, right, bottom, top),
        interpolation="nearest",
    )
    panel.xaxis_date()
    panel.tick_params(axis="x", rotation=30)
    panel.set_ylabel("Home")
    if len(meters) <= MOST_NAMES:
        names = [plain(meter.id, LONGEST_TICK) for meter in meters]
        panel.set_yticks(range(1, len(meters) + 1), names)


def _draw_mean_days(panel: Axes, meters: list[Meter]) -> None:
    opacity = len(meters) ** -FADING
    for meter in meters:
        draw_day(panel, meter.load_kw.mean(axis=0), color=BLUE, alpha=opacity)
    panel.set_ylabel(f"Mean load of {counted(len(meters), 'home')} (kW)")
