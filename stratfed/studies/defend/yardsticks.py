"""What the feeder would see with no federation at all, and with perfect knowledge."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.centre.calibration import feeder_of
from stratfed.centre.operator import RollingPlan
from stratfed.charging.billing import Guarantee
from stratfed.charging.schedule import Plan, Scheduler
from stratfed.charging.waterfill import fill_within
from stratfed.game.game import Game
from stratfed.game.street import Charged
from stratfed.home.home import Home
from stratfed.home.lie import Lie
from stratfed.meters.slots import slot_starts
from stratfed.models.forecast import forecasts_for
from stratfed.scenario import Scenario
from stratfed.studies.defend.played import Played, on_days, on_the_street

NO_CARS = "no-cars"
ON_ARRIVAL = "on-arrival"
TIMERS = "timers"
CHEAPEST = "cheapest-price"
EVENLY = "evenly"
MEAN_DAY = "mean-day"
PERFECT = "perfect"


def yardsticks(game: Game) -> dict[str, Played]:
    """By name, on the days that remedies are judged on."""
    return _in_operation(game) if game.scenario.cars else _on_paper(game)


def evenly_guaranteed(game: Game) -> Charged:
    """Even charging under the bill guarantee, without which homes would do better with timers."""
    street = game.rolling.street
    sessions = street.sessions
    even_kw = street.evenly().drawn_kw
    plan = RollingPlan(sessions, street.price_of(sessions), even_kw, np.empty(0))
    ledger = game.rolling.federation.operator.ledger(plan, even_kw)
    return street.measure(sessions, even_kw, Guarantee(game.scenario)(ledger))


def _in_operation(game: Game) -> dict[str, Played]:
    street = game.rolling.street
    federation = game.rolling.federation
    dates = federation.period.dates
    feeder = feeder_of(_metered(game), [home.meter for home in game.homes])
    assert feeder
    metered = feeder.days_in(dates, _metered(game))
    estimate_kw = forecasts_for(dates, metered.dates, metered.load_kw)
    plan = federation.operator.plan(estimate_kw, [home.claim(Lie()) for home in federation.homes])
    charged = street.yardsticks() | {
        CHEAPEST: street.at_the_cheapest_price(),
        MEAN_DAY: street.measure(plan.sessions, plan.scheduled_kw),
    }
    return {name: on_the_street(street, [own]) for name, own in charged.items()}


def _metered(game: Game) -> Scenario:
    keys = {
        "centre.calibrate": True,
        "centre.metering_error": game.scenario.defend.metering_error,
        "centre.scope": "feeder",
    }
    return game.scenario.replaced(keys)


def _on_paper(game: Game) -> dict[str, Played]:
    evaluator = game.evaluator
    calendar = game.calendar
    metered = _metered(game)
    feeder = feeder_of(metered, evaluator.meters)
    assert feeder
    mean_day_kw = feeder.on(game.training.calendar, metered).mean_day_kw
    no_alpha = np.zeros(len(game.ids))
    scheduler = Scheduler(metered.centre, no_alpha, evaluator.terms, calendar.present)
    true_kw = np.stack([calendar.align(i, m.load_kw) for i, m in enumerate(evaluator.meters)])
    homes = len(game.ids)
    waits = _hours_after_arrival(game)
    # Ranks in which price comes first, and time since arrival breaks ties.
    by_price = [np.unique(terms.weights, return_inverse=True)[1] for terms in evaluator.terms]
    plans = {
        NO_CARS: Plan(np.zeros_like(true_kw), evaluator.load_kw),
        ON_ARRIVAL: _each_for_itself(game, [waits[None]] * homes),
        TIMERS: _each_for_itself(game, [24 * ranks + waits for ranks in by_price]),
        CHEAPEST: _each_for_itself(game, [terms.weights for terms in evaluator.terms]),
        EVENLY: _each_for_itself(game, [np.zeros_like(waits)[None]] * homes),
        MEAN_DAY: scheduler.plan(calendar.shared_out(mean_day_kw)),
        PERFECT: scheduler.plan(true_kw),
    }
    played = {}
    for name, plan in plans.items():
        settled = evaluator.settle(plan)
        charging_kw = plan.charging_kw.sum(axis=0)[None]
        played[name] = on_days(game, settled.outcome, settled.daily_cost, charging_kw)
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
