"""Best-response dynamics: players reply in turn until nobody gains enough to move.

Costs jump where labels change, so homes with conflicting interests can trade tiny gains for ever.
Turns that stop getting closer ask for larger gains, and at last are given up.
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
from stratfed.home.space import FINEST_SHARE
from stratfed.progress import Progress, silent
from stratfed.scenario.players import Player

Ending = Literal["equilibrium", "cycle", "unsettled"]
Search = Callable[[Player, Lie, float], Reply]
"""From a player, a profile and its roughness to the player's best response."""

STALLED_ROUNDS = 8
"""Turns are given up when their largest gain has not halved in this many rounds."""
STALLED_ROUNDS_IN_REFINING = 2
UPSET = 2
"""A gain of this many times the allowed regret shows that refining has upset the profile."""


def allowed_share(game: Game) -> float:
    """The regret that an equilibrium may have, as a share of reach."""
    search = game.scenario.search
    return max(search.regret_share, search.tolerance, FINEST_SHARE)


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
        self, least_share: float, search: Search | None = None, is_refining: bool = False
    ) -> Ending:
        """Let players move for gains above `least_share` of their reach, beyond roughness.

        "equilibrium" means only that nobody moved by this `search`, which is the game's quick one
        if omitted. One small move can set off many large ones. Turns that are only refining then
        end. Others ask for more after each round that comes no closer, up to the allowed regret.
        """
        search = search or self.quick_reply
        allowed = allowed_share(self.game)
        turns = Turns(len(self.players))
        history = _History(self.game, STALLED_ROUNDS_IN_REFINING if is_refining else STALLED_ROUNDS)
        shares = [0.0] * len(self.players)
        ending: Ending | None = None
        while not (turns.all_are_content or ending):
            if turns.player == 0:
                self.rounds += 1
                roughness = roughness_at(self.game, self.lies)
            self.progress(f"round {self.rounds}, player {turns.player + 1} of {turns.players}")
            player = self.players[turns.player]
            reply = search(player, self.lies, roughness)
            share = max(reply.gain - roughness, 0) / self.game.reach_of(player)
            shares[turns.player] = share
            if share > least_share:
                self.lies[player] = reply.lie
            turns.end_turn(share > least_share)

            is_round_over = turns.player == 0
            if is_refining and share > UPSET * allowed and not self.game.shared_interest:
                ending = "unsettled"
            elif is_round_over and not turns.all_are_content:
                ending = history.end_round(self.lies, max(shares))
                if history.is_stalled and not is_refining:
                    least_share = (least_share + allowed) / 2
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

    @property
    def is_stalled(self) -> bool:
        """Whether the last round came no closer."""
        return self.record_round < self.rounds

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
