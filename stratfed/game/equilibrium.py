"""Equilibria from several starts, each with its regrets and their proven bounds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from stratfed.arrays import Flags, Floats
from stratfed.game.dynamics import MANY_PLAYERS, Progress, Run, settle
from stratfed.game.game import Game
from stratfed.game.outcome import Outcome
from stratfed.scenario.players import Player, players_of

SAME = 1e-3
"""Peaks within this share are equal."""


@dataclass(frozen=True)
class Profile:
    noise_kw: Floats
    outcome: Outcome
    """On held-out days, if any. Regrets are on the days that the lies were fitted to."""
    regret: Floats
    """(homes,): the largest gain that each home's search found."""
    regret_bound: Floats
    """(homes,): no lie gains more. NaN under a user's own cost."""
    proven: Flags
    """(homes,): the two meet, within the tolerance."""

    def as_json(self, ids: list[str]) -> dict[str, Any]:
        return self.outcome.as_json(ids) | {
            "noise_kw": self.noise_kw.tolist(),
            "regret": self.regret.tolist(),
            "regret_bound": [None if np.isnan(b) else b for b in self.regret_bound.tolist()],
            "proven": self.proven.tolist(),
        }


@dataclass(frozen=True)
class Solution:
    truthful: Outcome
    equilibria: list[Profile]
    """Those with distinct outcomes, in the order found."""
    least_regret: Profile | None
    """Set only when the search settled nowhere. It is not an equilibrium."""
    runs: list[Run]
    peak_range_kw: tuple[float, float] | None
    """Realised, over the equilibria that are as cheap as the first."""

    @property
    def shown(self) -> Profile:
        return self.least_regret or self.equilibria[0]

    def as_json(self, game: Game) -> dict[str, Any]:
        return {
            "truthful": self.truthful.as_json(game.ids),
            "equilibria": [profile.as_json(game.ids) for profile in self.equilibria],
            "converged": bool(self.equilibria),
            "least_regret": self.least_regret and self.least_regret.as_json(game.ids),
            "peak_range_kw": self.peak_range_kw,
            "starts": [{"ending": run.ending, "rounds": run.rounds} for run in self.runs],
            "tolerance": game.training.tolerance.tolist(),
            "days_played": len(game.calendar.dates),
        }


def solve(game: Game, progress: Progress = lambda text: None) -> Solution:
    fitted, players = game.training, players_of(game.scenario, game.ids)
    runs: list[Run] = []
    for start, order in _starts(fitted, players):
        runs.append(
            settle(fitted, order, start, lambda text: progress(f"Start {len(runs) + 1}, {text}"))
        )
    equilibria: list[Profile] = []
    margin = game.tolerance / game.weights
    for run in (run for run in runs if run.ending == "equilibrium"):
        profile = _profile(game, players, run)
        if not any(_alike(profile.outcome, known.outcome, margin) for known in equilibria):
            equilibria.append(profile)
    if not equilibria:
        best = min(runs, key=lambda run: (run.regret / fitted.tolerance).max())
        return Solution(game.truthful, [], _profile(game, players, best), runs, None)
    peaks = [
        float(profile.outcome.realised_peak_kw)
        for profile in equilibria
        if abs((profile.outcome.cost - equilibria[0].outcome.cost).mean()) <= margin.mean()
    ]
    return Solution(game.truthful, equilibria, None, runs, (min(peaks), max(peaks)))


def _starts(game: Game, players: list[Player]) -> Iterator[tuple[Floats, list[Player]]]:
    """Truth; everyone's first threshold lie; then random corners, in random order."""
    count = game.scenario.search.starts or (4 if len(game.ids) <= MANY_PLAYERS else 1)
    rng = np.random.default_rng(game.scenario.seed)
    yield np.zeros(game.noise_shape), players
    for number in range(1, count if players else 1):
        start = np.zeros(game.noise_shape)
        for player in players:
            space = game.space(player)
            corner = space.project(rng.choice([-1, 1], game.scenario.data.slots) * space.bound_kw)
            start[player] = space.starts[0] if number == 1 else corner
        yield start, [players[place] for place in rng.permutation(len(players))]


def _profile(game: Game, players: list[Player], run: Run) -> Profile:
    fitted = game.training
    bound = np.maximum(fitted.play(run.noise_kw).cost - fitted.least_cost, 0)
    tolerance = fitted.tolerance.copy()
    for player in players:
        bound[player] = np.maximum(bound[player].mean(), run.regret[player])
        tolerance[player] = fitted.tolerance_of(player)
    proven = bound - run.regret <= tolerance
    return Profile(run.noise_kw, game.play(run.noise_kw), run.regret, bound, proven)


def _alike(one: Outcome, other: Outcome, margin: Floats) -> bool:
    same_peak = np.isclose(one.realised_peak_kw, other.realised_peak_kw, rtol=SAME)
    return bool(same_peak and (np.abs(one.cost - other.cost) <= margin).all())
