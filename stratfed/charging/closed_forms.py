"""One day's schedule wherever no general solver is needed.

Homes whose limits are in proportion to their needs form a *group*: it is scheduled as one home,
and its charging is split in proportion to need. Axes of length 1 stand for every day.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.charging.waterfill import WORK_ROWS, fill_between, waterfill
from stratfed.compiled import compiled

FLATTEN, WITHIN_LIMITS, WEIGHTED_PEAK, TRADE_OFF, SHARE = range(5)
MAX_SWEEPS = 20_000
SETTLED = 1e-13


class Rule(NamedTuple):
    kind: int
    delta: float
    """The estimated load's factor."""
    needs: Floats
    """(groups, 1 or days)."""
    limits: Floats
    """(groups, slots), per unit of need."""
    width: Floats
    """(1 or days, slots): at the optimum, a free slot's total is in proportion to its width."""
    price: Floats
    """(1 or days, slots): kW of peak that a kW of charging is worth."""
    order: Ints
    """The same shape: slots from cheap to dear."""


@compiled()
def fill_days(rule: Rule, estimates: Floats) -> Floats:
    """(days, groups, slots), from the estimated load (days, slots)."""
    days, slots = estimates.shape
    parts, work = np.empty((days, len(rule.needs), slots)), workspace(slots)
    for day in range(days):
        fill(rule, day, estimates[day], parts[day], work)
    return parts


@compiled()
def workspace(slots: int) -> Floats:
    """Rows for `fill_between`, then the base, a spare row, and ones."""
    return np.ones((WORK_ROWS + 3, slots))


@compiled()
def fill(rule: Rule, day: int, estimate: Floats, parts: Floats, work: Floats) -> None:
    base, ones, charging = work[WORK_ROWS], work[-1], parts[0]
    for slot in range(len(base)):
        base[slot] = rule.delta * estimate[slot]
    needs = rule.needs[:, min(day, rule.needs.shape[1] - 1)]
    need, width = needs[0], rule.width[min(day, len(rule.width) - 1)]
    if rule.kind == FLATTEN:
        waterfill(base, ones, need, charging)
    elif rule.kind == SHARE:
        _share(base, needs, rule.limits, parts, work)
    else:
        limits = rule.limits[0]
        _up_to(limits, need, work)
        fill_between(base, width, need, charging, work)
        if rule.kind == WITHIN_LIMITS:
            return
        peak = 0.0
        for slot in range(len(base)):
            peak = max(peak, abs(base[slot] + charging[slot]) / width[slot])
        if rule.kind == TRADE_OFF:
            today = min(day, len(rule.price) - 1)
            _trade_off(base, limits, need, peak, rule.price[today], rule.order[today], work)
        else:
            _under_peak(base, limits, need, peak, width, work)
        fill_between(base, ones, need, charging, work)  # the flattest of the optimal schedules


@compiled()
def _up_to(limits: Floats, need: float, work: Floats) -> None:
    for slot in range(len(limits)):
        work[0, slot], work[1, slot] = 0.0, limits[slot] * need


@compiled()
def _under_peak(
    base: Floats, limits: Floats, need: float, peak: float, width: Floats, work: Floats
) -> None:
    """Bounds that keep |base + charging| within peak * width."""
    for slot in range(len(base)):
        work[0, slot] = max(0.0, -peak * width[slot] - base[slot])
        work[1, slot] = min(limits[slot] * need, peak * width[slot] - base[slot])


@compiled()
def _trade_off(
    base: Floats, limits: Floats, need: float, peak: float, price: Floats, order: Ints, work: Floats
) -> None:
    """Bounds that leave only the schedules of least peak plus bill; `peak` is the least possible.

    That sum is convex and piecewise linear in the peak, so crossing tangents end at its minimum.
    """
    value, slope, margin = _at_peak(base, limits, need, peak, price, order, work)
    if slope < 0:
        left, left_value, left_slope = peak, value, slope
        right, right_slope = peak + 2 * need, 1.0
        right_value = _at_peak(base, limits, need, right, price, order, work)[0]
        for _ in range(4 * len(base)):
            rise = right_value - left_value - right_slope * (right - left)
            peak = min(max(left + rise / (left_slope - right_slope), left), right)
            value, slope, margin = _at_peak(base, limits, need, peak, price, order, work)
            if value - left_value - left_slope * (peak - left) <= SETTLED * (abs(value) + peak):
                break
            if slope < 0:
                left, left_value, left_slope = peak, value, slope
            else:
                right, right_value, right_slope = peak, value, slope
    for slot in range(len(base)):
        if price[slot] < margin:
            work[0, slot] = work[1, slot]
        elif price[slot] > margin:
            work[1, slot] = work[0, slot]


@compiled()
def _at_peak(
    base: Floats, limits: Floats, need: float, peak: float, price: Floats, order: Ints, work: Floats
) -> tuple[float, float, float]:
    """Peak plus least bill under that peak, its slope in the peak, and the marginal price."""
    _under_peak(base, limits, need, peak, work[-1], work)
    left, margin = need - work[0].sum(), 0.0
    for slot in order:
        margin = price[slot]
        left -= work[1, slot] - work[0, slot]
        if left <= 0:
            break
    value, slope = peak + margin * need, 1.0
    for slot in range(len(base)):
        saving, low, high = margin - price[slot], work[0, slot], work[1, slot]
        value -= saving * (high if saving > 0 else low)
        held_by_peak = high < limits[slot] * need if saving > 0 else low > 0
        slope -= abs(saving) if held_by_peak else 0.0
    return value, slope, margin


@compiled()
def _share(base: Floats, needs: Floats, limits: Floats, parts: Floats, work: Floats) -> None:
    """From the proportional split, each group in turn flattens what the others leave."""
    fresh, ones, need = work[-2], work[-1], needs.sum()
    waterfill(base, ones, need, fresh)
    for slot in range(len(base)):
        base[slot] += fresh[slot]
        for group in range(len(needs)):
            parts[group, slot] = fresh[slot] * needs[group] / need if need > 0 else 0.0
    scale = np.abs(base).max() + need
    for _ in range(MAX_SWEEPS):
        moved = 0.0
        for group in range(len(needs)):
            for slot in range(len(base)):
                base[slot] -= parts[group, slot]
            _up_to(limits[group], needs[group], work)
            fill_between(base, ones, needs[group], fresh, work)
            for slot in range(len(base)):
                moved = max(moved, abs(fresh[slot] - parts[group, slot]))
                base[slot] += fresh[slot]
                parts[group, slot] = fresh[slot]
        if moved <= SETTLED * scale:
            break
