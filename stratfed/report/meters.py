"""What was read from meter files."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from stratfed.meters import Meter
from stratfed.report.page import Section, write_page
from stratfed.report.style import BLUE, draw_day, panels, plain
from stratfed.report.wording import aligned, counted

MOST_LINES = 40
MOST_NAMES = 20
MOST_BINS = 1000


def write_meters(
    folder: Path, meters: list[Meter], source: str
) -> tuple[list[str], dict[str, Any]]:
    homes = [_about(meter) for meter in meters]
    table = [["Home", "From", "To", "Complete days", "kWh per day", "Left out"], *map(_row, homes)]
    summary = [f"{Path(source).name}: {counted(len(meters), 'home')}."]
    summary += [f"Read as: {said}." for said in dict.fromkeys(s for m in meters for s in m.layout)]
    sections = [Section("Each home", table=table)]
    if usable := [meter for meter in meters if len(meter.dates)]:
        sections.insert(0, Section("Complete days, and mean days", figure=_picture(usable)))
    write_page(folder / "report.html", "Meter data", summary, sections)
    more = [f"The report lists {len(homes) - MOST_LINES:,} more."] * (len(homes) > MOST_LINES)
    result = {"homes": homes, "skipped_files": list(meters[0].skipped_files)}
    return [*summary, *aligned(table[: MOST_LINES + 1]), *more], result


def _about(meter: Meter) -> dict[str, Any]:
    days = len(meter.dates)
    return {
        "id": meter.id,
        "days": days,
        "mean_daily_kwh": 24 * float(meter.load_kw.mean()) if days else None,
        "first_day": str(meter.dates[0]) if days else None,
        "last_day": str(meter.dates[-1]) if days else None,
        "left_out": meter.left_out,
        "layout": list(meter.layout),
    }


def _row(home: dict[str, Any]) -> list[str]:
    energy = f"{home['mean_daily_kwh']:.3f}" if home["days"] else ""
    reasons = ", ".join(f"{count} {reason}" for reason, count in home["left_out"].items())
    reasons = reasons or ("" if home["days"] else "it has no consumption channel")
    period = home["first_day"] or "", home["last_day"] or ""
    return [home["id"], *period, str(home["days"]), energy, reasons]


def _picture(meters: list[Meter]) -> Figure:
    figure, (coverage, means) = panels(2, size=(9.5, 4), width_ratios=[3, 2])
    first, last = min(m.dates[0] for m in meters), max(m.dates[-1] for m in meters)
    span = int((last - first).astype(int)) + 1
    width = -(-span // MOST_BINS)
    bins = (meter.dates - first for meter in meters)
    shares = [
        np.bincount(b.astype(int) // width, minlength=-(-span // width)) / width for b in bins
    ]
    start = int(first.astype(int))
    extent = start, start + span, len(meters) + 0.5, 0.5
    coverage.imshow(
        shares, "Blues", vmin=0, vmax=1.3, aspect="auto", extent=extent, interpolation="nearest"
    )
    coverage.xaxis_date()
    coverage.tick_params(axis="x", rotation=30)
    coverage.set_ylabel("Home")
    if len(meters) <= MOST_NAMES:
        coverage.set_yticks(range(1, len(meters) + 1), [plain(m.id, 14) for m in meters])
    shown = meters[:MOST_LINES]
    for meter in shown:
        draw_day(means, meter.load_kw.mean(axis=0), color=BLUE, alpha=len(shown) ** -0.35)
    means.set_ylabel(f"Mean load of {counted(len(shown), 'home')} (kW)")
    return figure
