"""Equilibria from several starts, each with its regrets and their proven bounds."""

from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from stratfed.arrays import Flags, Floats
from stratfed.game.dynamics import BestResponseDynamics
from stratfed.game.game import Game
from stratfed.game.outcome import Outcome
from stratfed.game.settling import FEW_PLAYERS, Run, run_to_the_end
from stratfed.game.warm_up import MANY_PLAYERS, warm_up
from stratfed.game.worst import HIGHEST, LOWEST, steered
from stratfed.home.lie import Lie
from stratfed.progress import Progress, silent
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
    """(homes,), per day, as `stratfed.regret` gives it."""
    regret_share: float
    """The largest gain found beyond `roughness`, as a share of its home's reach."""
    regret_bound: Floats
    """(homes,): no lie gains more. NaN under a user's own cost, payment or scheduler."""
    proven: Flags
    """(homes,): the regret found is within the tolerance of that bound, so no more was missed."""
    roughness: float = 0.0
    """Per day: with `[cars]`, a gain below this can be luck. It is part of each `regret`."""

    @property
    def noise_kw(self) -> Floats:
        """Every home's noise mean."""
        return self.lies.noise_kw

    def as_json(self, ids: list[str]) -> dict[str, Any]:
        """As result.json holds it."""
        lies = self.lies.as_json()
        if self.lies.is_in_reports_alone:
            lies = {name: lies[name] for name in ("noise_kw", "std_kw")}
        return self.outcome.as_json(ids) | {
            **lies,
            "regret": self.regret.tolist(),
            "regret_share": self.regret_share,
            "roughness": self.roughness,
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

    @property
    def worst(self) -> Profile | None:
        """The equilibrium found with the highest realised peak."""
        return max(self.equilibria, key=attrgetter("outcome.realised_peak_kw"), default=None)


def find_equilibria(game: Game, progress: Progress = silent, first_only: bool = False) -> Solution:
    """Run best-response dynamics from each start, on the training days, and check where they end.

    Unless only the first equilibrium is wanted, two more starts are steered from it, toward the
    highest peak and the lowest.
    """
    players = game.players
    training = game.training
    runs: list[Run] = []

    def dynamics_from(start: Lie, order: list[Player]) -> BestResponseDynamics:
        told = _prefixed(f"Start {len(runs) + 1}, ", progress)
        return BestResponseDynamics(training, order, start, told)

    # Among more than a few players, random starts end much alike, and each costs a check.
    is_one_enough = first_only or (len(players) > FEW_PLAYERS and not game.scenario.search.starts)
    for start in _starts(training, players):
        dynamics = dynamics_from(Lie(start.noise_kw), start.order)
        warm_up(training, start.order, dynamics.lies)
        runs.append(run_to_the_end(dynamics))
        if is_one_enough and runs[-1].ending == "equilibrium":
            break

    first = next((run for run in runs if run.ending == "equilibrium"), None)
    if first and not first_only and _start_count(game) > 1:
        for direction in HIGHEST, LOWEST:
            progress("Looking for equilibria with other peaks")
            dynamics = dynamics_from(steered(training, first.lies, direction), players)
            runs.append(run_to_the_end(dynamics, steered_from=first))

    settled = [_profile(game, players, run) for run in runs if run.ending == "equilibrium"]
    if not settled:
        closest = min(runs, key=attrgetter("regret_share"))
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


def _start_count(game: Game) -> int:
    if not game.players or "report" not in game.scenario.clients.lies:
        return 1
    is_quick = len(game.ids) <= MANY_PLAYERS and not game.has_rough_costs
    return game.scenario.search.starts or (USUAL_STARTS if is_quick else 1)


def _starts(game: Game, players: list[Player]) -> Iterator[_Start]:
    """Truth; everyone's first threshold lie; then random corners. After truth, in random order."""
    yield _Start(np.zeros(game.noise_shape), players)
    generator = np.random.default_rng(game.scenario.seed)
    for number in range(1, _start_count(game)):
        noise_kw = np.zeros(game.noise_shape)
        for player in players:
            space = game.space(player)
            signs = generator.choice([-1, 1], game.noise_shape[-1])
            corner = space.project(signs * space.bound_kw)
            noise_kw[player] = space.starts[0] if number == 1 else corner
        yield _Start(noise_kw, [players[place] for place in generator.permutation(len(players))])


def _profile(game: Game, players: list[Player], run: Run) -> Profile:
    training = game.training
    bound = np.maximum(training.play(run.lies).cost - training.cost_bound, 0)
    tolerance = training.tolerance.copy()
    for player in players:
        bound[player] = np.maximum(bound[player].mean(), run.regret[player])
        tolerance[player] = training.tolerance_of(player)
    proven = bound - run.regret <= tolerance
    outcome = game.play(run.lies)
    return Profile(run.lies, outcome, run.regret, run.regret_share, bound, proven, run.roughness)


def _alike(one: Outcome, other: Outcome, same_cost: Floats) -> bool:
    is_same_peak = np.isclose(one.realised_peak_kw, other.realised_peak_kw, rtol=SAME_PEAK)
    return bool(is_same_peak and (np.abs(one.cost - other.cost) <= same_cost).all())


def _prefixed(prefix: str, progress: Progress) -> Progress:
    return lambda text: progress(prefix + text)
