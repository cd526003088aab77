"""Rolling operation on a page: a week of load, the highest day, and what to compare with."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from stratfed.arrays import Floats
from stratfed.charging.sessions import Sessions
from stratfed.game.street import EVENLY, NO_CARS, ON_ARRIVAL, PERFECT, TIMERS, Street
from stratfed.meters.period import Period
from stratfed.meters.timeline import Timeline
from stratfed.report.page import Section
from stratfed.report.style import BLUE, COLOURS, PAGE_WIDTH_INCHES, PALE_GREY, panels
from stratfed.report.wording import BASELINES, money_of

DAYS_A_WEEK = 7


def operation_sections(
    street: Street, charging_kw: dict[str, Floats], outcomes: dict[str, dict[str, Any]]
) -> list[Section]:
    """For named profiles: all cars' charging (steps,), and the `Outcome.as_json`.

    The days drawn are those of the last profile's highest load.
    """
    timeline = street.timeline
    highest = street.highest(street.load_kw + list(charging_kw.values())[-1])
    day = int(timeline.day[highest.step])
    first_day = max(int(street.played_days[0]), day - DAYS_A_WEEK // 2)
    week = _days_figure(street, charging_kw, first_day, DAYS_A_WEEK)
    about_day = f"The load reached {highest.kw:.1f} kW at {highest.when}."

    loads = ["Mean daily peak, kW", "Highest load, kW", "On"]
    rows = [["", *loads, "Energy short, %", "Cost per car and year"]]
    ids = [meter.id for meter in street.meters]
    for name, own_kw in charging_kw.items():
        rows.append(_row(street, name.capitalize(), own_kw, outcomes[name]))
    for name in NO_CARS, ON_ARRIVAL, TIMERS, EVENLY, PERFECT:
        charged = street.baseline(name)
        rows.append(
            _row(street, BASELINES[name], charged.charging_kw, charged.outcome.as_json(ids))
        )
    return [
        Section("A week of load", ["The week around the highest load."], week),
        Section(
            f"The highest day: {timeline.dates[day]}",
            [about_day],
            _days_figure(street, charging_kw, day, 1),
        ),
        Section("Beside other ways to charge", table=rows),
    ]


def draw_steps(panel: Axes, timeline: Timeline, steps: slice, values: Floats, **style: Any) -> None:
    """Draw some steps of (steps,) against the wall clock. `style` goes to Matplotlib's `stairs`."""
    first = timeline.wall_times(np.array([steps.start]))[0]
    step = np.timedelta64(round(60 * timeline.hours), "m")
    edges = first + step * np.arange(len(values[steps]) + 1)
    style.setdefault("baseline", None)
    panel.stairs(values[steps], edges, **style)
    locator = AutoDateLocator()
    panel.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    panel.set(xlim=edges[[0, -1]], ylabel="Feeder load (kW)")


def plan_figure(
    period: Period, day_kw: Floats, sessions: Sessions, charging_kw: Floats, limit_kw: float | None
) -> Figure:
    """From a plan's first step until the last car leaves, or for a day if that is sooner.

    `day_kw`, (slots,), is the estimated load.
    """
    timeline = period.timeline
    first = period.first_step
    steps = slice(first, max(first + timeline.slots, sessions.stop.max(initial=0)))
    load_kw = day_kw[timeline.slot]
    total_kw = load_kw + sessions.total_kw(charging_kw, len(timeline))
    figure, (panel,) = panels()
    draw_steps(
        panel, timeline, steps, total_kw, color=BLUE, fill=True, baseline=0, label="Charging"
    )
    draw_steps(
        panel,
        timeline,
        steps,
        load_kw,
        color=PALE_GREY,
        fill=True,
        baseline=0,
        label="Estimated load",
    )
    if limit_kw:
        panel.axhline(limit_kw, color="black", ls="--", lw=1, label="Limit")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def _row(street: Street, name: str, charging_kw: Floats, outcome: dict[str, Any]) -> list[str]:
    cost_per_day = np.array([home["cost"] for home in outcome["homes"]])
    total_kw = street.load_kw + charging_kw
    highest = street.highest(total_kw)
    bill = money_of(street.scenario, cost_per_day, len(street.owners)).amount
    return [
        name,
        f"{street.mean_peak(total_kw):.1f}",
        f"{highest.kw:.1f}",
        highest.when,
        f"{100 * outcome['short_share']:.2f}",
        f"{bill:,.0f}",
    ]


def _days_figure(
    street: Street, charging_kw: dict[str, Floats], first_day: int, days: int
) -> Figure:
    timeline = street.timeline
    steps = slice(*timeline.day_starts[[first_day, first_day + days]])
    figure, (panel,) = panels(size=(PAGE_WIDTH_INCHES, 3))
    household = {"color": PALE_GREY, "fill": True, "baseline": 0, "label": "Household load"}
    load_kw = np.where(street.is_played, street.load_kw, np.nan)  # a gap where readings are lacking
    draw_steps(panel, timeline, steps, load_kw, **household)
    for colour, (name, own_kw) in zip(COLOURS, charging_kw.items(), strict=False):
        total_kw = load_kw + own_kw
        draw_steps(panel, timeline, steps, total_kw, color=colour, label=f"With charging: {name}")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
