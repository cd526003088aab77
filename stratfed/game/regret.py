"""Regret: how much each home could still gain at a profile, whichever method found it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stratfed.arrays import Floats
from stratfed.game.game import Game
from stratfed.home.lie import Lie
from stratfed.home.search import Reply
from stratfed.home.space import full_space_of
from stratfed.progress import Progress, silent
from stratfed.scenario.players import Player


def regret(game: Game, noise: ArrayLike | Lie) -> Floats:
    """The largest gain that a full search finds for each home, by changing only its own lies.

    Every home searches as hard as a lone home would, whatever its weight and whatever the `search`
    table says. Where days are held out, the search is on the training days.

    Args:
        game: The game.
        noise: A profile: every home's noise mean in kW, shaped `game.noise_shape`; or a `Lie`.

    Returns:
        (homes,), in money per day. A coalition's members share its mean gain, and the homes in
        `clients.honest` have none.
    """
    return checked(game.training, game.profile_of(noise)).regret


class Checked(NamedTuple):
    """A profile, and what every player's full search found there."""

    lies: Lie
    regret: Floats
    """(homes,), as `regret` gives it."""
    share: float
    """The largest regret, as a share of its player's reach."""


def checked(game: Game, lies: Lie, progress: Progress = silent) -> Checked:
    """Run every player's full search at a profile."""
    gains = np.zeros(len(game.ids))
    share = 0.0
    for number, player in enumerate(game.players, 1):
        progress(f"checking player {number} of {len(game.players)}")
        reply = full_reply(game, player, lies)
        gains[player] = reply.gain
        share = max(share, reply.gain / game.reach_of(player))
    return Checked(lies.copy(), gains, share)


def full_reply(game: Game, player: Player, lies: Lie) -> Reply:
    """A player's best response by the full search."""
    space = full_space_of([game.homes[home] for home in player], len(game.homes))
    return game.best_response(player, lies, space)
