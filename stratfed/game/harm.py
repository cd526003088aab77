"""The most harmful lie among those that cost the liars nothing.

A remedy that takes the gain out of lying leaves homes indifferent, and not honest. So a careless or
spiteful group can still say anything that leaves its bills as they are.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stratfed.arrays import Floats
from stratfed.charging.schedulers.interface import ROUNDING_KW
from stratfed.game.batches import in_threads
from stratfed.game.families import coarse_candidates, with_candidate
from stratfed.game.game import Game
from stratfed.game.outcome import Outcome
from stratfed.game.training import adopted
from stratfed.home.lie import Lie
from stratfed.home.lie_kinds import REPORT
from stratfed.home.search import best_reply
from stratfed.home.space import STEPS
from stratfed.home.users_lie import tried_kinds
from stratfed.scenario import InputError
from stratfed.scenario.players import count_of

NOTICEABLE = 0.001
"""Of a liar's honest bill. Smaller gains and losses are luck: charging that happens to move."""
VALLEY_HOURS = 0.5, 1.0, 2.0
"""A search starts from reports that are low for so long, and high in all other slots."""
MOST_VALLEYS = 48
"""Of each length."""
STEP_SIZES = 2
LEAST_RISE = 0.004
"""Of the highest load. A pass that adds much less is the last of its step size."""


@dataclass(frozen=True)
class Harm:
    """The worst that some homes were found able to do, at no cost to themselves."""

    lies: Lie
    """Every home's. The others are honest."""
    homes: list[str]
    """The ids of the liars."""
    highest_kw: float
    """The feeder's highest load on any played day."""
    outcome: Outcome
    plays: int
    """How many profiles the search played."""


def most_harmful(game: Game, share: float = 1.0) -> Harm:
    """Search for the lie that raises the feeder's highest load most, and costs its tellers nothing.

    The liars share one noise, which is searched in every slot within `noise.bound_kw`. Then they
    add each other kind of lie that does more harm. Their mean cost may not rise by a thousandth.

    Args:
        game: The game, with any remedy in place.
        share: Of the homes with a car. The first ones lie.
    """
    if not 0 < share <= 1 or not game.owners:
        raise InputError("most_harmful needs a share above 0 and up to 1, and a home with a car.")
    liars = np.array(game.owners[: max(1, count_of(share, len(game.owners)))])
    search = _Search(game, liars)
    best = game.profile_of(Lie())
    best_score = search.scores([best])[0]
    if -best_score < _ceiling_kw(game) - ROUNDING_KW:
        best, best_score = search.worst_noise(honest_kw=-best_score)

    for kind in tried_kinds(game.scenario):
        if kind is REPORT:
            continue
        candidates = coarse_candidates(game, liars, kind.name)
        profiles = [with_candidate(game, best, liars, candidate) for candidate in candidates]
        scores = search.scores(profiles)
        if scores.min() < best_score:
            best, best_score = profiles[scores.argmin()], scores.min()
    homes = [game.ids[place] for place in liars]
    return Harm(best, homes, float(-best_score), game.play(best), search.plays)


def noticeable(game: Game, liars: Any) -> float:
    """The least change in some homes' mean cost that counts, in money per day."""
    return NOTICEABLE * float(np.abs(game.truthful.cost[liars]).mean()) + 1e-9


def _ceiling_kw(game: Game) -> float:
    """The highest load that any schedule can cause: finite only while a live meter is read."""
    street = game.evaluator.street
    metered_kw = game.evaluator.centre.metered_kw
    limit_kw = game.scenario.centre.limit_kw
    if metered_kw is None or limit_kw is None:
        return np.inf
    room_kw = np.nan_to_num(limit_kw - metered_kw, nan=np.inf)
    return street.highest(street.load_kw + room_kw.clip(min=0)).kw


class _Search:
    def __init__(self, game: Game, liars: Any) -> None:
        self.game = game
        self.liars = liars
        self.most_cost = game.truthful.cost[liars].mean() + noticeable(game, liars)
        self.plays = 0

    def worst_noise(self, honest_kw: float) -> tuple[Lie, float]:
        """The profile in which the liars share the most harmful noise, and its score."""
        game = self.game
        truth = game.profile_of(Lie())

        def with_noise(trials: Floats) -> list[Lie]:
            each = adopted(truth.noise_kw, self.liars, trials)
            return [truth.replaced(noise_kw=own) for own in each]

        space = game.space(self.liars.tolist())
        starts = space.starts
        if game.noise_shape[-1] == game.scenario.data.slots:
            valleys = space.project(space.bound_kw * _valleys(game.scenario.data.slots))
            valleys = np.array([np.broadcast_to(own, starts.shape[1:]) for own in valleys])
            starts = np.vstack([starts, valleys])
        space = replace(space, starts=starts, steps=STEPS[:STEP_SIZES] * space.bound_kw)
        found = best_reply(
            lambda trials: self.scores(with_noise(trials)),
            truth.noise_kw[0],
            replace(space, combines_small_gains=True),
            LEAST_RISE * abs(honest_kw),
        )
        (worst,) = with_noise(found.noise[None])
        return worst, found.cost

    def scores(self, profiles: list[Lie]) -> Floats:
        """Less is worse for the grid: minus the highest load, or infinity if the lie costs."""
        self.plays += len(profiles)
        return np.array(in_threads(self._score, profiles, self.game.threads_for_lies))

    def _score(self, profile: Lie) -> float:
        street = self.game.evaluator.street
        charged = self.game.evaluator.charge(profile)
        if charged.outcome.cost[self.liars].mean() > self.most_cost:
            return np.inf
        return -street.highest(street.load_kw + charged.charging_kw).kw


def _valleys(slots: int) -> Floats:
    """(valleys, slots): -1 in a stretch of slots, and +1 in the rest."""
    lengths = sorted({max(1, round(hours * slots / 24)) for hours in VALLEY_HOURS})
    firsts = np.unique(np.arange(MOST_VALLEYS) * slots // MOST_VALLEYS)
    since_first = (np.arange(slots) - firsts[:, None]) % slots
    return np.vstack([np.where(since_first < length, -1.0, 1.0) for length in lengths])
