"""The highest load as more homes get a car, and how many cars fit under the rating."""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np

from stratfed.charging.fleet import in_order_of_uptake
from stratfed.game.street import EVENLY, NO_CARS, TIMERS
from stratfed.home.lie import Lie
from stratfed.meters import Meter
from stratfed.studies.defend.advice import serves_drivers
from stratfed.studies.defend.observed import Observed
from stratfed.studies.defend.rating import Rating
from stratfed.studies.defend.replay import Replay
from stratfed.studies.defend.trial import Trial
from stratfed.studies.defend.tuning import tuned
from stratfed.studies.defend.verdict import Json

POINTS = 7
"""On the chart, from no cars to all."""


def without_a_centre(base: Replay, meters: list[Meter], rating: Rating) -> Json:
    """For timers and for even charging, on today's tariff. Each car adds its own load."""
    game = base.game
    assert game.scenario.cars
    if game.scenario.cars.uptake < 1:
        base = Replay.of(game.changed({"cars.uptake": 1.0}), meters)
    place_of = {game.ids[place]: place for place in base.game.owners}
    order = [place_of[home] for home in in_order_of_uptake(list(place_of), game.scenario.seed)]
    counts = np.unique(np.linspace(0, len(order), POINTS).round().astype(int)).tolist()
    no_cars = base.baseline(NO_CARS)

    uptake: Json = {"cars": counts, "highest_kw": {}, "cars_that_fit": {}}
    for way in TIMERS, EVENLY:
        total_kw = no_cars.total_kw
        highest_kw = [no_cars.highest_kw]
        holds = [rating.holds(total_kw, no_cars.times)]
        for own_kw in base.each_cars_kw(way, order):
            total_kw = total_kw + own_kw
            highest_kw.append(float(np.abs(total_kw).max()))
            holds.append(rating.holds(total_kw, no_cars.times))
        uptake["highest_kw"][way] = [highest_kw[cars] for cars in counts]
        uptake["cars_that_fit"][way] = cars_that_fit(list(range(len(holds))), holds.__getitem__)
    return uptake


def add_scheme(
    uptake: Json, base: Replay, scheme: Replay, meters: list[Meter], trial: Trial, rating: Rating
) -> None:
    """The same for a remedy, when all owners tell its worst lie. `base` has no remedy."""

    @cache
    def with_cars(cars: int) -> Replay:
        game = tuned(scheme.game.changed({"cars.uptake": cars / len(meters)}), trial.remedy)
        replay = Replay.of(game, meters)
        replay.reuse_fits(scheme)
        return replay

    @cache
    def lying(cars: int) -> Observed:
        game = with_cars(cars).game
        return with_cars(cars).play(
            trial.worst.profile(game, game.owners) if trial.worst else Lie()
        )

    def fit(cars: int) -> bool:
        # The lie pays the street's owners as a whole. Alone, a few might only strand themselves.
        is_fewer = cars < len(scheme.game.owners)
        outcome = with_cars(cars).game.truthful if is_fewer else lying(cars).outcome
        # Some drivers are often short whatever is done, so the same ones are compared.
        street = base.game.changed({"cars.uptake": cars / len(meters)}).evaluator.street
        with_timers = street.baseline(TIMERS).outcome
        is_served = serves_drivers(float(outcome.short_share), float(with_timers.short_share))
        return is_served and rating.holds(lying(cars).total_kw, lying(cars).times)

    uptake["highest_kw"]["scheme"] = [lying(cars).highest_kw for cars in uptake["cars"]]
    uptake["cars_that_fit"]["scheme"] = cars_that_fit(uptake["cars"], fit)


def cars_that_fit(counts: list[int], fit: Callable[[int], bool]) -> int:
    """The last number of cars before they first fail to `fit`, along rising `counts`.

    Between the two counts where they do, the number is found by bisection.
    """
    if not fit(0):
        return 0
    for fitting, too_many in pairwise(counts):
        if fit(too_many):
            continue
        while too_many - fitting > 1:
            middle = (fitting + too_many) // 2
            if fit(middle):
                fitting = middle
            else:
                too_many = middle
        return fitting
    return counts[-1]
