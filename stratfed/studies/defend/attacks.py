"""How homes adapt to a remedy: lies are fitted on training days, and played on held-out ones."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from stratfed.arrays import Floats
from stratfed.game.dynamics import BestResponseDynamics, adopt_reply
from stratfed.game.game import Game
from stratfed.game.outcome import Outcome
from stratfed.home.lie import Lie
from stratfed.meters.source import MeterSource
from stratfed.scenario import Scenario
from stratfed.scenario.players import Player, count_of, players_of
from stratfed.scenario.stages import shipped


@dataclass(frozen=True)
class Played:
    """A profile on the held-out days."""

    outcome: Outcome
    daily_cost: Floats
    """(homes, days); NaN where a home is absent."""
    total_kw: Floats
    """(draws, days, slots): the feeder's true load, charging included."""

    @property
    def daily_peak_kw(self) -> Floats:
        """(days,): the mean over draws."""
        return self.total_kw.max(axis=2).mean(axis=0)


@dataclass(frozen=True)
class Attack:
    """One way that homes were found to lie."""

    played: Played
    liars: Player
    together: bool
    """Whether they chose one lie as a coalition."""
    per_representative: bool
    settled: bool = True


class Trial(NamedTuple):
    """What happens under one remedy."""

    truthful: Played
    attacks: list[Attack]


class Inputs(NamedTuple):
    """What every task needs."""

    source: MeterSource
    stage_files: dict[str, bytes]


class Task(NamedTuple):
    """The attacks on one remedy, by coalitions or by lone homes."""

    scenario: Scenario
    together: bool


def adapt(inputs: Inputs, task: Task, threads: int | None) -> bytes:
    """A task for Ray. It gives a pickled `Trial`."""
    with shipped(inputs.stage_files):
        game = Game(task.scenario, inputs.source, threads)
        rows_game = game.changed({"noise.per_representative": True})
        for home, twin in zip(game.homes, rows_game.homes, strict=True):
            twin.representatives = home.representatives
        attacks = _coalitions(game, rows_game) if task.together else _lone_homes(game, rows_game)
        return pickle.dumps(Trial(_played(game, Lie()), list(attacks)))


def _played(game: Game, noise: Lie) -> Played:
    detail = game.detail(noise)
    total_kw = game.evaluator.load_kw + detail.feeder_charging_kw
    return Played(detail.outcome, detail.daily_cost, total_kw)


def _lone_homes(game: Game, rows_game: Game) -> Iterator[Attack]:
    """Best responses from truth; then one more turn each, with a mean per representative."""
    players = players_of(game.scenario, game.ids)
    liars = sorted(home for player in players for home in player)
    dynamics = BestResponseDynamics(game.training, players, Lie())
    dynamics.warm_up()
    settled = dynamics.take_turns() == "equilibrium"
    played = _played(game, dynamics.lies)
    yield Attack(played, liars, together=False, per_representative=False, settled=settled)

    noise = _for_each_row(dynamics.lies, rows_game)
    for player in players:
        if _reply(rows_game.training, player, noise, steps=1):
            settled = False
    played = _played(rows_game, noise)
    yield Attack(played, liars, together=False, per_representative=True, settled=settled)


def _coalitions(game: Game, rows_game: Game) -> Iterator[Attack]:
    """The first homes choose one lie for their mean cost, and the rest are honest."""
    sizes = {max(1, count_of(share, len(game.ids))) for share in game.scenario.defend.shares}
    for size in sorted(sizes):
        members = list(range(size))
        noise = game.profile_of(Lie()).copy()
        _reply(game.training, members, noise)
        yield Attack(_played(game, noise), members, together=True, per_representative=False)
        noise = _for_each_row(noise, rows_game)
        _reply(rows_game.training, members, noise, steps=2)
        yield Attack(_played(rows_game, noise), members, together=True, per_representative=True)


def _reply(game: Game, player: Player, noise: Lie, steps: int | None = None) -> bool:
    return adopt_reply(game, player, noise, game.space(player).coarse(steps))


def _for_each_row(noise: Lie, rows_game: Game) -> Lie:
    return rows_game.profile_of(Lie(noise.noise_kw[:, None])).copy()
