"""How homes adapt to a remedy: lies are fitted on training days, and played on held-out ones."""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from stratfed.arrays import Floats
from stratfed.game.dynamics import Turns
from stratfed.game.game import Game
from stratfed.game.outcome import Outcome
from stratfed.home.home import build_homes
from stratfed.meters import Meter
from stratfed.scenario import Scenario
from stratfed.scenario.loading import changed
from stratfed.scenario.players import Player, players_of
from stratfed.scenario.plugins import shipped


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
        return self.total_kw.max(axis=2).mean(axis=0)


@dataclass(frozen=True)
class Attack:
    played: Played
    liars: Player
    together: bool
    per_representative: bool
    settled: bool = True


def play(game: Game, noise: Floats) -> Played:
    detail = game.detail(noise)
    return Played(detail.outcome, detail.daily_cost, game.steps.load_kw + detail.feeder_charging_kw)


def adapt(
    shared: tuple[list[Meter], dict[str, bytes]], task: tuple[Scenario, bool], threads: int | None
) -> bytes:
    """A task for Ray: the truthful days, and the attacks of lone homes or of coalitions."""
    (meters, plugins), (scenario, together) = shared, task
    with shipped(plugins):
        by_row = changed(scenario, {"noise.per_representative": True})
        game, rows_game = (Game(s, build_homes(s, meters), threads) for s in (scenario, by_row))
        for home, twin in zip(game.homes, rows_game.homes, strict=True):
            twin.representatives = home.representatives
        attacks = list((_coalitions if together else _lone_homes)(game, rows_game))
        return pickle.dumps((play(game, np.zeros(game.noise_shape)), attacks))


def _lone_homes(game: Game, rows_game: Game) -> Iterator[Attack]:
    """Best responses from truth; then one more turn each, with a mean per representative."""
    players = players_of(game.scenario, game.ids)
    liars = sorted(home for player in players for home in player)
    turns = Turns(game.training, players, np.zeros(game.noise_shape), lambda text: None)
    turns.warm_up()
    settled = turns.until_content(1) == "equilibrium"
    yield Attack(play(game, turns.noise), liars, False, False, settled)
    noise = _for_each_row(turns.noise, rows_game)
    moved = [_reply(rows_game.training, player, noise, steps=1) for player in players]
    yield Attack(play(rows_game, noise), liars, False, True, settled and not any(moved))


def _coalitions(game: Game, rows_game: Game) -> Iterator[Attack]:
    """The first homes choose one lie for their mean cost, and the rest are honest."""
    sizes = {max(1, int(share * len(game.ids) + 0.5)) for share in game.scenario.defend.shares}
    for size in sorted(sizes):
        members, noise = list(range(size)), np.zeros(game.noise_shape)
        _reply(game.training, members, noise)
        yield Attack(play(game, noise), members, True, False)
        noise = _for_each_row(noise, rows_game)
        _reply(rows_game.training, members, noise, steps=2)
        yield Attack(play(rows_game, noise), members, True, True)


def _reply(game: Game, player: Player, noise: Floats, steps: int | None = None) -> bool:
    space = game.space(player)
    return game.adopt_reply(player, noise, replace(space, steps=space.steps[:steps]))


def _for_each_row(noise: Floats, rows_game: Game) -> Floats:
    return np.broadcast_to(noise[:, None], rows_game.noise_shape).copy()
