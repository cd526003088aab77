"""Best-response dynamics: players reply in turn until nobody gains.

Costs jump where labels change, so homes with conflicting interests can trade tiny gains for ever.
A run that stops getting closer is given up, with the regrets of the profile that it reached.
"""

import hashlib
import math
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stratfed.arrays import Floats
from stratfed.centre.turns import Turns
from stratfed.game.game import Game
from stratfed.home.lie import Lie
from stratfed.home.space import Space
from stratfed.scenario.players import Player

Progress = Callable[[str], None]
"""Is told, in a few words, what the work has got to."""
Ending = Literal["equilibrium", "cycle", "unsettled"]

MANY_PLAYERS = 64
"""Above this, a round of replies is slow enough to be worth the shortcuts below."""
LARGE_GAIN = 4.0
"""In tolerances. Many players first take only gains above this, which then doubles each round."""
LAST_MOVES = 12
"""How many smaller gains many players in conflict then take, before the run is given up."""
STALLED_ROUNDS = 8
"""A run is given up when its largest gain has not halved in this many rounds."""
GROUPS = 24
"""Many players warm up in about this many groups."""
GROUP_ROUNDS = 3
"""Full replies by each group, after its starting lie."""


def silent(text: str) -> None:
    """A `Progress` that shows nothing."""


@dataclass(frozen=True)
class Run:
    """Where the dynamics ended, from one start."""

    ending: Ending
    rounds: int
    lies: Lie
    """The profile."""
    regret: Floats
    """(homes,), per day: a coalition's members share its mean; honest homes have none."""


class BestResponseDynamics:
    """One run from the profile `start`. `lies` is the profile as it stands."""

    def __init__(
        self, game: Game, players: list[Player], start: Lie, progress: Progress = silent
    ) -> None:
        self.game = game
        self.players = players
        self.progress = progress
        self.lies = game.profile_of(start).copy()
        self.regret = np.zeros(len(game.ids))
        self.rounds = 0

    def run(self) -> Run:
        """Warm up, then take turns until the profile settles or the run is given up."""
        self.warm_up()
        is_many = len(self.players) > MANY_PLAYERS
        if is_many and self.take_turns(least_gain=LARGE_GAIN) == "equilibrium":
            return self._polish()
        ending = self.take_turns()
        if ending != "equilibrium":
            self.take_turns(least_gain=math.inf)  # nobody moves, so all regrets are at one profile
        return self._result(ending)

    def warm_up(self) -> None:
        """Take rough replies first: polishing is wasted while everyone else is about to move.

        Among many players, one replies for a group of its like, and the rest copy it. If all gain
        together, they reply as one.
        """
        players = self.players
        if len(players) < 2:
            return
        if len(players) <= MANY_PLAYERS:
            self._reply_by_group([[player] for player in players], starts_only=True)
        elif self.game.shared_interest:
            everyone = [home for player in players for home in player]
            self.lies[everyone] = self.lies[everyone[0]]
            adopt_reply(self.game, everyone, self.lies)
        else:
            groups = self._groups_of_like_players()
            self._reply_by_group(groups, starts_only=True)
            if len(groups) <= MANY_PLAYERS:
                for _ in range(GROUP_ROUNDS):
                    self._reply_by_group(groups, starts_only=False)

    def take_turns(self, least_gain: float = 1, most_moves: float = math.inf) -> Ending:
        """Let players move for gains above `least_gain` tolerances, at most `most_moves` times.

        A `least_gain` above 1 is for a rough first stage, and doubles each round after the first.
        "equilibrium" means only that nobody moved; `run` checks the regrets before it says so.
        """
        turns = Turns(len(self.players))
        history = _History(self.game)
        moves = 0
        while not turns.all_are_content:
            if turns.player == 0:
                self.rounds += 1
            self.progress(f"round {self.rounds}, player {turns.player + 1} of {turns.players}")
            player = self.players[turns.player]
            reply = self.game.best_response(player, self.lies)
            self.regret[player] = reply.gain
            gain = reply.gain / self.game.tolerance_of(player)
            history.add_gain(gain)
            moved = gain > least_gain
            if moved:
                self.lies[player] = reply.lie
                moves += 1
            if moves > most_moves:
                return "unsettled"
            turns.end_turn(moved)

            is_round_over = turns.player == 0
            if is_round_over and not turns.all_are_content:
                ending = history.end_round(self.lies)
                if ending:
                    return ending
                if least_gain > 1 and history.rounds > 1:
                    least_gain *= 2
        return "equilibrium"

    def _polish(self) -> Run:
        """From a profile without large gains, try for an equilibrium; else keep that profile."""
        rough = self._result("unsettled")
        if rough.ending == "equilibrium":
            return rough
        most_moves = math.inf if self.game.shared_interest else LAST_MOVES
        if self.take_turns(most_moves=most_moves) == "equilibrium":
            return self._result("equilibrium")
        return rough

    def _reply_by_group(self, groups: list[list[Player]], starts_only: bool) -> None:
        for group in groups:
            leader = group[0]
            space = self.game.space(leader)
            if adopt_reply(self.game, leader, self.lies, space.coarse(0) if starts_only else space):
                self.lies[np.concatenate(group)] = self.lies[leader[0]]

    def _groups_of_like_players(self) -> list[list[Player]]:
        """Players are alike if they have as many homes, and the same prices."""
        alike: dict[tuple[int, bytes], list[Player]] = {}
        for player in self.players:
            prices = self.game.homes[player[0]].terms.weights.tobytes()
            alike.setdefault((len(player), prices), []).append(player)
        size = math.ceil(len(self.players) / GROUPS)
        groups = []
        for players in alike.values():
            groups += [players[start : start + size] for start in range(0, len(players), size)]
        return sorted(groups)

    def _result(self, otherwise: Ending) -> Run:
        """The profile as it stands: an equilibrium if its regrets say so, else `otherwise`."""
        is_equilibrium = all(
            self.regret[player[0]] <= self.game.tolerance_of(player) for player in self.players
        )
        ending = "equilibrium" if is_equilibrium else otherwise
        return Run(ending, self.rounds, self.lies.copy(), self.regret.copy())


class _History:
    """Watches the rounds for a cycle, and for a run that has stopped getting closer."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.rounds = 0
        self.profiles_seen: set[bytes] = set()
        self.largest_gain = 0.0
        self.record_gain = math.inf
        self.record_round = 0

    def add_gain(self, gain: float) -> None:
        self.largest_gain = max(self.largest_gain, gain)

    def end_round(self, lies: Lie) -> Ending | None:
        """Why to stop after this round, if there is a reason."""
        self.rounds += 1
        profile = hashlib.sha256(pickle.dumps(lies.mapped(_rounded))).digest()
        if profile in self.profiles_seen:
            return "cycle"
        self.profiles_seen.add(profile)
        # With a shared interest every move helps everyone, so the run always gets closer.
        if self.largest_gain < self.record_gain / 2 or self.game.shared_interest:
            self.record_gain = self.largest_gain
            self.record_round = self.rounds
        self.largest_gain = 0.0
        last_round = min(self.game.scenario.search.max_rounds, self.record_round + STALLED_ROUNDS)
        return "unsettled" if self.rounds >= last_round else None


def _rounded(values: Floats) -> bytes:
    """Without the last digits, in which a profile that comes round again may differ."""
    return values.astype(float).round(12).tobytes()


def adopt_reply(game: Game, player: Player, lies: Lie, space: Space | None = None) -> bool:
    """Write the player's best response into the profile `lies` if its gain counts; say if so."""
    reply = game.best_response(player, lies, space)
    counts = bool(reply.gain > game.tolerance_of(player))
    if counts:
        lies[player] = reply.lie
    return counts
