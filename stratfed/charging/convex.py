"""The centre's objective in full, through CVXPY, for the cases without a closed form."""

import warnings
from typing import Any

import cvxpy as cp
import numpy as np

from stratfed.arrays import Flags, Floats
from stratfed.charging.objective import Objective
from stratfed.charging.waterfill import WORK_ROWS, fill_between
from stratfed.scenario import RunError

SLACK = 1e-8
SPLIT_WEIGHT = 1e-3
_norm: Any = cp.pnorm  # it takes any real p, whatever its annotation says


class Convex:
    """Compiled once; a day only sets its parameters."""

    def __init__(self, objective: Objective) -> None:
        self.objective, terms = objective, objective.terms
        shape = len(terms), len(objective.weights)
        self.charging = charging = cp.Variable(shape, nonneg=True)
        self.base, self.needs = cp.Parameter(shape[1]), cp.Parameter(shape[0])
        self.weights, self.weighted_load = cp.Parameter(shape), cp.Parameter(shape)
        self.least = cp.Parameter()
        self.limits = np.array([own.limit_kw for own in terms])
        total = charging.sum(axis=0) + self.base
        value = _norm(cp.multiply(objective.weights, total), objective.norm)
        paid = cp.multiply(self.weights, charging) + self.weighted_load
        for home, (own, alpha) in enumerate(zip(terms, objective.alpha, strict=True)):
            if alpha:
                value += alpha * (
                    paid[home].sum() if own.norm == 1 else _norm(paid[home], own.norm)
                )
        feasible = [charging <= self.limits, charging.sum(axis=1) == self.needs]
        self.first = cp.Problem(cp.Minimize(value), feasible)
        # Among the optimal schedules: the flattest total, split as nearly by need as can be.
        needs = np.array([own.need for own in terms]).clip(min=1e-9)
        split = cp.sum_squares(cp.multiply(np.sqrt(needs.sum() / needs)[:, None], charging))
        flatness = cp.sum_squares(total) + SPLIT_WEIGHT * split
        self.second = cp.Problem(cp.Minimize(flatness), [*feasible, value <= self.least])

    def fill_days(self, estimates: Floats, present: Flags) -> Floats:
        """(homes, days, slots), from estimates of that shape."""
        terms, charging = self.objective.terms, np.empty_like(estimates)
        known: dict[bytes, Floats] = {}
        for day in range(estimates.shape[1]):
            weights = np.array([own.weights[min(day, len(own.weights) - 1)] for own in terms])
            needs = present[:, day] * [own.need for own in terms]
            key = estimates[:, day].tobytes() + weights.tobytes() + needs.tobytes()
            if key not in known:
                known[key] = self._solve(estimates[:, day], weights, needs)
            charging[:, day] = known[key]
        return charging

    def _solve(self, estimates: Floats, weights: Floats, needs: Floats) -> Floats:
        deltas = np.array([own.delta for own in self.objective.terms])
        self.base.value, self.needs.value = self.objective.delta * estimates.sum(axis=0), needs
        self.weights.value, self.weighted_load.value = (
            weights,
            weights * deltas[:, None] * estimates,
        )
        if (rough := self._attempt(self.first)) is None:
            raise RunError("The convex solver found no schedule. Rescale centre.alpha or weights.")
        least: Any = self.first.value
        self.least.value = least + SLACK * (1 + abs(least))
        # Where the optimum is a single point the second problem has no interior, and may fail.
        if (flatter := self._attempt(self.second)) is not None and self.second.status == cp.OPTIMAL:
            rough = flatter
        exact, work = np.empty(rough.shape), np.zeros((WORK_ROWS, rough.shape[1]))
        for home, need in enumerate(needs):  # project away the solver's small violations
            work[1] = self.limits[home]
            fill_between(-rough[home], np.ones(rough.shape[1]), need, exact[home], work)
        return exact

    def _attempt(self, problem: cp.Problem) -> Floats | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                problem.solve(cp.CLARABEL, warm_start=False)
        except cp.SolverError:
            return None
        return None if self.charging.value is None else np.array(self.charging.value)
