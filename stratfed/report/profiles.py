"""The result of `solve`: summary lines, schedules and the page."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from stratfed.arrays import Floats
from stratfed.game.equilibrium import Profile, Solution
from stratfed.game.game import Game
from stratfed.game.outcome import Detail
from stratfed.report.folder import ResultFolder
from stratfed.report.page import Section, write_page
from stratfed.report.sections import home_sections, home_table, outcome_section
from stratfed.report.tables import write_schedules
from stratfed.report.wording import change, setting
from stratfed.scenario.players import players_of

SHARED_INTEREST = (
    "With one tariff and feeder scope all bills move together: honest homes gain as much as "
    "liars, and the best equilibrium is the homes' social optimum."
)
ENDINGS = {
    "equilibrium": "settled",
    "cycle": "went round in a cycle",
    "unsettled": "did not settle",
}
SAME_PEAK_KW = 0.005
"""Half of the last digit that a peak is printed to."""


def write_solution(
    folder: ResultFolder, game: Game, solution: Solution, flower_difference: float | None
) -> list[str]:
    """Write the schedules and the page, and return the summary lines.

    `flower_difference` is how far a replay on Flower was from these numbers, if there was one.
    """
    shown = solution.shown
    name = _name_of_shown(solution)
    no_noise_kw = np.zeros_like(shown.noise_kw)
    truthful_kw = _write_charging(
        folder.draft / "schedules-truthful.csv", game, game.detail(no_noise_kw)
    )
    detail = game.detail(shown.noise_kw)
    shown_kw = _write_charging(folder.draft / "schedules.csv", game, detail)
    charging_kw = {"truthful": truthful_kw, name: shown_kw}

    lines = _solution_lines(game, solution, name)
    if flower_difference is not None:
        lines.append(f"Replayed on Flower: the numbers differ by {flower_difference:.0e} at most.")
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
        outcome_section(named_outcomes(game, solution)),
        *home_sections(game.homes, game.calendar.dates, charging_kw, detail.reports),
        Section("Each home", [searched], table=home_table(game.ids, columns)),
    ]
    write_page(folder.draft / "report.html", "Does lying pay?", lines, sections)
    return lines


def named_outcomes(game: Game, solution: Solution) -> dict[str, dict[str, Any]]:
    """The truthful outcome and the one shown, as JSON, under their names in a figure's key."""
    return {
        "truthful": solution.truthful.as_json(game.ids),
        _name_of_shown(solution): solution.shown.outcome.as_json(game.ids),
    }


def _name_of_shown(solution: Solution) -> str:
    return "equilibrium" if solution.equilibria else "least-regret profile"


def _write_charging(path: Path, game: Game, detail: Detail) -> Floats:
    """Write a profile's schedules. Returns the feeder's mean charging: (slots,), in kW."""
    write_schedules(path, game.ids, game.calendar.dates, game.calendar.present, detail.charging_kw)
    feeder_kw = detail.charging_kw.sum(axis=0)
    return feeder_kw.mean(axis=0)


def _solution_lines(game: Game, solution: Solution, name: str) -> list[str]:
    def compared(what: str, truthful: Floats, lying: Floats, unit: str = "") -> str:
        before = float(truthful.mean())
        after = float(lying.mean())
        return (
            f"{what}: {before:.2f}{unit} truthful, {after:.2f}{unit} at the {name}"
            f"{change(before, after)}."
        )

    truthful = solution.truthful
    shown = solution.shown.outcome
    lines = [
        _verdict_line(game, solution),
        setting(game.scenario, len(game.ids), len(game.calendar.dates)),
        compared("Mean cost per day", truthful.cost, shown.cost),
        compared("Realised peak", truthful.realised_peak_kw, shown.realised_peak_kw, " kW"),
        compared("Believed peak", truthful.believed_peak_kw, shown.believed_peak_kw, " kW"),
        _regret_line(game, solution.shown),
        _starts_line(solution),
    ]
    if len(game.ids) > 1 and game.shared_interest:
        lines.append(SHARED_INTEREST)
    return lines


def _verdict_line(game: Game, solution: Solution) -> str:
    if not solution.equilibria:
        return "The search did not converge. Below is its least-regret profile: no equilibrium."
    if not solution.shown.noise_kw.any():
        return "No home was found to gain by lying: truth is an equilibrium."
    savings = solution.truthful.cost - solution.shown.outcome.cost
    gainers = np.count_nonzero(savings > game.tolerance)
    return f"At the equilibrium, {gainers} of {len(game.ids)} homes pay less than under truth."


def _regret_line(game: Game, shown: Profile) -> str:
    """About the home whose regret is largest beside its tolerance."""
    tolerance = game.training.tolerance.copy()
    for player in players_of(game.scenario, game.ids):
        tolerance[player] = game.training.tolerance_of(player)  # a coalition shares one
    worst = np.argmax(shown.regret / tolerance)
    line = (
        f"Largest regret found: {shown.regret[worst]:.1e} per day, against a tolerance of "
        f"{tolerance[worst]:.1e}."
    )
    proven = np.count_nonzero(shown.proven)
    if proven:
        line += (
            f" For {proven} of {len(game.ids)} homes it is proven that the search missed no gain "
            "above the tolerance."
        )
    return line


def _starts_line(solution: Solution) -> str:
    endings = Counter(ENDINGS[run.ending] for run in solution.runs)
    tally = ", ".join(f"{count} {ending}" for ending, count in endings.items())
    line = f"Starts: {tally}."
    if solution.peak_range_kw and len(solution.equilibria) > 1:
        low_kw, high_kw = solution.peak_range_kw
        if high_kw - low_kw < SAME_PEAK_KW:
            span = f"of {low_kw:.2f}"
        else:
            span = f"from {low_kw:.2f} to {high_kw:.2f}"
        line += (
            f" Of {len(solution.equilibria)} distinct equilibria, those as cheap as the first have "
            f"realised peaks {span} kW."
        )
    return line
