"""Regret: how much each home could still gain at a profile, whichever method found it."""

import numpy as np
from numpy.typing import ArrayLike

from stratfed.arrays import Floats
from stratfed.game.game import Game
from stratfed.home.lie import Lie
from stratfed.home.space import space_of


def regret(game: Game, noise: ArrayLike | Lie) -> Floats:
    """The largest gain that a full search finds for each home, by changing only its own lies.

    Every home searches as hard as a lone home would, whatever its weight. Where days are held out,
    the search is on the training days.

    Args:
        game: The game.
        noise: A profile: every home's noise mean in kW, shaped `game.noise_shape`.

    Returns:
        (homes,), in money per day. A coalition's members share its mean gain, and the homes in
        `clients.honest` have none.
    """
    gains = np.zeros(len(game.ids))
    for player in game.players:
        space = space_of([game.homes[home] for home in player], weight=1)
        gains[player] = game.training.best_response(player, noise, space).gain
    return gains
