"""The one-page verdict of `defend`. It holds feeder totals and means, and no home's id."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from stratfed.report.page import Section, write_page
from stratfed.report.style import BLUE, GREEN, GREY, ORANGE, PAGE_WIDTH_INCHES, PALE_GREY, panels
from stratfed.report.wording import aligned, setting
from stratfed.scenario import Scenario
from stratfed.studies.defend.remedy import PAPER
from stratfed.studies.defend.verdict import DAYS_A_YEAR, FAILS_ABOVE, LEAST_DAYS
from stratfed.studies.defend.yardsticks import CHEAPEST, MEAN_DAY, ON_ARRIVAL, PERFECT

Json = dict[str, Any]
FEW_HOMES = 5
"""Our choice: with fewer, the page warns that they are no real feeder."""
TERMINAL_COLUMNS = 3
"""A remedy's name and its two peaks: as much of the table as fits a terminal."""
YARDSTICKS = {
    ON_ARRIVAL: "Charging on arrival",
    CHEAPEST: "Charging at the cheapest price",
    MEAN_DAY: "The feeder's mean day alone",
    PERFECT: "Perfect knowledge",
}


def write_verdict(path: Path, scenario: Scenario, result: Json) -> list[str]:
    """Write the page for `Judge.verdict` with "skipped" added, and return the summary lines."""
    currency = scenario.clients.currency
    per_year = f"{currency} per year" if currency else "per year"
    lines = [*_recommendation(result), _harm(result, currency), _basis(scenario, result)]
    remedies = _remedies_table(result["defences"], per_year)
    skipped = [f"{name} was not tried: {why}." for name, why in result["skipped"].items()]
    sections = [
        Section("Remedies, best first", figure=ranking(result), table=remedies),
        Section("Without a federation", table=_yardsticks_table(result["benchmarks"], per_year)),
        Section("What each remedy must assume", _assumptions(result["defences"]) + skipped),
        Section("How this was judged", _method(scenario)),
    ]
    write_page(path, "What to do about lying homes", lines, sections)
    short_table = aligned([row[:TERMINAL_COLUMNS] for row in remedies])
    return lines + short_table + skipped


def _remedies_table(defences: list[Json], per_year: str) -> list[list[str]]:
    header = [
        "Remedy",
        "Honest peak, kW",
        "Peak after lying, kW",
        "Added on the worst day, kW",
        "Hours a year over rating",
        f"A liar's gain, {per_year}",
        f"Cost to an honest home, {per_year}",
        "Fails at this share of liars",
    ]
    return [header, *map(_row, defences)]


def _yardsticks_table(outcomes: Json, per_year: str) -> list[list[str]]:
    table = [["", "Peak, kW", "Hours a year over rating", f"A home's charging bill, {per_year}"]]
    for name, outcome in outcomes.items():
        peak_kw = _spread(outcome["peak_interval_kw"])
        hours = outcome["hours_over_rating_per_year"]
        bill = DAYS_A_YEAR * np.mean([home["cost"] for home in outcome["homes"]])
        table.append([YARDSTICKS[name], peak_kw, f"{hours:,.0f}", f"{bill:,.0f}"])
    return table


def _assumptions(defences: list[Json]) -> list[str]:
    """Each assumption once, after the names of the remedies that make it."""
    names_by_text: dict[str, list[str]] = {}
    for defence in defences:
        names_by_text.setdefault(defence["assumes"], []).append(defence["name"])
    return [f"{', '.join(names)}: {text}" for text, names in names_by_text.items()]


def _recommendation(result: Json) -> list[str]:
    by_name = {defence["name"]: defence for defence in result["defences"]}
    alone_kw = result["benchmarks"][MEAN_DAY]["realised_peak_kw"]
    best = by_name.get(result["recommendation"])
    if best is None:
        why = "Once homes adapt, no remedy clearly does better."
        if result["days_played"] < LEAST_DAYS:
            why = f"Under {LEAST_DAYS} held-out days are too few to show that a remedy does better."
        return [
            "Recommendation: schedule from the feeder's mean day alone, and collect no reports.",
            f"That gives a mean daily peak of {alone_kw:.1f} kW. {why}",
        ]
    evidence = (
        f"Under the worst lying found, its mean daily peak is {_peak_kw(best):.1f} kW, against "
        f"{alone_kw:.1f} kW from the feeder's mean day alone."
    )
    if best["changes_prices"]:
        winners = [by_name[name] for name in result["beat_the_mean_day"]]
        evidence += f" If tariffs cannot change, choose {_best_on_present_tariffs(winners)}."
    return [f"Recommendation: {best['name']}. {best['assumes']}", evidence]


def _best_on_present_tariffs(best_first: list[Json]) -> str:
    for defence in best_first:
        if not defence["changes_prices"]:
            return f"{defence['name']} ({_peak_kw(defence):.1f} kW)"
    return "the mean day alone"


def _harm(result: Json, currency: str) -> str:
    paper = next(defence for defence in result["defences"] if defence["name"] == PAPER)
    gain = f"{_spread(paper['gain_per_year'], digits=0)} {currency}".strip()
    added_kw = paper["added_peak_kw"]
    honest_kw = paper["truthful"]["realised_peak_kw"]
    hours_before = paper["truthful"]["hours_over_rating_per_year"]
    hours_after = paper["adapted"]["hours_over_rating_per_year"]
    return (
        f"With no remedy ({PAPER}), lying takes {gain} off a home's yearly charging bill. It adds "
        f"{_spread(added_kw)} kW to a mean daily peak of {honest_kw:.1f} kW, and "
        f"{added_kw['worst_day']:.1f} kW on the worst day. Hours a year above "
        f"{result['rating_kw']:g} kW go from {hours_before:,.0f} to {hours_after:,.0f}."
    )


def _basis(scenario: Scenario, result: Json) -> str:
    homes = len(result["defences"][0]["truthful"]["homes"])
    clients = scenario.clients
    is_limited = clients.charger_kw is not None or clients.window != Scenario().clients.window
    when = "within its window and limit" if is_limited else "at any hour and rate"
    given = "given" if scenario.defend.rating_kw else "assumed, from the honest feeder's top load"
    sentences = [setting(scenario, homes, result["days_played"])]
    if homes < FEW_HOMES:
        sentences.append("So few homes say little about a real feeder.")
    sentences += [
        f"Each home charges a car with {np.mean(clients.energy_kwh):.3g} kWh a day, {when}.",
        f"The rating of {result['rating_kw']:g} kW is {given}.",
        "Brackets are 95% intervals.",
    ]
    return " ".join(sentences)


def _method(scenario: Scenario) -> list[str]:
    return [
        "Peaks are means of each held-out day's highest load, and yearly figures scale up those "
        "days.",
        f"On the other days, homes searched for lies within {scenario.noise.bound_kw:g} kW: alone "
        f"for up to {scenario.defend.rounds} rounds, as coalitions of growing share, and with a "
        "lie per representative. Each row shows the lie with the highest peak; a longer search "
        f"may find worse. A remedy fails when lying lifts the peak {FAILS_ABOVE - 1:.0%} above "
        f"both its own honest peak and that of {PAPER}. Labels are taken as truthful throughout.",
    ]


def _row(defence: Json) -> list[str]:
    fails = defence["fails_at_share"]
    return [
        defence["name"],
        f"{defence['truthful']['realised_peak_kw']:.1f}",
        _spread(defence["adapted"]["peak_interval_kw"]),
        f"{defence['added_peak_kw']['worst_day']:z.1f}",
        f"{defence['adapted']['hours_over_rating_per_year']:,.0f}",
        _spread(defence["gain_per_year"], digits=0),
        f"{defence['honest_cost_per_year']['mean']:+z,.0f}",
        "never" if fails is None else f"{fails:.0%}",
    ]


def _peak_kw(defence: Json) -> float:
    """Under the worst lying found."""
    return float(defence["adapted"]["realised_peak_kw"])


def _spread(interval: Json, digits: int = 1) -> str:
    """Such as "3.1 (2.8 to 3.5)"."""
    style = f"z,.{digits}f"  # z drops the sign of a negative zero
    return f"{interval['mean']:{style}} ({interval['low']:{style}} to {interval['high']:{style}})"


def ranking(result: Json) -> Figure:
    """Each remedy's mean daily peak, with honest homes and after they adapt."""
    figure, (panel,) = panels(size=(PAGE_WIDTH_INCHES, 3))
    defences = result["defences"][::-1]  # rows are drawn upward, and the best goes on top
    names = [defence["name"] for defence in defences]
    honest_kw = [defence["truthful"]["realised_peak_kw"] for defence in defences]
    lying_kw = [_peak_kw(defence) for defence in defences]
    panel.hlines(names, honest_kw, lying_kw, color=PALE_GREY, lw=3, zorder=0)
    panel.plot(honest_kw, names, "o", color=BLUE, ms=9, label="Honest")
    panel.plot(lying_kw, names, "D", color=ORANGE, ms=5, label="After lying")
    for name, colour in (MEAN_DAY, GREY), (PERFECT, GREEN):
        peak_kw = result["benchmarks"][name]["realised_peak_kw"]
        panel.axvline(peak_kw, color=colour, ls="--", label=YARDSTICKS[name])
    panel.set_xlabel("Mean daily peak (kW)")
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return figure
