"""The whole study: which remedies to try on which game, and what to make of the attacks on them."""

import hashlib
import math
from importlib.metadata import version

import numpy as np

from stratfed.charging.tariffs import on_priced_days
from stratfed.game.game import Game
from stratfed.home.lie import Lie
from stratfed.scenario import InputError
from stratfed.scenario.stages import name_of, stage_files
from stratfed.studies.defend.advice import advice_for_operation, ranking_on_paper
from stratfed.studies.defend.attacks import Attack, Inputs
from stratfed.studies.defend.played import Played, on_the_street, play
from stratfed.studies.defend.prices import price_change
from stratfed.studies.defend.remedy import remedies_for, without_remedy
from stratfed.studies.defend.trial import Trial, trial_of
from stratfed.studies.defend.tuning import tuned
from stratfed.studies.defend.uptake import by_uptake
from stratfed.studies.defend.verdict import Json, Judge
from stratfed.studies.defend.yardsticks import (
    EVENLY,
    NO_CARS,
    TIMERS,
    evenly_guaranteed,
    yardsticks,
)

USUAL_HEADROOM = 1.1
"""Without a rating, the street is taken to have a tenth to spare over its own highest load."""


class Study:
    """Made from a user's game.

    Attributes:
        base: The game without any remedy.
        remedies: Those to try, the paper's centre first.
        games: `base` with each remedy in place.
        inputs: All that a worker needs beside a scenario.
    """

    def __init__(self, game: Game) -> None:
        self.scenario = game.scenario
        self.base = _on_priced_days(Game(without_remedy(game.scenario), game.source, game.threads))
        if not self.base.rules.owners:
            raise InputError("No home has a session after the training days. Raise cars.uptake.")
        self.remedies, self.skipped = remedies_for(game.scenario, self.base)
        self.games = [tuned(self.base.changed(remedy.keys), remedy) for remedy in self.remedies]
        self.inputs = Inputs(self.base.source, {})
        for remedy, own in zip(self.remedies, self.games, strict=True):
            if not np.array_equal(own.calendar.dates, self.base.calendar.dates):
                raise InputError(
                    f"The remedy {remedy.name!r} changes which days are played, so it cannot be "
                    "compared. Leave the data as they are, and give it prices for every day."
                )
            self.inputs.stage_files.update(stage_files(own.scenario))

    @property
    def fingerprint(self) -> str:
        """Tells this study's inputs from any other's."""
        digest = hashlib.sha256(version("stratfed").encode())
        for game in self.games:
            digest.update(game.digest().encode())
        digest.update(b"".join(self.inputs.stage_files.values()))
        return digest.hexdigest()

    def verdict(self, attacks: list[list[Attack]]) -> Json:
        """What result.json holds, from the attacks on each remedy."""
        base = self.base
        measures = yardsticks(base)
        honest = play(base, Lie())
        rating_kw = self._rating_kw(honest, measures[NO_CARS])
        each = zip(self.remedies, self.games, attacks, strict=True)
        trials = [trial_of(remedy, game, own, rating_kw) for remedy, game, own in each]
        judge = Judge(base.ids, base.rules.owners, honest, measures, rating_kw, base.scenario.seed)

        verdict: Json = judge.figures(trials) | {
            "game": self.scenario.defend.game,
            "skipped": self.skipped,
        }
        defence_of = {defence["name"]: defence for defence in verdict["defences"]}
        today = measures[TIMERS] if base.scenario.cars else honest
        for trial, game in zip(trials, self.games, strict=True):
            defence = defence_of[trial.remedy.name]
            defence["price_weight"] = game.scenario.centre.price_weight
            defence["billing"] = name_of(game.scenario.centre.billing)
            if trial.remedy.changes_prices:
                defence["prices"] = price_change(base, today, game, trial.truthful)
        if not base.scenario.cars:
            return verdict | ranking_on_paper(verdict)

        verdict |= advice_for_operation(verdict)
        place = [remedy.name for remedy in self.remedies].index(verdict["scheme"])
        evenly = on_the_street(base.rolling.street, [evenly_guaranteed(base)])
        verdict["benchmarks"][EVENLY]["operator_cost_per_year"] = judge.per_car_and_year(
            evenly.operator_cost
        )
        return verdict | {
            "uptake": by_uptake(self.games[place], trials[place], rating_kw),
            "highest_day": _highest_day(trials[place], measures),
            "sessions": base.rolling.sessions_as_json(),
        }

    def _rating_kw(self, honest: Played, without_cars: Played) -> float:
        keys = self.scenario.defend
        if keys.rating_kva:
            return keys.rating_kva * keys.power_factor
        if keys.rating_kw:
            return keys.rating_kw
        if self.base.scenario.cars:
            return float(math.ceil(USUAL_HEADROOM * without_cars.highest_kw))
        return float(math.ceil(honest.highest_kw))


def _on_priced_days(game: Game) -> Game:
    """Without days that lack prices, which a remedy with a tariff of its own would bring back."""
    meters = [on_priced_days(home.meter, home.prices) for home in game.homes]
    return Game(game.scenario, game.source.with_meters(game.scenario, meters), game.threads)


def _highest_day(trial: Trial, measures: dict[str, Played]) -> Json:
    """The date of the scheme's highest load: each step's load in kW, under three ways to charge."""
    scheme = trial.adapted
    dates = scheme.times.astype("M8[D]")
    is_that_day = dates == dates[scheme.highest_step]
    ways = {NO_CARS: measures[NO_CARS], TIMERS: measures[TIMERS], "scheme": scheme}
    return {
        "date": str(dates[scheme.highest_step]),
        "load_kw": {
            name: own.total_kw.max(axis=0)[is_that_day].tolist() for name, own in ways.items()
        },
    }
