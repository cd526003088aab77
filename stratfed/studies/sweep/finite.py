"""Finite games. `costs[i]` has one axis per player, and holds what player i minimises."""

from collections.abc import Sequence

import numpy as np

from stratfed.arrays import Flags, Floats, Ints

MAX_FRONT = 2_000
MIXED_REGRET = 1e-9


def pure_equilibria(costs: Sequence[Floats], tolerance: Sequence[float] | Floats) -> Flags:
    """Where no player gains more than its tolerance by moving alone."""
    stable = np.ones(costs[0].shape, bool)
    for player, cost in enumerate(costs):
        stable &= cost <= cost.min(axis=player, keepdims=True) + tolerance[player]
    return stable


def mixed_equilibrium(costs: Sequence[Floats]) -> tuple[Floats, Floats] | None:
    """One for two players, by Lemke and Howson's method; None if no start reaches one."""
    from quantecon.game_theory import NormalFormGame, lemke_howson

    scaled = [(cost - cost.min()) / (np.ptp(cost) or 1) for cost in costs]
    game = NormalFormGame(2 - np.stack(scaled, axis=-1))
    for pivot in range(min(sum(costs[0].shape), 20)):
        rows, columns = lemke_howson(game, init_pivot=pivot, max_iter=20_000, capping=50)
        sums_to_one = np.allclose([rows.sum(), columns.sum()], 1)
        if sums_to_one and max(mixed_regret(scaled, rows, columns)) < MIXED_REGRET:
            return rows, columns
    return None


def mixed_regret(costs: Sequence[Floats], rows: Floats, columns: Floats) -> list[float]:
    first, second = costs[0] @ columns, rows @ costs[1]
    return [float(rows @ first - first.min()), float(second @ columns - second.min())]


def pareto_front(costs: Sequence[Floats]) -> Ints:
    """Flat indices of the profiles that no other beats for everyone, one for each cost vector.

    With three or more costs it stops at the MAX_FRONT of least total.
    """
    flat = [cost.ravel() for cost in costs]
    total = np.sum(flat, axis=0)
    left = np.arange(len(total))
    front: list[int] = []
    while len(left) and len(front) < (1 if len(flat) == 2 else MAX_FRONT):
        front.append(left[total[left].argmin()])
        left = left[np.any([cost[left] < cost[front[-1]] for cost in flat], axis=0)]
    if len(flat) != 2:
        return np.array(front)
    left = np.append(left, front)
    left = left[np.lexsort((flat[1][left], flat[0][left]))]
    second = flat[1][left]
    return left[np.append(True, second[1:] < np.minimum.accumulate(second)[:-1])]


def regret_interval(
    own: Floats, deviations: Floats, seed: int, resamples: int = 1000
) -> list[float]:
    """A 95% bootstrap interval, from costs per day: `own` (days,), `deviations` (some, days)."""
    days = len(own)
    weights = np.random.default_rng(seed).multinomial(days, np.full(days, 1 / days), resamples)
    regrets = (weights @ (own - deviations).T / days).max(axis=1).clip(min=0)
    return list(np.quantile(regrets, [0.025, 0.975]).tolist())
