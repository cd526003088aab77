"""The result of one federation: summary lines, schedules and the page."""

from typing import Any

import numpy as np

from stratfed.game.game import Game
from stratfed.game.street import street_of_run
from stratfed.protocol.job import Federated
from stratfed.protocol.rolling import read_period
from stratfed.protocol.schedules import write_charging_rows
from stratfed.report import figures
from stratfed.report.folder import ResultFolder
from stratfed.report.operation import DAYS_A_YEAR, operation_sections
from stratfed.report.page import Section, write_page
from stratfed.report.sections import home_sections, home_table, outcome_section
from stratfed.report.tables import write_schedules
from stratfed.report.wording import sessions_lines, setting
from stratfed.scenario import Scenario


def write_run(
    folder: ResultFolder, scenario: Scenario, game: Game | None, result: Federated
) -> list[str]:
    """Write the schedules and the page, and return the summary lines.

    `game` is None in a deployment, where only the centre's knowledge is at hand.
    """
    summary = result.summary
    ids = [home["id"] for home in summary["homes"]]
    costs = np.array([home["cost"] for home in summary["homes"]])
    schedules = folder.draft / "schedules.csv"
    if scenario.cars:
        timeline = read_period(summary["period"]).timeline(scenario)
        write_charging_rows(schedules, ids, timeline, result.charging_rows)
        cars = len(np.unique(result.charging_rows["home"]))
        money = f"Cost per car and year: {DAYS_A_YEAR * costs.sum() / max(1, cars):,.0f}"
    else:
        present = np.isfinite(result.charging_kw[..., 0])  # an absent day is NaN in every slot
        write_schedules(schedules, ids, result.dates, present, result.charging_kw)
        money = f"Mean cost per day: {costs.mean():.3f}"

    realised_kw = summary["realised_peak_kw"]
    realised = "unknown to the centre" if realised_kw is None else f"{realised_kw:.2f} kW"
    lines = [
        setting(scenario, len(ids), len(result.dates), deployed=game is None),
        money,
        f"Believed peak: {summary['believed_peak_kw']:.2f} kW",
        f"Realised peak: {realised}",
    ]
    if "highest_kw" in summary:
        lines.append(f"Highest load: {summary['highest_kw']:.2f} kW, at {summary['highest_at']}")
        lines += sessions_lines(summary["sessions"])
    for home_id, why in summary["left_out"].items():
        lines.append(f"Home {home_id} was left out: {why}.")

    sections = [outcome_section({"this run": summary})]
    learning = summary.get("learning")
    if learning:
        line = _learning_line(learning)
        lines.append(line)
        sections.append(Section("Learning", [line], figures.learning_path(ids, learning)))
    if game and scenario.cars:
        charging_kw = {"this run": result.feeder_charging_kw.mean(axis=0)}
        street = street_of_run(game.homes, result)
        sections = operation_sections(street, charging_kw, {"this run": costs}) + sections
    elif game:
        charging_kw = {"this run": result.feeder_charging_kw.mean(axis=(0, 1))}
        kept = [home for home in game.homes if home.id not in summary["left_out"]]
        sections += home_sections(kept, result.dates, charging_kw, result.reports)
    sections.append(Section("Each home", table=home_table(ids, {"Cost per day": costs})))
    write_page(folder.draft / "report.html", "One federation", lines, sections)
    return lines


def _learning_line(learning: dict[str, Any]) -> str:
    first_cost = np.mean(learning["path"][0]["costs"])
    last_cost = np.mean(learning["path"][-1]["costs"])
    ending = "settled" if learning["settled"] else "was stopped"
    line = (
        f"Learning took the mean cost from {first_cost:.3f} to {last_cost:.3f}, and "
        f"{ending} after {learning['exchanges']} exchanges."
    )
    solved = learning.get("solved")
    if solved:
        name = "equilibrium" if solved["converged"] else "least-regret profile"
        line += f" The {name} of `solve` costs {np.mean(solved['costs']):.3f}."
    return line
