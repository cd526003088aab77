"""A home's turn in a live federation: the usual search, fed by bills that arrive in messages.

A handler cannot wait inside the search, so each message replays it from the bills known so far.
"""

from dataclasses import replace

import numpy as np

from stratfed.arrays import Floats
from stratfed.home.home import Home
from stratfed.home.search import Reply, best_reply, space_of

LIVE_STEPS = 4
"""Finer steps gain little, and each costs exchanges."""


class _Unbilled(Exception):
    pass


def next_trials(
    home: Home, weight: float, tolerance: float, least: float, crude: bool, bills: Floats
) -> Floats | Reply:
    """The noise means whose bills are needed next or, when there are none, the reply."""
    space, used = space_of([home], weight), 0

    def cost_of(trials: Floats) -> Floats:
        nonlocal used
        known = bills[used : used + len(trials)]
        if len(known) < len(trials):
            raise _Unbilled(trials[len(known) :])
        used += len(trials)
        return known

    space = replace(space, steps=space.steps[: 0 if crude else LIVE_STEPS])
    try:
        return best_reply(cost_of, home.mean_kw, space, tolerance, least)
    except _Unbilled as unbilled:
        return np.asarray(unbilled.args[0])
