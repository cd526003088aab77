"""A street's verdict, for a manager. It holds feeder totals and means, and no home's id."""

from pathlib import Path

from stratfed.game.street import EQUAL_SHARES, EVENLY, NO_CARS, ON_ARRIVAL, PERFECT, TIMERS
from stratfed.report import verdict_figures
from stratfed.report.first_screen import PARTS, first_screen
from stratfed.report.page import Section, page_of
from stratfed.report.verdict_sections import (
    assumptions_section,
    harm_sections,
    lies_sections,
    money,
    price_sections,
    skipped_lines,
)
from stratfed.report.wording import BASELINES, aligned, session_notes
from stratfed.scenario import Scenario
from stratfed.studies.defend.advice import COSTS, MOST_EXTRA_SHORT
from stratfed.studies.defend.rating import BRIEF, BRIEF_HOURS, SLIGHT
from stratfed.studies.defend.verdict import Json

TERMINAL_COLUMNS = 5
"""As much of the table of options as fits a terminal."""
ABOUT_OPTIONS = (
    "Costs are for the street and a year, as changes from doing nothing, where cars keep their "
    "timers. “Do nothing” shows the load of charging on arrival if that is higher. Each figure is "
    "the worse of two cases: honest homes, and homes that lie where it pays. "
    f"An option works if it exceeds the rating by at most {SLIGHT - 1:.0%}, or by "
    f"{BRIEF - 1:.0%} for {BRIEF_HOURS} hours a year; and if cars miss at most "
    f"{MOST_EXTRA_SHORT:.0%} more of their charge than with timers."
)
ABOUT_LOADS = (
    "Schemes are shown after homes lie where it pays. Honest homes can cost the operator more, and "
    "the table of options then counts that."
)
IN_BRIEF = (
    "Lies were searched only where they could change the advice, so other schemes may do worse "
    "than is shown. For the whole verdict, run `stratfed defend` on the scenario beside this page."
)


def write_verdict(path: Path, scenario: Scenario, verdict: Json) -> list[str]:
    """Write the page, and return the summary lines."""
    path.write_text(verdict_page(scenario, verdict, "What does this street need?"), "utf-8")
    table = aligned([row[:TERMINAL_COLUMNS] for row in _options_table(verdict)])
    lines = [*first_screen(scenario, verdict), *table, _how_many_fit(verdict)]
    return [*lines, *skipped_lines(verdict), *_how_to_run(scenario, verdict)]


def verdict_page(scenario: Scenario, verdict: Json, title: str) -> str:
    """As HTML. A brief verdict has fewer sections."""
    currency = scenario.clients.currency
    sections = [
        Section("The options, cheapest first", [ABOUT_OPTIONS], table=_options_table(verdict)),
        Section(
            "As more homes get a car", [_how_many_fit(verdict)], verdict_figures.by_uptake(verdict)
        ),
        Section("Loads and bills", [ABOUT_LOADS], table=_loads_table(verdict, currency)),
        _exact_section(verdict),
    ]
    if "highest_day" in verdict:
        day = verdict["highest_day"]["date"]
        sections += [
            Section("The highest load", figure=verdict_figures.highest_loads(verdict)),
            Section(
                f"The scheme's highest day: {day}", figure=verdict_figures.highest_day(verdict)
            ),
            *lies_sections(verdict),
            *harm_sections(verdict),
            *price_sections(verdict, currency),
            assumptions_section(verdict),
            Section("How to run it", _how_to_run(scenario, verdict)),
        ]
    sections.append(Section("How this was judged", _method(scenario, verdict)))
    return page_of(title, first_screen(scenario, verdict), sections)


def _scheme(verdict: Json) -> Json:
    return next(own for own in verdict["defences"] if own["name"] == verdict["scheme"])


def _options_table(verdict: Json) -> list[list[str]]:
    header = ["", "Works", "Cost a year", "Highest load, kW", "Energy short, %"]
    table = [header + [PARTS[part].capitalize() for part in COSTS]]
    for option in verdict["options"]:
        table.append(
            [
                option["title"],
                "Yes" if option["holds"] else "No",
                money(option["cost_per_year"], ""),
                f"{option['highest_kw']:.1f}",
                f"{100 * option['short_share']:.2f}",
                *(money(option[part], "") for part in COSTS),
            ]
        )
    return table


def _how_many_fit(verdict: Json) -> str:
    uptake = verdict["uptake"]
    most = uptake["cars"][-1]
    fit = {way: f"all {most}" if n == most else n for way, n in uptake["cars_that_fit"].items()}
    text = f"How many cars fit? With timers, {fit['timers']}. Charging evenly, {fit['evenly']}."
    if "scheme" in fit:
        text += f" With “{_scheme(verdict)['title']}”, {fit['scheme']}."
    return text


def _how_to_run(scenario: Scenario, verdict: Json) -> list[str]:
    """The command for the advice. Nothing else ties a scheme's title to its file."""
    scheme = _scheme(verdict)
    command = f"stratfed plan remedies/{scheme['name']}.toml"
    if not (scenario.cars and scenario.cars.path):
        command += " --set cars.path=SESSIONS.csv"
    where = "run this in the result's folder"
    if verdict["recommendation"] == EVENLY:
        return [f"For tonight's even schedules, {where}: {command} --evenly"]
    lines = []
    if verdict["recommendation"] == EQUAL_SHARES:
        lines.append(
            "Equal shares are ordinary load management, which charger makers sell. They need no "
            "centre, and stratfed does not run them. Its own best scheme is below."
        )
    return [*lines, f"For tonight's schedules under “{scheme['title']}”, {where}: {command}"]


def _loads_table(verdict: Json, currency: str) -> list[list[str]]:
    per_year = f"{currency} per car and year".strip()
    header = ["", "Highest load, kW", "Hours a year over the rating", "Mean daily peak, kW"]
    table = [[*header, f"Driver pays, {per_year}", f"Operator pays, {per_year}"]]
    benchmarks = verdict["benchmarks"]
    names = NO_CARS, TIMERS, ON_ARRIVAL, EQUAL_SHARES, EVENLY, PERFECT
    rows = [(BASELINES[name], benchmarks[name], 0.0) for name in names if name in benchmarks]
    rows += [
        (own["title"], own["adapted"], own["operator_cost_per_year"]) for own in verdict["defences"]
    ]
    for title, outcome, operator_cost in rows:
        hours = outcome["hours_over_rating_per_year"]
        table.append(
            [
                title,
                f"{outcome['highest_kw']:.1f}",
                f"{hours:.1f}" if 0 < hours < 10 else f"{hours:,.0f}",  # never rounded to nothing
                f"{outcome['realised_peak_kw']:.1f}",
                money(outcome["bill_per_year"], ""),
                money(operator_cost, ""),
            ]
        )
    return table


def _exact_section(verdict: Json) -> Section:
    table = [["", "Highest load, kW", "If exact", "Energy short, %", "If exact"]]
    rows = [(BASELINES[name], own, own.get("exact")) for name, own in verdict["benchmarks"].items()]
    rows += [(own["title"], own["truthful"], own.get("exact")) for own in verdict["defences"]]
    for title, erring, exact in rows:
        if exact:
            loads = [f"{own['highest_kw']:.1f}" for own in (erring, exact)]
            table.append(
                [title, *loads, *(f"{100 * own['short_share']:.2f}" for own in (erring, exact))]
            )
    about = (
        "Honest homes, beside drivers who know just when they will leave and what they need. "
        "Synthetic mistakes follow those of drivers at workplaces. At home they may be smaller."
    )
    return Section("If drivers were exact", [about], table=table)


def _method(scenario: Scenario, verdict: Json) -> list[str]:
    minutes = 24 * 60 // scenario.data.slots
    lines = [
        f"Loads are means over {minutes} minutes, on every day, and export counts too. Cars were "
        "scheduled as they plugged in, from forecasts. So that the first weeks count too, a copy "
        "of the last weeks was put before them, for the centre to learn from. Money is scaled up "
        f"from the {verdict['days_played']} days after the first weeks. "
        "Which homes get the first cars is drawn by lot, so the numbers that fit are approximate."
    ]
    if "highest_day" not in verdict:
        return [*lines, IN_BRIEF, *session_notes(verdict["sessions"]["notes"])]
    lines.append(
        "Each kind of lie was tried by one home alone and by coalitions of car owners, in several "
        f"sizes, with false usage patterns within {scenario.noise.bound_kw:g} kW. A longer search "
        "may find worse. Under guaranteed bills, a car that follows its schedule pays what its "
        "cheapest hours would have cost, less a small reward. No lie then beats the truth, if "
        "drivers know their stays and needs. Drivers who err can gain a little, as when a lie "
        "makes up for leaving early."
    )
    price_weight = _scheme(verdict)["price_weight"]
    if price_weight:
        lines.append(
            f"The scheme leans toward cheap hours by a price weight of {price_weight:g}. A lower "
            "weight gives a flatter load at a higher cost. It is chosen anew for each uptake."
        )
    return lines + session_notes(verdict["sessions"]["notes"])
