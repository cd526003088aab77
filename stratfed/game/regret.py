"""Regret: how much each home could still gain at a profile, whichever method found it."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stratfed.arrays import Floats
from stratfed.game.batches import each_in_threads
from stratfed.game.game import Game
from stratfed.game.roughness import roughness_at
from stratfed.home.lie import Lie
from stratfed.home.search import Reply
from stratfed.progress import Progress, silent
from stratfed.scenario.players import Player


def regret(game: Game, noise: ArrayLike | Lie) -> Floats:
    """The largest gain that a full search finds for each home, by changing only its own lies.

    Every home searches as hard as a lone home would, whatever its weight and whatever the `search`
    table says. Where days are held out, the search is on the training days.

    With `[cars]`, costs are rough, and a longer search would find more by luck. So the measured
    roughness is added to each gain, as far as the home's cheapest schedule leaves room.

    Args:
        game: The game.
        noise: A profile: every home's noise mean in kW, shaped `game.noise_shape`; or a `Lie`.

    Returns:
        (homes,), in money per day. A coalition's members share its mean gain, and the homes in
        `clients.honest` have none.
    """
    return FullSearch(game.training).checked(game.profile_of(noise)).regret


class Regrets(NamedTuple):
    """A profile, and what every player's full search found there."""

    lies: Lie
    regret: Floats
    """(homes,), as `regret` gives it."""
    shares: Floats
    """(homes,): the gain found beyond roughness, as a share of its player's reach."""
    roughness: float

    @property
    def share(self) -> float:
        """The largest."""
        return float(self.shares.max())


class FullSearch:
    """For one game. It remembers each player's last reply, since a check often repeats a turn."""

    def __init__(self, game: Game, progress: Progress = silent) -> None:
        self.game = game
        self.progress = progress
        self._replies: dict[int, Reply] = {}
        self._replied_to: Lie | None = None

    def reply(self, player: Player, lies: Lie, roughness: float) -> Reply:
        """A player's best response."""
        self._turn_to(lies)
        first = player[0]
        if first not in self._replies:
            space = replace(self.game.full_space(player, lies), roughness=roughness)
            reply = self.game.best_response(player, lies, space)
            self._replies[first] = replace(reply, profile=Lie())  # too large to keep for everyone
        return self._replies[first]

    def checked(self, lies: Lie) -> Regrets:
        """A profile, after every player's search."""
        game = self.game
        roughness = roughness_at(game, lies)
        self._turn_to(lies)  # here, so that no two threads do it at once
        reply_of = partial(self.reply, lies=lies, roughness=roughness)
        replies = each_in_threads(reply_of, game.players, game.searches_at_once(lies))
        regrets = np.zeros(len(game.ids))
        shares = np.zeros(len(game.ids))
        for number, player in enumerate(game.players, 1):
            self.progress(f"checking player {number} of {len(game.players)}")
            reply = next(replies)
            room_left = np.maximum(reply.cost - game.cost_bound[player].mean(), 0)
            regrets[player] = reply.gain + np.fmin(roughness, room_left)
            shares[player] = max(reply.gain - roughness, 0) / game.reach_of(player)
        return Regrets(lies.copy(), regrets, shares, roughness)

    def _turn_to(self, lies: Lie) -> None:
        """Forget the replies to any other profile."""
        if self._replied_to is None or not self._replied_to.equals(lies):
            self._replied_to = lies.copy()
            self._replies = {}
