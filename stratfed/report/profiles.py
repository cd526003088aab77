"""The result of `solve`: summary lines, schedules and the page."""

from collections import Counter

import numpy as np

from stratfed.game.equilibrium import Solution
from stratfed.game.game import Game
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
        outcome_section({key: value.as_json(game.ids) for key, value in outcomes.items()}),
        *home_sections(game.homes, dates, charging, detail.reports),
        Section("Each home", [searched], table=home_table(game.ids, columns)),
    ]
    write_page(folder.draft / "report.html", "Does lying pay?", lines, sections)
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
        f"{tolerance[worst]:.1e}."
    )
    if proven := shown.proven.sum():
        lines[-1] += (
            f" For {proven} of {len(game.ids)} homes it is proven that the search missed no gain "
            "above the tolerance."
        )
    endings = Counter(ENDINGS[run.ending] for run in solution.runs)
    lines.append(f"Starts: {', '.join(f'{n} {ending}' for ending, n in endings.items())}.")
    if solution.peak_range_kw and len(solution.equilibria) > 1:
        low, high = solution.peak_range_kw
        span = f"of {low:.2f}" if high - low < 0.005 else f"from {low:.2f} to {high:.2f}"
        lines[-1] += (
            f" Of {len(solution.equilibria)} distinct equilibria, those as cheap as the first have "
            f"realised peaks {span} kW."
        )
    if len(game.ids) > 1 and game.shared_interest:
        lines.append(SHARED_INTEREST)
    return lines
