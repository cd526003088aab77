"""The result of one federation: summary lines, schedules and the page."""

from typing import Any

import numpy as np

from stratfed.home.home import Home
from stratfed.protocol.job import Federated
from stratfed.report import figures
from stratfed.report.folder import ResultFolder
from stratfed.report.page import Section, write_page
from stratfed.report.sections import home_sections, home_table, outcome_section
from stratfed.report.tables import write_schedules
from stratfed.report.wording import setting
from stratfed.scenario import Scenario


def write_run(
    folder: ResultFolder, scenario: Scenario, homes: list[Home] | None, result: Federated
) -> list[str]:
    summary, present = result.summary, np.isfinite(result.charging_kw[..., 0])
    ids = [home["id"] for home in summary["homes"]]
    costs, realised = np.array([h["cost"] for h in summary["homes"]]), summary["realised_peak_kw"]
    write_schedules(folder.draft / "schedules.csv", ids, result.dates, present, result.charging_kw)
    lines = [
        setting(scenario, len(ids), len(result.dates), deployed=homes is None),
        f"Mean cost per day: {costs.mean():.3f}",
        f"Believed peak: {summary['believed_peak_kw']:.2f} kW",
        "Realised peak: " + ("unknown to the centre" if realised is None else f"{realised:.2f} kW"),
        *(f"Home {home} was left out: {why}." for home, why in summary["left_out"].items()),
    ]
    sections = [outcome_section({"this run": summary})]
    if learning := summary.get("learning"):
        lines.append(_learning_line(learning))
        sections.append(Section("Learning", [lines[-1]], figures.learning_path(ids, learning)))
    if homes:
        charging = {"this run": result.feeder_charging_kw.mean(axis=(0, 1))}
        kept = [home for home in homes if home.id not in summary["left_out"]]
        sections += home_sections(kept, result.dates, charging, result.reports)
    sections.append(Section("Each home", table=home_table(ids, {"Cost per day": costs})))
    write_page(folder.draft / "report.html", "One federation", lines, sections)
    return lines


def _learning_line(learning: dict[str, Any]) -> str:
    first, last = (np.mean(learning["path"][place]["costs"]) for place in (0, -1))
    line = (
        f"Learning took the mean cost from {first:.3f} to {last:.3f}, and "
        f"{'settled' if learning['settled'] else 'was stopped'} after {learning['exchanges']} "
        "exchanges."
    )
    if solved := learning.get("solved"):
        name = "equilibrium" if solved["converged"] else "least-regret profile"
        line += f" The {name} of `solve` costs {np.mean(solved['costs']):.3f}."
    return line
