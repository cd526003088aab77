"""Every home's schedule for every day, from the estimates of its load."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from stratfed.arrays import Flags, Floats
from stratfed.charging.closed_forms import fill_days
from stratfed.charging.objective import Objective
from stratfed.charging.terms import Terms
from stratfed.scenario.schema import Centre


@dataclass(frozen=True)
class Plan:
    charging_kw: Floats
    """(homes, days, slots)."""
    believed_kw: Floats
    """(days, slots): the feeder's total load as the centre sees it, charging included."""


class Pool:
    """Homes that are scheduled together."""

    def __init__(self, homes: slice, objective: Objective, present: Flags) -> None:
        self.homes, self.objective, self.present = homes, objective, present
        alone = len(present) == 1
        closed = objective.closed_form(np.ones((1, 1), bool) if alone else present)
        self.rule = closed[0] if closed else None
        if closed:
            self.group = closed[1]
            needs = np.array([own.need for own in objective.terms])[:, None] * present
            pooled = closed[0].needs[self.group]
            self.share = np.divide(needs, pooled, out=np.zeros_like(needs), where=pooled > 0)

    def schedule(self, estimates: Floats, charging: Floats) -> None:
        if self.rule is None:
            charging[:] = self._convex.fill_days(estimates, self.present)
            return
        parts = fill_days(self.rule, estimates.sum(axis=0))
        for home, group in enumerate(self.group):
            np.multiply(parts[:, group], self.share[home, :, None], out=charging[home])

    @cached_property
    def _convex(self) -> Any:
        from stratfed.charging.convex import Convex

        return Convex(self.objective)


class Scheduler:
    def __init__(self, centre: Centre, alpha: Floats, terms: list[Terms], present: Flags) -> None:
        """`terms` are on the played days, and `present` is (homes, days)."""
        apart = not np.any(centre.weights) and all(own.norm > 1 for own in terms) and alpha.all()
        self.pooled = centre.scope == "feeder" and not apart
        cuts = [slice(None)] if self.pooled else [slice(i, i + 1) for i in range(len(terms))]
        self.pools = [
            Pool(cut, Objective.of(centre, alpha[cut], terms[cut]), present[cut]) for cut in cuts
        ]

    def plan(self, estimates: Floats) -> Plan:
        """`estimates` is (homes, days, slots), and zero where a home is absent."""
        charging = np.empty_like(estimates)
        for pool in self.pools:
            pool.schedule(estimates[pool.homes], charging[pool.homes])
        return Plan(charging, estimates.sum(axis=0) + charging.sum(axis=0))


def mean_peak(total_kw: Floats) -> float:
    """The mean over days, and any draws, of the day's highest slot."""
    return float(total_kw.max(axis=-1).mean())
