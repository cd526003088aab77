"""The charging to expect of cars that have not plugged in yet, from the sessions of recent weeks.

A past session counts as spread evenly over its stay, and as coming again at the same time of day.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.charging.claim import Claim
from stratfed.compiled import compiled
from stratfed.meters.timeline import Timeline

RECENT_DAYS = 28
"""Four of each weekday."""
DAYS_AHEAD = 2
"""Further ahead than this, each day is expected to be like the one before."""


class Arrivals(NamedTuple):
    """Sessions in order of plugging in. Each array is (sessions,)."""

    day: Ints
    slot: Ints
    steps: Ints
    """How long the car stays."""
    even_kw: Floats
    """Its need, spread over those steps."""


def arrivals_of(claim: Claim, timeline: Timeline) -> Arrivals:
    """The claim's earlier sessions, and those to be scheduled."""
    both = claim.history, claim.sessions
    start = np.concatenate([sessions.start for sessions in both])
    steps = np.concatenate([sessions.stop for sessions in both]) - start
    even_kw = np.concatenate([sessions.need for sessions in both]) / steps
    order = np.argsort(start, kind="stable")
    start = start[order]
    return Arrivals(timeline.day[start], timeline.slot[start], steps[order], even_kw[order])


@compiled(reorder=False)
def learn_expected(arrivals: Arrivals, today: int, expected_kw: Floats) -> None:
    """From the days before `today`, write `expected_kw`, which is (DAYS_AHEAD * slots, slots).

    `expected_kw[ahead, slot]` is what cars that plug in after `slot` draw `ahead` steps after it.
    """
    horizon, slots = expected_kw.shape
    first_day = max(0, today - RECENT_DAYS)
    days = max(1, today - first_day)

    # by_age_kw[age, slot]: what the cars that plug in at `slot` draw `age` steps later.
    by_age_kw = np.zeros((horizon + 1, slots))
    recent = np.searchsorted(arrivals.day, first_day), np.searchsorted(arrivals.day, today)
    for session in range(*recent):  # first as changes from one age to the next
        slot = arrivals.slot[session]
        daily_kw = arrivals.even_kw[session] / days
        by_age_kw[0, slot] += daily_kw
        by_age_kw[min(arrivals.steps[session], horizon), slot] -= daily_kw
    for age in range(1, horizon):
        for slot in range(slots):
            by_age_kw[age, slot] += by_age_kw[age - 1, slot]

    # The cars after a slot are those of the next slot, and those after that one.
    expected_kw[0] = 0.0
    for ahead in range(1, horizon):
        for slot in range(slots - 1):
            later_kw = expected_kw[ahead - 1, slot + 1]
            expected_kw[ahead, slot] = by_age_kw[ahead - 1, slot + 1] + later_kw
        expected_kw[ahead, -1] = by_age_kw[ahead - 1, 0] + expected_kw[ahead - 1, 0]


class Outlook(NamedTuple):
    """What the centre has learnt of cars still to come, as time passes."""

    day_of: Ints
    """(steps,)."""
    slot_of: Ints
    """(steps,)."""
    arrivals: Arrivals
    learnt_kw: Floats
    """As `learn_expected` writes it."""
    learnt_on: Ints
    """(1,): the day on which it last did."""


def new_outlook(arrivals: Arrivals, timeline: Timeline) -> Outlook:
    """Before anything is learnt."""
    learnt_kw = np.zeros((DAYS_AHEAD * timeline.slots, timeline.slots))
    return Outlook(timeline.day, timeline.slot, arrivals, learnt_kw, np.array([-1]))


@compiled(reorder=False)
def expect(outlook: Outlook, now: int, ahead_kw: Floats) -> None:
    """Write `ahead_kw`, (steps,): the charging to expect in each step from `now` on."""
    if outlook.day_of[now] > outlook.learnt_on[0]:
        outlook.learnt_on[0] = outlook.day_of[now]
        learn_expected(outlook.arrivals, outlook.day_of[now], outlook.learnt_kw)
    horizon, slots = outlook.learnt_kw.shape
    slot = outlook.slot_of[now]
    ahead = 0
    for step in range(len(ahead_kw)):
        ahead_kw[step] = outlook.learnt_kw[ahead, slot]
        ahead += 1
        if ahead == horizon:
            ahead -= slots
