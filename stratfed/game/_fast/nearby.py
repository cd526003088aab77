"""Exact play for models close to a known one, as when one home among hundreds deviates.

A day keeps its label while no row moves by half the gap between its two nearest rows. Days are
sorted by that *safe radius* around an anchor model, and only the unsafe ones are labelled again.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.charging.closed_forms import Rule
from stratfed.compiled import compiled
from stratfed.game._fast.cases import Days, separate_cases
from stratfed.game._fast.kernel import Payers, settle_feeder
from stratfed.models.labels import Tiled, label_tiled, tiled

ROUNDING = 1e-6


class Anchor(NamedTuple):
    model: Floats
    counts: Floats
    """(days, clusters): how many present homes have each label."""
    radius: Floats
    """Of each present home-day, rising. The arrays below are in this order."""
    day: Ints
    label: Ints
    tiles: Tiled


def anchor_at(model: Floats, everyone: Tiled, days: Days) -> Anchor:
    days_kw, (here,) = everyone.days_kw, days.present.ravel().nonzero()
    label = label_tiled(everyone, model[None], len(days_kw))[0]
    radius = _safe_radii(days_kw, model, days_kw @ model.T)
    order = here[np.argsort(radius[here])]
    day, counts = order % len(days.kind), np.zeros((len(days.kind), len(model)))
    np.add.at(counts, (day, label[order]), 1.0)
    return Anchor(model, counts, radius[order], day, label[order], tiled(days_kw[order]))


@compiled()
def unsafe_days(anchor: Anchor, models: Floats) -> int:
    farthest = 0.0
    for model in models:
        for row in range(len(model)):
            square = 0.0
            for slot in range(model.shape[1]):
                square += (model[row, slot] - anchor.model[row, slot]) ** 2
            farthest = max(farthest, square)
    return int(np.searchsorted(anchor.radius, np.sqrt(farthest), "right"))


@compiled()
def play_nearby(models: Floats, anchor: Anchor, days: Days, payers: Payers, rule: Rule) -> Floats:
    """As `play_feeder`, without the peaks."""
    results = np.zeros((len(models), len(payers.home) + 2))
    cases = separate_cases(len(days.kind), models.shape[2])
    labels = label_tiled(anchor.tiles, models, unsafe_days(anchor, models))
    was, day = anchor.label, anchor.day
    for profile in range(len(models)):
        counts = anchor.counts.copy()
        for place in range(labels.shape[1]):
            if labels[profile, place] != was[place]:
                counts[day[place], was[place]] -= 1
                counts[day[place], labels[profile, place]] += 1
        settle_feeder(models[profile], counts, days, payers, rule, cases, results[profile])
    return results


@compiled()
def _safe_radii(days_kw: Floats, model: Floats, products: Floats) -> Floats:
    radii, squares = np.empty(len(days_kw)), (model**2).sum(axis=1)
    for day in range(len(days_kw)):
        own, best, second = 0.0, 1e300, 1e300
        for slot in range(days_kw.shape[1]):
            own += days_kw[day, slot] ** 2
        for row in range(len(model)):
            distance = max(own + squares[row] - 2 * products[day, row], 0.0)
            best, second = min(best, distance), min(second, max(best, distance))
        radii[day] = (np.sqrt(second) - np.sqrt(best)) / 2 - ROUNDING * np.sqrt(own + best)
    return radii
