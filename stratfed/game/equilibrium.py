"""Equilibria from several starts, each with its regrets and their proven bounds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stratfed.arrays import Flags, Floats
from stratfed.game.dynamics import MANY_PLAYERS, BestResponseDynamics, Progress, Run, silent
from stratfed.game.game import Game
from stratfed.game.outcome import Outcome
from stratfed.home.lie import Lie
from stratfed.scenario.players import Player

SAME_PEAK = 1e-3
"""Peaks within this share of each other are equal."""
USUAL_STARTS = 4


@dataclass(frozen=True)
class Profile:
    """A profile that a search ended on, with what is known of its regrets."""

    lies: Lie
    """Every home's lies."""
    outcome: Outcome
    """On held-out days, if any. Regrets are on the days that the lies were fitted to."""
    regret: Floats
    """(homes,): the largest gain a day that each home's search found."""
    regret_bound: Floats
    """(homes,): no lie gains more. NaN under a user's own cost."""
    proven: Flags
    """(homes,): the regret found is within the tolerance of that bound, so no more was missed."""

    @property
    def noise_kw(self) -> Floats:
        """Every home's noise mean."""
        return self.lies.noise_kw

    def as_json(self, ids: list[str]) -> dict[str, Any]:
        """As result.json holds it."""
        lies = self.lies.as_json()
        if self.lies.is_in_reports_alone:
            lies = {"noise_kw": lies["noise_kw"]}
        return self.outcome.as_json(ids) | {
            **lies,
            "regret": self.regret.tolist(),
            "regret_bound": [None if np.isnan(b) else b for b in self.regret_bound.tolist()],
            "proven": self.proven.tolist(),
        }


@dataclass(frozen=True, repr=False)
class Solution:
    """What a search for equilibria found."""

    truthful: Outcome
    """The outcome without lies."""
    equilibria: list[Profile]
    """Those with distinct outcomes, in the order found."""
    least_regret: Profile | None
    """Set only when the search settled nowhere. It is not an equilibrium."""
    runs: list[Run]
    """How each start ended."""
    peak_range_kw: tuple[float, float] | None
    """The lowest and highest realised peak of the equilibria that are as cheap as the first."""

    @property
    def shown(self) -> Profile:
        """The profile that reports show: the first equilibrium, or else `least_regret`."""
        return self.least_regret or self.equilibria[0]


def find_equilibria(game: Game, progress: Progress = silent) -> Solution:
    """Run best-response dynamics from each start, on the training days."""
    players = game.players
    runs = []
    for number, start in enumerate(_starts(game.training, players), 1):
        dynamics = BestResponseDynamics(
            game.training,
            start.order,
            Lie(start.noise_kw),
            _prefixed(f"Start {number}, ", progress),
        )
        runs.append(dynamics.run())

    settled = [_profile(game, players, run) for run in runs if run.ending == "equilibrium"]
    if not settled:
        closest = min(runs, key=lambda run: (run.regret / game.training.tolerance).max())
        return Solution(game.truthful, [], _profile(game, players, closest), runs, None)

    same_cost = game.tolerance / game.weights  # the tolerance of a home that had all the weight
    equilibria: list[Profile] = []
    for profile in settled:
        if not any(_alike(profile.outcome, known.outcome, same_cost) for known in equilibria):
            equilibria.append(profile)
    first_cost = equilibria[0].outcome.cost
    peaks_kw = [
        float(profile.outcome.realised_peak_kw)
        for profile in equilibria
        if abs((profile.outcome.cost - first_cost).mean()) <= same_cost.mean()
    ]
    return Solution(game.truthful, equilibria, None, runs, (min(peaks_kw), max(peaks_kw)))


class _Start(NamedTuple):
    noise_kw: Floats
    order: list[Player]
    """In which the players take their turns."""


def _starts(game: Game, players: list[Player]) -> Iterator[_Start]:
    """Truth; everyone's first threshold lie; then random corners. After truth, in random order."""
    yield _Start(np.zeros(game.noise_shape), players)
    if not players or "report" not in game.scenario.clients.lies:
        return
    is_quick = len(game.ids) <= MANY_PLAYERS and not game.scenario.cars
    usual = USUAL_STARTS if is_quick else 1
    generator = np.random.default_rng(game.scenario.seed)
    for number in range(1, game.scenario.search.starts or usual):
        noise_kw = np.zeros(game.noise_shape)
        for player in players:
            space = game.space(player)
            signs = generator.choice([-1, 1], game.scenario.data.slots)
            corner = space.project(signs * space.bound_kw)
            noise_kw[player] = space.starts[0] if number == 1 else corner
        yield _Start(noise_kw, [players[place] for place in generator.permutation(len(players))])


def _profile(game: Game, players: list[Player], run: Run) -> Profile:
    training = game.training
    bound = np.maximum(training.play(run.lies).cost - training.least_cost, 0)
    tolerance = training.tolerance.copy()
    for player in players:
        bound[player] = np.maximum(bound[player].mean(), run.regret[player])
        tolerance[player] = training.tolerance_of(player)
    proven = bound - run.regret <= tolerance
    return Profile(run.lies, game.play(run.lies), run.regret, bound, proven)


def _alike(one: Outcome, other: Outcome, same_cost: Floats) -> bool:
    is_same_peak = np.isclose(one.realised_peak_kw, other.realised_peak_kw, rtol=SAME_PEAK)
    return bool(is_same_peak and (np.abs(one.cost - other.cost) <= same_cost).all())


def _prefixed(prefix: str, progress: Progress) -> Progress:
    return lambda text: progress(prefix + text)
