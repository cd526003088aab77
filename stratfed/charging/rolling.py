"""The rolling scheduler: whenever a car plugs in, all cars that are plugged in are planned again.

Each car in turn waterfills what it still needs over a base of

    the estimated load + the other cars' plans + the charging expected of cars still to come
    + its price times the price weight.

Nothing that is decided for a step depends on a later day's estimate, or on a later session.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.charging.expected import DAYS_AHEAD, Arrivals, learn_expected
from stratfed.charging.minimum_power import ROUNDING, pour_above_minimum
from stratfed.charging.one_car import Basin, new_basin, pour
from stratfed.charging.sessions import Sessions
from stratfed.compiled import compiled, inner
from stratfed.meters.timeline import Timeline


class _Cars(NamedTuple):
    """`Sessions`, as compiled code can take them."""

    start: Ints
    stop: Ints
    need: Floats
    limit_kw: Floats
    edges: Ints
    by_arrival: Ints
    """The sessions' numbers, in order of plugging in."""


class _Known(NamedTuple):
    """What the centre learns as time passes. At any step it looks only at what it knows by then."""

    day_of: Ints
    """(steps,)."""
    slot_of: Ints
    """(steps,)."""
    estimate_kw: Floats
    """(days, slots)."""
    arrivals: Arrivals


class _Plans(NamedTuple):
    charging_kw: Floats
    """(rows,): what each car has drawn so far, and is planned to draw from now on."""
    total_kw: Floats
    """(steps,): the same for all cars together."""
    outlook_kw: Floats
    """(steps,): the estimated load, and the cars still to come."""
    lean_kw: Floats
    """(rows,)."""


def schedule_rolling(
    sessions: Sessions,
    history: Sessions,
    timeline: Timeline,
    estimate_kw: Floats,
    lean_kw: Floats,
    min_kw: float,
) -> Floats:
    """The charging in kW for each row of `sessions`.

    Args:
        sessions: Those to schedule.
        history: Earlier ones. With `sessions`, they teach what to expect of cars still to come.
        timeline: The steps.
        estimate_kw: (days, slots): the feeder's load, as estimated at the start of each day. It
            stands for the following days too.
        lean_kw: (rows,): what a car sees added to the load, for its price.
        min_kw: A charger is off or draws at least this, but for a session's finishing step.
    """
    by_arrival = np.argsort(sessions.start, kind="stable")
    cars = _Cars(
        sessions.start, sessions.stop, sessions.need, sessions.limit_kw, sessions.edges, by_arrival
    )
    arrivals = _arrivals(Sessions.joined([history, sessions]), timeline)
    known = _Known(timeline.day, timeline.slot, estimate_kw, arrivals)
    return _roll(cars, known, lean_kw, float(min_kw))


def _arrivals(sessions: Sessions, timeline: Timeline) -> Arrivals:
    ordered = sessions.some(np.argsort(sessions.start, kind="stable"))
    steps = ordered.stop - ordered.start
    start = ordered.start
    return Arrivals(timeline.day[start], timeline.slot[start], steps, ordered.need / steps)


@compiled(reorder=False)
def _roll(cars: _Cars, known: _Known, lean_kw: Floats, min_kw: float) -> Floats:
    steps = len(known.day_of)
    slots = known.estimate_kw.shape[1]
    plans = _Plans(np.zeros(cars.edges[-1]), np.zeros(steps), np.zeros(steps), lean_kw)
    basin = new_basin(steps)
    expected_kw = np.zeros((DAYS_AHEAD * slots, slots))
    learnt_on = -1
    plugged_in = np.empty(len(cars.start), np.int64)  # the first `count` of them, oldest first
    count = 0

    arrived = 0
    while arrived < len(cars.start):
        now = cars.start[cars.by_arrival[arrived]]
        if known.day_of[now] > learnt_on:
            learnt_on = known.day_of[now]
            learn_expected(known.arrivals, learnt_on, expected_kw)

        staying = 0
        for place in range(count):
            if cars.stop[plugged_in[place]] > now:
                plugged_in[staying] = plugged_in[place]
                staying += 1
        count = staying
        while arrived < len(cars.start) and cars.start[cars.by_arrival[arrived]] == now:
            plugged_in[count] = cars.by_arrival[arrived]
            count += 1
            arrived += 1

        last_stop = now
        for place in range(count):
            last_stop = max(last_stop, cars.stop[plugged_in[place]])
        _look_ahead(now, last_stop, known, expected_kw, plans.outlook_kw)
        # The new cars first take rough places, so that the others can make room for them.
        for place in range(staying, count):
            _plan(plugged_in[place], now, cars, 0.0, plans, basin)
        for place in range(count):
            _plan(plugged_in[place], now, cars, min_kw, plans, basin)
    return plans.charging_kw


@inner(reorder=False)
def _look_ahead(
    now: int, until: int, known: _Known, expected_kw: Floats, outlook_kw: Floats
) -> None:
    """Write the estimated load and the cars still to come, as they are seen from the step `now`."""
    horizon, slots = expected_kw.shape
    today = min(known.day_of[now], len(known.estimate_kw) - 1)
    slot_now = known.slot_of[now]
    ahead = 0
    for step in range(now, until):
        load_kw = known.estimate_kw[today, known.slot_of[step]]
        outlook_kw[step] = load_kw + expected_kw[ahead, slot_now]
        ahead += 1
        if ahead == horizon:
            ahead -= slots


@inner(reorder=False)
def _plan(car: int, now: int, cars: _Cars, min_kw: float, plans: _Plans, basin: Basin) -> None:
    """Plan one car afresh from the step `now`."""
    charging_kw, total_kw, outlook_kw, lean_kw = plans
    steps = cars.stop[car] - now
    first_row = cars.edges[car] + now - cars.start[car]
    need = 0.0
    if cars.start[car] == now:
        need = cars.need[car]
    else:  # its plan is complete, so what is left of that is what the car still needs
        for step in range(steps):
            need += charging_kw[first_row + step]
    if need <= ROUNDING:
        return

    for step in range(steps):
        row = first_row + step
        total_kw[now + step] -= charging_kw[row]
        basin.base_kw[step] = outlook_kw[now + step] + total_kw[now + step] + lean_kw[row]
    if min_kw > 0:
        pour_above_minimum(basin, steps, need, min_kw, cars.limit_kw[car])
    else:
        pour(basin, steps, need, cars.limit_kw[car])
    for step in range(steps):
        charging_kw[first_row + step] = basin.charging_kw[step]
        total_kw[now + step] += basin.charging_kw[step]
