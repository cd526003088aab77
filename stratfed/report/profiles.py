"""The result of `solve`: summary lines, schedules and the page."""

import math
from collections import Counter
from typing import Any

import numpy as np

from stratfed.game.dynamics import allowed_share
from stratfed.game.equilibrium import Profile, Solution
from stratfed.game.game import Game
from stratfed.home.lie import Lie
from stratfed.home.users_lie import searched_kinds
from stratfed.meters.slots import DAYS_A_YEAR
from stratfed.protocol.schedules import Schedules
from stratfed.report.folder import ResultFolder
from stratfed.report.page import Section, write_page
from stratfed.report.sections import charging_sections, home_table, outcome_section
from stratfed.report.tables import write_schedules
from stratfed.report.wording import (
    change,
    counted,
    money_of,
    session_notes,
    sessions_lines,
    setting,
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
    evaluator = game.evaluator
    charging_kw = {}
    for label, file, lies in (
        ("truthful", "schedules-truthful.csv", Lie()),
        (name, "schedules.csv", shown.lies),
    ):
        charged = evaluator.charge(game.profile_of(lies))
        schedules = Schedules.of(
            game.scenario, evaluator.period, charged.sessions, charged.drawn_kw, len(game.ids)
        )
        write_schedules(folder.draft / file, game.ids, evaluator.period, schedules)
        charging_kw[label] = charged.charging_kw
    reports = evaluator.first_fit(shown.lies).reports

    lines = _page_lines(game, solution, name)
    if flower_difference is not None:
        lines.append(f"Replayed on Flower: the numbers differ by {flower_difference:.0e} at most.")
    columns = {
        "Truthful cost per day": solution.truthful.cost,
        f"At the {name}": shown.outcome.cost,
        "Regret found": shown.regret,
        "Proven bound on regret": shown.regret_bound,
        "Reach": game.training.reach,
    }
    if game.scenario.search.max_std_kw:
        columns["Noise deviation, kW"] = shown.lies.std_kw
    how = "price-threshold lies, then moves in every slot,"
    if game.scenario.clients.lies != ["report"]:
        kinds = ", ".join(kind.name for kind in searched_kinds(game.scenario))
        how = f"each kind ({kinds}) in several sizes, and in every slot, with noise"
    searched = (
        "Regret is the most a home was found to gain by changing only its own lie. The search "
        f"tried {how} within {game.scenario.noise.bound_kw:g} kW. The true regret lies between "
        "that and the bound, which comes from the home's cheapest feasible schedule. Its reach "
        "is what that schedule saves over truth, times its share of the model. A "
        "coalition's members share its mean regret, and honest homes do not search."
    )
    sections = [
        outcome_section(named_outcomes(game, solution)),
        *charging_sections(evaluator.street, charging_kw, named_outcomes(game, solution), reports),
        Section("Each home", [searched], table=home_table(game.ids, columns)),
    ]
    write_page(folder.draft / "report.html", "Does lying pay?", lines, sections)
    return _summary_lines(game, solution)


def named_outcomes(game: Game, solution: Solution) -> dict[str, dict[str, Any]]:
    """The truthful outcome and the one shown, as JSON, under their names in a figure's key."""
    return {
        "truthful": solution.truthful.as_json(game.ids),
        _name_of_shown(solution): solution.shown.outcome.as_json(game.ids),
    }


def _name_of_shown(solution: Solution) -> str:
    return "equilibrium" if solution.equilibria else "least-regret profile"


def _summary_lines(game: Game, solution: Solution) -> list[str]:
    """The verdict, the cost and the peak, then any doubts about the sessions."""
    sessions = game.sessions_as_json().get("sessions")
    homes = counted(len(game.ids), "home" if game.scenario.data.path else "synthetic home")
    assumed = "cars scheduled as they plug in" if game.scenario.cars else "days known in advance"
    return [
        f"{_verdict_line(game, solution)} ({homes}, {assumed}.)",
        *_effect_lines(game, solution, peak="The feeder's mean daily peak"),
        *session_notes(sessions["notes"] if sessions else {}),
    ]


def _effect_lines(game: Game, solution: Solution, peak: str) -> list[str]:
    """What lying does to the cost, to the realised `peak`, and to any charge that cars miss."""
    name = _name_of_shown(solution)
    truthful = solution.truthful
    shown = solution.shown.outcome
    before, after = (
        money_of(game.scenario, own.cost, len(game.owners)) for own in (truthful, shown)
    )
    lines = [
        _compared(before.name, before.amount, after.amount, name),
        _compared(peak, truthful.realised_peak_kw, shown.realised_peak_kw, name, " kW"),
    ]
    if truthful.short_share or shown.short_share:
        shares = 100 * truthful.short_share, 100 * shown.short_share
        lines.append(_compared("Energy that cars left without", *shares, name, "%"))
    return lines


def _compared(what: str, truthful: Any, lying: Any, name: str, unit: str = "") -> str:
    before = float(truthful)
    after = float(lying)
    return (
        f"{what}: {before:.2f}{unit} truthful, {after:.2f}{unit} at the {name}"
        f"{change(before, after)}."
    )


def _page_lines(game: Game, solution: Solution, name: str) -> list[str]:
    believed_kw = solution.truthful.believed_peak_kw, solution.shown.outcome.believed_peak_kw
    lines = [
        _verdict_line(game, solution),
        setting(game.scenario, len(game.ids), len(game.calendar.dates)),
        *_effect_lines(game, solution, peak="Realised peak"),
        _compared("Believed peak", *believed_kw, name, " kW"),
        _regret_line(game, solution.shown),
        _starts_line(solution),
    ]
    lines += sessions_lines(game.sessions_as_json())
    if len(game.ids) > 1 and game.shared_interest:
        lines.append(SHARED_INTEREST)
    return lines


def _verdict_line(game: Game, solution: Solution) -> str:
    if not solution.equilibria:
        return "The search did not converge. Below is its least-regret profile: no equilibrium."
    if solution.shown.lies.is_truth:
        return "No home was found to gain by lying: truth is an equilibrium."
    savings = solution.truthful.cost - solution.shown.outcome.cost
    gainers = np.count_nonzero(savings > game.tolerance)
    owners = len(game.owners)
    return f"At the equilibrium, {gainers} of {owners} homes pay less than under truth."


def _regret_line(game: Game, shown: Profile) -> str:
    most = DAYS_A_YEAR * float(shown.regret.max())
    amount = f"{math.ceil(100 * most - 1e-6) / 100:z,.2f} {game.scenario.clients.currency}".strip()
    line = (
        f"No home was found to gain more than {amount} a year by changing its own lie. That regret "
        f"is at most {shown.regret_share:.1%} of a home's reach, which is about the most that its "
        f"report could win. Up to {100 * allowed_share(game):.3g}% counts as an equilibrium."
    )
    if shown.roughness:
        line = (
            f"A home could gain at most about {amount} a year by changing its own lie. Gains below "
            f"{DAYS_A_YEAR * shown.roughness:.2f} are only roughness: luck in when chargers switch "
            f"on. Beyond that, the largest is {shown.regret_share:.1%} of a home's reach, and an "
            f"equilibrium may have {100 * allowed_share(game):.3g}%."
        )
    proven = np.count_nonzero(shown.proven)
    if proven:
        line += (
            f" For {proven} of {len(game.ids)} homes it is proven that the search missed no gain "
            "that counts."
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
    worst = solution.worst
    if worst and len(solution.equilibria) > 1:
        line += f" The worst found for the grid has {worst.outcome.realised_peak_kw:.2f} kW."
    return line
