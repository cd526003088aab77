"""The results of `solve` and `run`: summary lines, schedules and the page."""

from collections import Counter
from typing import Any

import numpy as np

from stratfed.arrays import Dates, Floats
from stratfed.centre.job import Federated
from stratfed.game.equilibrium import Solution
from stratfed.game.game import Game
from stratfed.game.players import players_of
from stratfed.home.home import Home
from stratfed.report import figures
from stratfed.report.folder import ResultFolder
from stratfed.report.page import Section, write_page
from stratfed.report.tables import write_schedules
from stratfed.report.wording import change, setting
from stratfed.scenario import Scenario

PEAKS = (
    "The believed peak is the centre's estimate. The realised peak uses the true readings. "
    "Each is the mean over days of the day's highest total load, charging included."
)
SHARED_INTEREST = (
    "With one tariff and feeder scope all bills move together: honest homes gain as much as "
    "liars, and the best equilibrium is the homes' social optimum."
)
ENDINGS = {
    "equilibrium": "settled",
    "cycle": "went round in a cycle",
    "unsettled": "did not settle",
}


def write_solution(
    folder: ResultFolder, game: Game, solution: Solution, flower_difference: float | None
) -> list[str]:
    shown, dates, present = solution.shown, game.calendar.dates, game.calendar.present
    name = "equilibrium" if solution.equilibria else "least-regret profile"
    charging = {}
    for label, noise, file in (
        ("truthful", 0 * shown.noise_kw, "schedules-truthful.csv"),
        (name, shown.noise_kw, "schedules.csv"),
    ):
        detail = game.detail(noise)
        write_schedules(folder.draft / file, game.ids, dates, present, detail.charging_kw)
        charging[label] = detail.charging_kw.sum(axis=0).mean(axis=0)
    lines = _solution_lines(game, solution, name)
    if flower_difference is not None:
        lines.append(f"Replayed on Flower: the numbers differ by {flower_difference:.0e} at most.")
    outcomes = {"truthful": solution.truthful, name: shown.outcome}
    columns = {
        "Truthful cost per day": solution.truthful.cost,
        f"At the {name}": shown.outcome.cost,
        "Regret found": shown.regret,
        "Proven bound on regret": shown.regret_bound,
        "Tolerance": game.training.tolerance,
    }
    searched = (
        "Regret is the most a home was found to gain by changing only its own noise. The search "
        "tried price-threshold lies, then coordinate moves, within "
        f"{game.scenario.noise.bound_kw:g} kW. The true regret lies between that and the bound, "
        "which comes from the home's cheapest feasible schedule. A coalition's members share its "
        "mean regret, and honest homes do not search."
    )
    sections = [
        _outcome_section({key: value.as_json(game.ids) for key, value in outcomes.items()}),
        *_home_sections(game.homes, dates, charging, detail.reports),
        Section("Each home", [searched], table=_table(game.ids, columns)),
    ]
    write_page(folder.draft / "report.html", "Does lying pay?", lines, sections)
    return lines


def write_run(
    folder: ResultFolder, scenario: Scenario, homes: list[Home], result: Federated
) -> list[str]:
    summary, present = result.summary, np.isfinite(result.charging_kw[..., 0])
    ids = [home["id"] for home in summary["homes"]]
    costs = np.array([home["cost"] for home in summary["homes"]])
    write_schedules(folder.draft / "schedules.csv", ids, result.dates, present, result.charging_kw)
    lines = [
        setting(scenario, len(ids), len(result.dates)),
        f"Mean cost per day: {costs.mean():.3f}",
        f"Believed peak: {summary['believed_peak_kw']:.2f} kW",
        f"Realised peak: {summary['realised_peak_kw']:.2f} kW",
    ]
    charging = {"this run": result.feeder_charging_kw.mean(axis=(0, 1))}
    sections = [
        _outcome_section({"this run": summary}),
        *_home_sections(homes, result.dates, charging, result.reports),
        Section("Each home", table=_table(ids, {"Cost per day": costs})),
    ]
    write_page(folder.draft / "report.html", "One federation", lines, sections)
    return lines


def _solution_lines(game: Game, solution: Solution, name: str) -> list[str]:
    truthful, shown = solution.truthful, solution.shown
    gainers = np.count_nonzero(truthful.cost - shown.outcome.cost > game.tolerance)
    if not solution.equilibria:
        verdict = "The search did not converge. Below is its least-regret profile: no equilibrium."
    elif not shown.noise_kw.any():
        verdict = "No home was found to gain by lying: truth is an equilibrium."
    else:
        verdict = (
            f"At the equilibrium, {gainers} of {len(game.ids)} homes pay less than under truth."
        )
    lines = [verdict, setting(game.scenario, len(game.ids), len(game.calendar.dates))]
    for what, key, unit in (
        ("Mean cost per day", "cost", ""),
        ("Realised peak", "realised_peak_kw", " kW"),
        ("Believed peak", "believed_peak_kw", " kW"),
    ):
        before, after = (float(getattr(o, key).mean()) for o in (truthful, shown.outcome))
        lines.append(
            f"{what}: {before:.2f}{unit} truthful, {after:.2f}{unit} at the {name}"
            f"{change(before, after)}."
        )
    tolerance = game.training.tolerance.copy()
    for player in players_of(game.scenario, game.ids):
        tolerance[player] = game.training.tolerance_of(player)
    worst = np.argmax(shown.regret / tolerance)
    lines.append(
        f"Largest regret found: {shown.regret[worst]:.1e} per day, against a tolerance of "
        f"{tolerance[worst]:.1e}. For {shown.proven.sum()} of {len(game.ids)} homes it meets "
        "its proven bound."
    )
    endings = Counter(ENDINGS[run.ending] for run in solution.runs)
    lines.append(f"Starts: {', '.join(f'{n} {ending}' for ending, n in endings.items())}.")
    if solution.peak_range_kw and len(solution.equilibria) > 1:
        low, high = solution.peak_range_kw
        lines[-1] += (
            f" Of {len(solution.equilibria)} distinct equilibria, those as cheap as the first have "
            f"realised peaks from {low:.2f} to {high:.2f} kW."
        )
    if len(game.ids) > 1 and game.shared_interest:
        lines.append(SHARED_INTEREST)
    return lines


def _outcome_section(outcomes: dict[str, dict[str, Any]]) -> Section:
    return Section("Bills and peaks", [PEAKS], figures.bills_and_peaks(outcomes))


def _home_sections(
    homes: list[Home], dates: Dates, charging_kw: dict[str, Floats], reports: Floats
) -> list[Section]:
    load_kw = sum(
        home.meter.load_kw[np.isin(home.meter.dates, dates)].sum(axis=0) for home in homes
    )
    price = np.mean([home.price.mean(axis=0) for home in homes], axis=0)
    first = homes[: figures.MOST_HOMES]
    true = np.stack([home.representatives for home in first])
    return [
        Section(
            "Load and charging against price",
            ["The feeder's mean day, and the homes' mean price."],
            figures.load_and_price(np.divide(load_kw, len(dates)), charging_kw, price),
        ),
        Section(
            "True and reported representatives",
            ["A home gains by making its cheap slots look empty. These are the first homes."],
            figures.representatives([home.id for home in first], true, reports),
        ),
    ]


def _table(ids: list[str], columns: dict[str, Floats]) -> list[list[str]]:
    rows = [
        [home, *(f"{values[i]:.4g}" for values in columns.values())] for i, home in enumerate(ids)
    ]
    return [["Home", *columns], *rows]
