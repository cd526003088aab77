"""Best-response dynamics: players reply in turn until nobody gains.

Costs jump where labels change, so homes with conflicting interests can trade tiny gains for ever.
A run that stops getting closer is given up, with the regrets of the profile that it reached.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

import numpy as np

from stratfed.arrays import Floats
from stratfed.game.game import Game
from stratfed.scenario.players import Player

Progress = Callable[[str], None]
Ending = Literal["equilibrium", "cycle", "unsettled"]

MANY_PLAYERS = 64
COARSE = 4.0
"""Tolerances. Among many players, gains above this are taken first. It doubles each round."""
LAST_MOVES = 12
"""How many smaller gains many players in conflict then take, before the run is given up."""
STALLED_ROUNDS = 8
BLOCKS = 24
BLOCK_ROUNDS = 3


@dataclass(frozen=True)
class Run:
    ending: Ending
    rounds: int
    noise_kw: Floats
    regret: Floats
    """(homes,) at `noise_kw`: a coalition's members share its mean; honest homes have none."""


def settle(game: Game, players: list[Player], start: Floats, progress: Progress) -> Run:
    turns = Turns(game, players, start, progress)
    turns.warm_up()
    if len(players) > MANY_PLAYERS and turns.until_content(COARSE) == "equilibrium":
        near = turns.result("unsettled")
        moves = np.inf if game.shared_interest else LAST_MOVES
        if near.ending == "equilibrium" or turns.until_content(1, moves) != "equilibrium":
            return near
        return turns.result("equilibrium")
    ending = turns.until_content(1)
    if ending != "equilibrium":
        turns.until_content(np.inf)  # nobody moves, so every regret is at the same profile
    return turns.result(ending)


class Turns:
    def __init__(self, game: Game, players: list[Player], start: Floats, say: Progress) -> None:
        self.game, self.players, self.progress = game, players, say
        self.noise, self.regret, self.rounds = start.copy(), np.zeros(len(start)), 0

    def warm_up(self) -> None:
        """Starting lies first: polishing is wasted while everyone else is still about to move.

        Among many players, one replies for a block of its like, and the rest copy it; if all
        gain together, they reply as one.
        """
        game, players = self.game, self.players
        if len(players) < 2:
            return
        if len(players) > MANY_PLAYERS and game.shared_interest:
            everyone = np.concatenate(players).tolist()
            self.noise[everyone] = self.noise[everyone[0]]
            game.adopt_reply(everyone, self.noise)
            return
        blocks = self._blocks() if len(players) > MANY_PLAYERS else [[p] for p in players]
        for number in range(1 + BLOCK_ROUNDS * (len(blocks) <= MANY_PLAYERS < len(players))):
            for block in blocks:
                space = game.space(block[0])
                space = space if number else replace(space, steps=np.empty(0))
                if game.adopt_reply(block[0], self.noise, space):
                    self.noise[np.concatenate(block)] = self.noise[block[0][0]]

    def _blocks(self) -> list[list[Player]]:
        alike: dict[tuple[int, bytes], list[Player]] = {}
        for player in self.players:
            key = len(player), self.game.homes[player[0]].terms.weights.tobytes()
            alike.setdefault(key, []).append(player)
        size = -(-len(self.players) // BLOCKS)
        return sorted(
            like[at : at + size] for like in alike.values() for at in range(0, len(like), size)
        )

    def until_content(self, slack: float, moves: float = np.inf) -> Ending:
        """Until every player in a row gains at most `slack` tolerances."""
        game, players = self.game, self.players
        seen: set[bytes] = set()
        content, closest, closest_round = 0, np.inf, 0
        for number in count(1) if players else []:
            self.rounds, largest = self.rounds + 1, 0.0
            for turn, player in enumerate(players, 1):
                self.progress(f"round {self.rounds}, player {turn} of {len(players)}")
                reply = game.best_response(player, self.noise)
                self.regret[player], content = reply.gain, content + 1
                largest = max(largest, gain := reply.gain / game.tolerance_of(player))
                if gain > slack:
                    self.noise[player], content, moves = reply.noise, 0, moves - 1
                if content == len(players):
                    return "equilibrium"
                if moves < 0:
                    return "unsettled"
            if (state := hashlib.sha256(self.noise.round(12).tobytes()).digest()) in seen:
                return "cycle"
            seen.add(state)
            slack *= 2 if slack > 1 and number > 1 else 1
            if largest < closest / 2 or game.shared_interest:
                closest, closest_round = largest, number
            if number >= min(game.scenario.search.max_rounds, closest_round + STALLED_ROUNDS):
                return "unsettled"
        return "equilibrium"

    def result(self, otherwise: Ending) -> Run:
        content = all(self.regret[p[0]] <= self.game.tolerance_of(p) for p in self.players)
        ending = "equilibrium" if content else otherwise
        return Run(ending, self.rounds, self.noise.copy(), self.regret.copy())
