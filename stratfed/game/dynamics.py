"""Best-response dynamics: players reply in turn until nobody gains enough to move.

Costs jump where labels change, so homes with conflicting interests can trade tiny gains for ever.
Turns that stop getting closer are given up.
"""

import hashlib
import math
import pickle
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from stratfed.arrays import Floats
from stratfed.centre.turns import Turns
from stratfed.game.game import Game
from stratfed.game.roughness import roughness_at
from stratfed.home.lie import Lie
from stratfed.home.search import Reply
from stratfed.progress import Progress, silent
from stratfed.scenario.players import Player

Ending = Literal["equilibrium", "cycle", "unsettled"]
Search = Callable[[Player, Lie, float], Reply]
"""From a player, a profile and its roughness to the player's best response."""

STALLED_ROUNDS = 8
"""Turns are given up when their largest gain has not halved in this many rounds."""


class BestResponseDynamics:
    """Turns from the profile `start`.

    Attributes:
        lies: The profile as it stands.
        rounds: How many have been begun.
        largest_share: The largest gain in the players' last replies, as a share of reach.
    """

    def __init__(
        self, game: Game, players: list[Player], start: Lie, progress: Progress = silent
    ) -> None:
        self.game = game
        self.players = players
        self.progress = progress
        self.lies = game.profile_of(start).copy()
        self.rounds = 0
        self.largest_share = math.inf

    def take_turns(
        self,
        least_share: float,
        search: Search | None = None,
        patience: int = STALLED_ROUNDS,
        most_share: float = 0.0,
    ) -> Ending:
        """Let players move for gains above `least_share` of their reach, beyond roughness.

        "equilibrium" means only that nobody moved by this `search`, which is the game's quick one
        if omitted. `patience` is the rounds that may pass without coming closer. One small move
        can set off many, so each such round raises `least_share` halfway to any `most_share`.
        """
        search = search or self.quick_reply
        turns = Turns(len(self.players))
        history = _History(self.game, patience)
        shares = [0.0] * len(self.players)
        ending: Ending | None = None
        while not (turns.all_are_content or ending):
            if turns.player == 0:
                self.rounds += 1
                roughness = roughness_at(self.game, self.lies)
            self.progress(f"round {self.rounds}, player {turns.player + 1} of {turns.players}")
            player = self.players[turns.player]
            reply = search(player, self.lies, roughness)
            shares[turns.player] = max(reply.gain - roughness, 0) / self.game.reach_of(player)
            moved = shares[turns.player] > least_share
            if moved:
                self.lies[player] = reply.lie
            turns.end_turn(moved)

            is_round_over = turns.player == 0
            if is_round_over and not turns.all_are_content:
                ending = history.end_round(self.lies, max(shares))
                if history.record_round < history.rounds:
                    least_share = max(least_share, (least_share + most_share) / 2)
        self.largest_share = max(shares, default=0.0)
        return ending or "equilibrium"

    def quick_reply(self, player: Player, lies: Lie, roughness: float) -> Reply:
        """The game's usual `Search`."""
        space = replace(self.game.space(player), roughness=roughness)
        return self.game.best_response(player, lies, space)


class _History:
    """Watches the rounds for a cycle, and for turns that have stopped getting closer."""

    def __init__(self, game: Game, patience: int) -> None:
        self.game = game
        self.patience = patience
        self.rounds = 0
        self.profiles_seen: set[bytes] = set()
        self.record_share = math.inf
        self.record_round = 0

    def end_round(self, lies: Lie, largest_share: float) -> Ending | None:
        """Why to stop after this round, if there is a reason."""
        self.rounds += 1
        profile = hashlib.sha256(pickle.dumps(lies.mapped(_rounded))).digest()
        if profile in self.profiles_seen:
            return "cycle"
        self.profiles_seen.add(profile)
        # With a shared interest every move helps everyone, so the turns always get closer.
        if largest_share < self.record_share / 2 or self.game.shared_interest:
            self.record_share = largest_share
            self.record_round = self.rounds
        last_round = min(self.game.scenario.search.max_rounds, self.record_round + self.patience)
        return "unsettled" if self.rounds >= last_round else None


def _rounded(values: Floats) -> bytes:
    """Without the last digits, in which a profile that comes round again may differ."""
    return values.astype(float).round(12).tobytes()
