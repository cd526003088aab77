"""What the feeder would see with no federation at all, and with perfect knowledge."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.centre.calibration import feeder_of
from stratfed.charging.schedule import Plan, Scheduler
from stratfed.charging.waterfill import fill_within
from stratfed.game.game import Game
from stratfed.home.home import Home
from stratfed.meters.slots import slot_starts
from stratfed.studies.defend.attacks import Played

ON_ARRIVAL = "on-arrival"
CHEAPEST = "cheapest-price"
MEAN_DAY = "mean-day"
PERFECT = "perfect"


def yardsticks(game: Game) -> dict[str, Played]:
    """By name, on the game's held-out days."""
    evaluator = game.evaluator
    calendar = game.calendar
    metered = game.scenario.replaced(
        {
            "centre.calibrate": True,
            "centre.metering_error": game.scenario.defend.metering_error,
            "centre.scope": "feeder",
        }
    )
    feeder = feeder_of(metered, evaluator.meters)
    assert feeder
    mean_day_kw = feeder.on(game.training.calendar, metered).mean_day_kw
    no_alpha = np.zeros(len(game.ids))
    scheduler = Scheduler(metered.centre, no_alpha, evaluator.terms, calendar.present)
    true_kw = np.stack([calendar.align(i, m.load_kw) for i, m in enumerate(evaluator.meters)])
    plans = {
        ON_ARRIVAL: _each_for_itself(game, [_hours_after_arrival(game)[None]] * len(game.ids)),
        CHEAPEST: _each_for_itself(game, [terms.weights for terms in evaluator.terms]),
        MEAN_DAY: scheduler.plan(calendar.shared_out(mean_day_kw)),
        PERFECT: scheduler.plan(true_kw),
    }
    played = {}
    for name, plan in plans.items():
        settled = evaluator.settle(plan)
        total_kw = evaluator.load_kw + plan.charging_kw.sum(axis=0)
        played[name] = Played(settled.outcome, settled.daily_cost, total_kw[None])
    return played


def _hours_after_arrival(game: Game) -> Floats:
    """(slots,): from the cars' arrival to just before each slot ends."""
    slots = game.scenario.data.slots
    ends = slot_starts(slots) + 24 / slots
    return (ends - game.scenario.defend.arrival_hour - 1e-9) % 24


def _each_for_itself(game: Game, dislikes: list[Floats]) -> Plan:
    """Each home fills first the slots that it dislikes least, (1 or days, slots); ties evenly."""
    present = game.calendar.present
    charging_kw = np.empty((*present.shape, game.scenario.data.slots))
    for place, home in enumerate(game.homes):
        need = home.terms.need
        limit_kw = _usual_limit_kw(home)
        days_kw = []
        for dislike in dislikes[place]:
            rank = np.unique(dislike, return_inverse=True)[1].astype(float)
            # Steps higher than the need, so that water reaches a rank only when the last is full.
            days_kw.append(fill_within(2.0 * need * rank, need, limit_kw))
        charging_kw[place] = days_kw
    charging_kw[~present] = 0
    return Plan(charging_kw, game.evaluator.load_kw + charging_kw.sum(axis=0))


def _usual_limit_kw(home: Home) -> Floats:
    """(slots,): its own limits or, if it has no charger set, those of `defend.charger_kw`."""
    usual_kw = np.minimum(home.terms.limit_kw, home.scenario.defend.charger_kw)
    if home.scenario.clients.charger_kw is None and usual_kw.sum() >= home.terms.need:
        return usual_kw
    return home.terms.limit_kw
