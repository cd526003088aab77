"""Best-response dynamics: homes reply in order until nobody gains."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from stratfed.arrays import Floats
from stratfed.game.game import Game
from stratfed.game.outcome import Outcome

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Profile:
    noise_kw: Floats
    outcome: Outcome
    regret: Floats
    """(homes,): the largest gain that each home's search found."""

    def as_json(self, ids: list[str]) -> dict[str, Any]:
        extra = {"noise_kw": self.noise_kw.tolist(), "regret": self.regret.tolist()}
        return self.outcome.as_json(ids) | extra


@dataclass(frozen=True)
class Solution:
    truthful: Outcome
    equilibria: list[Profile]
    least_regret: Profile | None
    """Set only when the search settled nowhere. It is not an equilibrium."""

    @property
    def shown(self) -> Profile:
        return self.least_regret or self.equilibria[0]

    def as_json(self, game: Game) -> dict[str, Any]:
        return {
            "truthful": self.truthful.as_json(game.ids),
            "equilibria": [profile.as_json(game.ids) for profile in self.equilibria],
            "converged": bool(self.equilibria),
            "least_regret": self.least_regret and self.least_regret.as_json(game.ids),
            "tolerance": game.tolerance.tolist(),
            "days_played": len(game.calendar.dates),
        }


def solve(game: Game, progress: Progress = lambda text: None) -> Solution:
    noise = np.zeros(game.noise_shape)
    visited = []
    for number in range(1, game.scenario.search.max_rounds + 1):
        gains = np.zeros(len(noise))
        for home in range(len(noise)):
            progress(f"Best responses: round {number}, home {home + 1} of {len(noise)}")
            reply = game.best_response(home, noise)
            gains[home] = reply.gain
            if reply.gain > game.tolerance[home]:
                noise[home] = reply.noise
        if (gains <= game.tolerance).all():
            return Solution(game.truthful, [Profile(noise, game.play(noise), gains)], None)
        visited.append(noise.copy())
    profiles = [_judged(game, noise) for noise in visited[-3:]]
    best = min(profiles, key=lambda profile: (profile.regret / game.tolerance).max())
    if (best.regret <= game.tolerance).all():
        return Solution(game.truthful, [best], None)
    return Solution(game.truthful, [], best)


def _judged(game: Game, noise: Floats) -> Profile:
    regret = np.array([game.best_response(home, noise).gain for home in range(len(noise))])
    return Profile(noise, game.play(noise), regret)
