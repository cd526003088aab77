"""What the feeder would see with no federation at all, and with perfect knowledge."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.centre.calibration import feeder_of
from stratfed.charging.schedule import Plan, Scheduler
from stratfed.charging.waterfill import WORK_ROWS, fill_between
from stratfed.game.game import Game
from stratfed.game.outcome import Outcome
from stratfed.meters.slots import slot_starts
from stratfed.scenario.loading import changed
from stratfed.studies.defend.attacks import Played

ON_ARRIVAL, CHEAPEST, MEAN_DAY, PERFECT = "on-arrival", "cheapest-price", "mean-day", "perfect"


def yardsticks(game: Game) -> dict[str, Played]:
    steps, calendar, options = game.steps, game.calendar, game.scenario.defend
    keys = {"calibrate": True, "metering_error": options.metering_error, "scope": "feeder"}
    metered = changed(game.scenario, {f"centre.{key}": value for key, value in keys.items()})
    feeder = feeder_of(metered, steps.meters)
    assert feeder
    _, mean_kw = feeder.on(game.training.calendar, metered)
    scheduler = Scheduler(metered.centre, np.zeros(len(game.ids)), steps.terms, calendar.present)
    true_kw = np.stack([calendar.align(i, meter.load_kw) for i, meter in enumerate(steps.meters)])
    slots = true_kw.shape[2]
    hours_to_wait = (slot_starts(slots) + 24 / slots - options.arrival_hour - 1e-9) % 24
    plans = {
        ON_ARRIVAL: _each_for_itself(game, [hours_to_wait[None]] * len(game.ids)),
        CHEAPEST: _each_for_itself(game, [own.weights for own in steps.terms]),
        MEAN_DAY: scheduler.plan(calendar.shared_out(mean_kw)),
        PERFECT: scheduler.plan(true_kw),
    }
    played = {}
    for name, plan in plans.items():
        charging_kw, cost, peaks = steps.outcome_of(plan)
        outcome = Outcome(np.nanmean(cost, axis=1), *np.array(peaks))
        played[name] = Played(outcome, cost, (steps.load_kw + charging_kw.sum(axis=0))[None])
    return played


def _each_for_itself(game: Game, dislikes: list[Floats]) -> Plan:
    """Each home fills the slots that it dislikes least first, and equal ones evenly."""
    present, slots = game.calendar.present, game.scenario.data.slots
    charging_kw, work = np.empty((*present.shape, slots)), np.zeros((WORK_ROWS, slots))
    for home, terms, dislike, own in zip(
        game.homes, game.steps.terms, dislikes, charging_kw, strict=True
    ):
        usual_kw = np.minimum(terms.limit_kw, game.scenario.defend.charger_kw)
        unlimited = home.scenario.clients.charger_kw is None and usual_kw.sum() >= terms.need
        work[1] = usual_kw if unlimited else terms.limit_kw
        for day, values in enumerate(dislike):
            rank = np.unique(values, return_inverse=True)[1]
            fill_between(2.0 * terms.need * rank, np.ones(slots), terms.need, own[day], work)
        own[len(dislike) :] = own[0]
    charging_kw *= present[..., None]
    return Plan(charging_kw, game.steps.load_kw + charging_kw.sum(axis=0))
