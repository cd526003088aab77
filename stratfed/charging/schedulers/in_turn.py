"""The scheduler that flattens the load of real cars. At each event, they are planned again.

Each car in turn waterfills what it still claims over a base of

    the estimated load + the other cars' plans + the charging expected of cars still to come
    + its price times the price weight + its chance of having left times a weight.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from stratfed.arrays import Flags, Floats
from stratfed.charging.events import COUNT, NOW, Cars, Progress, Waiting, advance, new_progress
from stratfed.charging.room import NO_LIMIT, Room
from stratfed.charging.schedulers.expected import Outlook, expect
from stratfed.charging.schedulers.interface import Scheduler, Situation
from stratfed.charging.schedulers.minimum_power import ROUNDING, pour_above_minimum
from stratfed.charging.schedulers.one_car import Scratch, new_scratch, pour
from stratfed.compiled import compiled, inner

CAUTION = 1.3
"""Cars are planned over this many times the estimate, since busy slots are also the uncertain ones.

Peaks barely change between 1.2 and 1.6."""
BLUR_HOURS = 1.0
"""A peak may come a little earlier or later than forecast, so the estimate is blurred this far."""
LEAVING_KW = 1.0
"""For each home: a step in which a car is sure to be gone looks this much higher to it."""
SAME_NEED = 1e-7
MOST_TURNS = 32
"""With more cars than this, each matters little. Of the plans that still meet their needs, only
about this many are then made again at an event, and other ones at the next."""


class _Terms(NamedTuple):
    """What each car can draw, and how it sees each step. Arrays are (plan slots,)."""

    limit_kw: Floats
    price: Floats
    leaving: Floats
    price_weight: float
    leaving_weight: float
    may_keep_plans: bool
    """See MOST_TURNS. Not if prices count and are published late, since all must then reply."""


class _Plans(NamedTuple):
    plan_kw: Floats
    """(plan slots,)."""
    total_kw: Floats
    """(steps from now,): all plans together."""
    outlook_kw: Floats
    """(steps from now,): the estimated load, and the cars still to come."""
    has_turn: Flags
    """(cars,): whether each is planned again at this event."""


class InTurn(Scheduler):
    """Its shortcut is one compiled loop over the whole period."""

    runs_in_threads = True

    def __call__(self, now: Situation) -> Floats:
        """See `Scheduler.__call__`."""
        terms = self._terms(now.limit_kw.ravel(), now.price.ravel(), now.leaving.ravel())
        outlook_kw = _cautious(now.day_kw)[now.slot] + now.expected_kw
        plans = _Plans(
            now.planned_kw.flatten(),
            now.planned_kw.sum(axis=0),
            outlook_kw,
            np.empty(len(now.planned_kw), bool),
        )
        _plan_once(now.as_waiting(), terms, plans)
        return plans.plan_kw.reshape(now.limit_kw.shape)

    def shortcut(self, estimate_kw: Floats) -> Floats:
        """See `Scheduler.shortcut`."""
        cars = self.cars
        progress = new_progress(cars, self.claim)
        terms = self._terms(cars.limit_kw, progress.price, cars.leaving)
        load_kw = _cautious(estimate_kw.sum(axis=0))
        _plan_at_each_event(cars, progress, NO_LIMIT, terms, self.new_outlook(), load_kw)
        return progress.allowed_kw

    def _terms(self, limit_kw: Floats, price: Floats, leaving: Floats) -> _Terms:
        assert self.scenario.cars
        homes = self.claim.homes
        price_weight = self.scenario.centre.price_weight * homes
        leaving_weight = LEAVING_KW * homes + price_weight * self.scenario.cars.short_price
        may_keep_plans = not (price_weight and len(self.cars.first_price))
        return _Terms(limit_kw, price, leaving, float(price_weight), leaving_weight, may_keep_plans)


def _cautious(estimate_kw: Floats) -> Floats:
    """The load that cars are planned over, from estimated days (..., slots)."""
    return CAUTION * np.einsum("...s,st->...t", estimate_kw, _blur(estimate_kw.shape[-1]))


@cache
def _blur(slots: int) -> Floats:
    """(slots, slots): weights that fall to zero over BLUR_HOURS either side, round midnight too."""
    hours = np.arange(slots) * 24 / slots
    apart = np.abs((hours[:, None] - hours + 12) % 24 - 12)
    weights = np.maximum(1 - apart / BLUR_HOURS, 0)
    return weights / weights.sum(axis=0)


@compiled(reorder=False)
def _plan_once(waiting: Waiting, terms: _Terms, plans: _Plans) -> None:
    _plan_all(waiting, len(waiting.need), terms, plans, new_scratch(len(plans.total_kw)))


@compiled(reorder=False)
def _plan_at_each_event(
    cars: Cars, progress: Progress, room: Room, terms: _Terms, outlook: Outlook, load_kw: Floats
) -> None:
    """`load_kw`, (days, slots), is as estimated when each day starts."""
    outlook_kw = np.zeros(len(outlook.day_of))
    scratch = new_scratch(len(outlook.day_of))
    has_turn = np.empty(len(cars.start), np.bool_)
    while advance(cars, progress, room):
        now = progress.clock[NOW]
        count = progress.clock[COUNT]
        steps = progress.waiting.steps[:count].max()
        today = min(outlook.day_of[now], len(load_kw) - 1)
        expect(outlook, now, outlook_kw[:steps])
        slot_of = outlook.slot_of[now:]
        for step in range(steps):
            outlook_kw[step] += load_kw[np.uint64(today), np.uint64(slot_of[step])]
        plans = _Plans(progress.plan_kw, progress.total_kw[now:], outlook_kw, has_turn)
        _plan_all(progress.waiting, count, terms, plans, scratch)


@inner(reorder=False, inlined=True)
def _plan_all(waiting: Waiting, count: int, terms: _Terms, plans: _Plans, scratch: Scratch) -> None:
    """Cars without a plan first take rough places, so that the others can make room for them."""
    one_in = _cars_per_turn(waiting, count) if terms.may_keep_plans else 1
    for car in range(count):
        first = waiting.first[car]
        steps = waiting.steps[car]
        need = waiting.need[car]
        plans.has_turn[car] = need > ROUNDING
        if need <= ROUNDING:
            continue

        plan_kw = plans.plan_kw[first : first + steps]
        planned = 0.0
        for step in range(steps):
            planned += plan_kw[step]
        if abs(planned - need) < SAME_NEED:
            waiting.need[car] = planned  # so that rounding leaves no crumb to plan
            is_due = (steps + car) % one_in == 0  # as time passes, that comes round to each car
            plans.has_turn[car] = is_due or _exceeds(plan_kw, terms.limit_kw[first : first + steps])
        elif planned <= ROUNDING:
            _plan(first, steps, need, 0.0, terms, plans, scratch)

    for car in range(count):
        if plans.has_turn[car]:
            need = waiting.need[car]
            min_kw = waiting.min_kw[car]
            _plan(waiting.first[car], waiting.steps[car], need, min_kw, terms, plans, scratch)


@inner(reorder=False, inlined=True)
def _cars_per_turn(waiting: Waiting, count: int) -> int:
    """1 while at most MOST_TURNS cars need energy, 2 for up to twice as many, and so on."""
    needy = 0
    for car in range(count):
        needy += waiting.need[car] > ROUNDING
    return (needy + MOST_TURNS - 1) // MOST_TURNS


@inner(reorder=False, inlined=True)
def _exceeds(plan_kw: Floats, limit_kw: Floats) -> bool:
    steps_over = 0
    for step in range(len(plan_kw)):
        steps_over += plan_kw[step] > limit_kw[step] + ROUNDING
    return steps_over > 0


@inner(reorder=False, inlined=True)
def _plan(
    first: int,
    steps: int,
    need: float,
    min_kw: float,
    terms: _Terms,
    plans: _Plans,
    scratch: Scratch,
) -> None:
    """Plan one car afresh, in `steps` plan slots from `first`."""
    own = slice(first, first + steps)  # loops over views vectorise, and those over offsets do not
    plan_kw = plans.plan_kw[own]
    price = terms.price[own]
    leaving = terms.leaving[own]
    leaving_now = leaving[0]
    leaving_weight = terms.leaving_weight / (1 - leaving_now)  # since it is still here
    for step in range(steps):
        plans.total_kw[step] -= plan_kw[step]
    for step in range(steps):
        others_kw = plans.outlook_kw[step] + plans.total_kw[step]
        price_kw = terms.price_weight * price[step]
        leaving_kw = leaving_weight * (leaving[step] - leaving_now)
        scratch.base_kw[step] = others_kw + price_kw + leaving_kw
    if min_kw > 0:
        pour_above_minimum(scratch, need, min_kw, terms.limit_kw[own])
    else:
        pour(scratch, need, terms.limit_kw[own])
    for step in range(steps):
        plan_kw[step] = scratch.charging_kw[step]
        plans.total_kw[step] += scratch.charging_kw[step]
