"""The one-page verdict of `defend`. It holds feeder totals and means, and no home's id."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from stratfed.report.page import Section, write_page
from stratfed.report.style import BLUE, GREEN, GREY, ORANGE, panels
from stratfed.report.wording import aligned, setting
from stratfed.scenario import Scenario
from stratfed.studies.defend.remedies import PAPER
from stratfed.studies.defend.verdict import DAYS_A_YEAR, FAILS_ABOVE, LEAST_DAYS
from stratfed.studies.defend.yardsticks import CHEAPEST, MEAN_DAY, ON_ARRIVAL, PERFECT

Json = dict[str, Any]
FEW_HOMES = 5
YARDSTICKS = {
    ON_ARRIVAL: "Charging on arrival",
    CHEAPEST: "Charging at the cheapest price",
    MEAN_DAY: "The feeder's mean day alone",
    PERFECT: "Perfect knowledge",
}


def write_verdict(path: Path, scenario: Scenario, result: Json) -> list[str]:
    defences, money = (
        result["defences"],
        scenario.clients.currency + " " * bool(scenario.clients.currency),
    )
    lines = [
        *_recommendation(result),
        _harm(result, scenario.clients.currency),
        _basis(scenario, result),
    ]
    header = ["Remedy", "Honest peak, kW", "Peak after lying, kW", "Added on the worst day, kW"]
    header += ["Hours a year over rating", f"A liar's gain, {money}per year"]
    header += [f"Cost to an honest home, {money}per year", "Fails at this share of liars"]
    table = [header, *map(_row, defences)]
    others = [
        ["", "Peak, kW", "Hours a year over rating", f"A home's charging bill, {money}per year"]
    ]
    for name, own in result["benchmarks"].items():
        bill = DAYS_A_YEAR * np.mean([home["cost"] for home in own["homes"]])
        hours = f"{own['hours_over_rating_per_year']:,.0f}"
        others.append([YARDSTICKS[name], _spread(own["peak_interval_kw"]), hours, f"{bill:,.0f}"])
    assumed: dict[str, list[str]] = {}
    for defence in defences:
        assumed.setdefault(defence["assumes"], []).append(defence["name"])
    assumptions = [f"{', '.join(names)}: {text}" for text, names in assumed.items()]
    assumptions += [f"{name} was not tried: {why}." for name, why in result["skipped"].items()]
    sections = [
        Section("Remedies, best first", figure=_ranking(result), table=table),
        Section("Without a federation", table=others),
        Section("What each remedy must assume", assumptions),
        Section("How this was judged", _method(scenario)),
    ]
    write_page(path, "What to do about lying homes", lines, sections)
    return [*lines, *aligned([row[:3] for row in table]), *assumptions[len(assumed) :]]


def _recommendation(result: Json) -> list[str]:
    by_name = {defence["name"]: defence for defence in result["defences"]}
    alone_kw = result["benchmarks"][MEAN_DAY]["realised_peak_kw"]
    if not (best := by_name.get(result["recommendation"])):
        why = "Once homes adapt, no remedy clearly does better."
        if result["days_played"] < LEAST_DAYS:
            why = f"Under {LEAST_DAYS} held-out days are too few to show that a remedy does better."
        return [
            "Recommendation: schedule from the feeder's mean day alone, and collect no reports.",
            f"That gives a mean daily peak of {alone_kw:.1f} kW. {why}",
        ]
    lines = [
        f"Recommendation: {best['name']}. {best['assumes']}",
        f"Under the worst lying found, its mean daily peak is {_peak(best):.1f} kW, against "
        f"{alone_kw:.1f} kW from the feeder's mean day alone.",
    ]
    if "tariff" in best["name"]:
        rest = [by_name[name] for name in result["beat_the_mean_day"] if "tariff" not in name]
        choice = f"{rest[0]['name']} ({_peak(rest[0]):.1f} kW)" if rest else "the mean day alone"
        lines[-1] += f" If tariffs cannot change, choose {choice}."
    return lines


def _harm(result: Json, currency: str) -> str:
    paper = next(defence for defence in result["defences"] if defence["name"] == PAPER)
    added, gain = paper["added_peak_kw"], f"{_spread(paper['gain_per_year'], 0)} {currency}".strip()
    before, after = (paper[key]["hours_over_rating_per_year"] for key in ("truthful", "adapted"))
    return (
        f"With no remedy ({PAPER}), lying takes {gain} off a home's yearly charging bill. It adds "
        f"{_spread(added)} kW to a mean daily peak of {paper['truthful']['realised_peak_kw']:.1f} "
        f"kW, and {added['worst_day']:.1f} kW on the worst day. Hours a year above "
        f"{result['rating_kw']:g} kW go from {before:,.0f} to {after:,.0f}."
    )


def _basis(scenario: Scenario, result: Json) -> str:
    homes, clients = len(result["defences"][0]["truthful"]["homes"]), scenario.clients
    given = "given" if scenario.defend.rating_kw else "assumed, from the honest feeder's top load"
    limited = clients.charger_kw is not None or clients.window != Scenario().clients.window
    return (
        f"{setting(scenario, homes, result['days_played'])} "
        + "So few homes say little about a real feeder. " * (homes < FEW_HOMES)
        + f"Each home charges a car with {np.mean(clients.energy_kwh):.3g} kWh a day, "
        f"{'within its window and limit' if limited else 'at any hour and rate'}. The rating of "
        f"{result['rating_kw']:g} kW is {given}. Brackets are 95% intervals."
    )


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
        _spread(defence["gain_per_year"], 0),
        f"{defence['honest_cost_per_year']['mean']:+z,.0f}",
        "never" if fails is None else f"{fails:.0%}",
    ]


def _peak(defence: Json) -> float:
    return float(defence["adapted"]["realised_peak_kw"])


def _spread(interval: Json, digits: int = 1) -> str:
    mean, low, high = (f"{interval[key]:z,.{digits}f}" for key in ("mean", "low", "high"))
    return f"{mean} ({low} to {high})"


def _ranking(result: Json) -> Figure:
    figure, (panel,) = panels(size=(9.5, 3))
    defences = result["defences"][::-1]
    names, after = [defence["name"] for defence in defences], list(map(_peak, defences))
    before = [defence["truthful"]["realised_peak_kw"] for defence in defences]
    panel.hlines(names, before, after, color="#d5dae1", lw=3, zorder=0)
    panel.plot(before, names, "o", color=BLUE, ms=9, label="Honest")
    panel.plot(after, names, "D", color=ORANGE, ms=5, label="After lying")
    for name, colour in (MEAN_DAY, GREY), (PERFECT, GREEN):
        peak_kw = result["benchmarks"][name]["realised_peak_kw"]
        panel.axvline(peak_kw, color=colour, ls="--", label=YARDSTICKS[name])
    panel.set_xlabel("Mean daily peak (kW)")
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    return figure
