"""Exact play for models close to a known one, as when one home among dozens deviates.

A day g keeps its row a against a rival row b while its *margin* is positive:

    margin(g) = (|g - b|^2 - |g - a|^2) / 2 = (|b|^2 - |a|^2) / 2 - g.(b - a).

That is linear in g. So when the model moves, and c is the mean of the days in row a,

    the fall in margin(g) <= the fall in margin(c) + |g - c| * |the change in b - a|.

For any length L, that is at most (|g - c| + L) * *move*, where

    move = max(the fall in margin(c) / L, |the change in b - a|).

A day's *safe move* is thus margin(g) / (|g - c| + L). Around an anchor model, each row's days are
sorted by it for each rival, and only the unsafe ones are looked at again.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.charging.schedulers.closed_forms import Rule
from stratfed.compiled import compiled, inner
from stratfed.game._fast.cases import Days, separate_cases
from stratfed.game._fast.counts import sum_rows
from stratfed.game._fast.kernel import Payers, Tally, empty_tally, schedule_and_bill
from stratfed.models.labels import Tiled, label_tiled, nearest_row

LENGTH_KW = 1.0
"""L above. Any length is exact; one like a day's distance from the mean leaves few days unsafe."""
ROUNDING = 1e-12
"""Of the squared lengths in a margin: far more than it can be off by."""


class Anchor(NamedTuple):
    """A model, and the present home-days, row after row, in order of their safe moves."""

    model: Floats
    """(clusters, slots), in kW."""
    counts: Ints
    """(clusters, days): how many present homes have each label."""
    mean_kw: Floats
    """(clusters, slots): c above."""
    edges: Ints
    """(clusters + 1,): where each row's home-days begin in the next two fields."""
    safe_kw: Floats
    """(rivals, present home-days), rising within each row."""
    home_day: Ints
    """The same shape: each one's place in `days_kw`."""
    days_kw: Floats
    """(home-days, slots): one home's days after another's."""
    largest_square: float
    """Of the length of a day or a row, in kW squared."""


class Counted(NamedTuple):
    """The labels under a batch of models."""

    counts: Ints
    """(models, clusters, days): how many present homes have each label."""
    margins: int
    """How many had to be worked out."""


def anchor_at(model: Floats, everyone: Tiled, days: Days) -> Anchor:
    """Anchor at a model (clusters, slots). `everyone` holds one home's days after another's."""
    days_kw = everyone.days_kw
    labels = label_tiled(everyone, model[None], len(days_kw))[0]
    present = np.flatnonzero(days.present)
    by_row = present[np.argsort(labels[present], kind="stable")]
    edges = np.searchsorted(labels[by_row], np.arange(len(model) + 1))
    row_squares = (model**2).sum(axis=1)

    counts = np.zeros((len(model), len(days.kind)), np.int16)
    mean_kw = np.zeros_like(model)
    safe_kw = np.empty((len(model), len(present)))
    home_day = np.empty(safe_kw.shape, np.uint32)
    for row, (start, stop) in enumerate(pairwise(edges)):
        if start == stop:
            continue
        own = by_row[start:stop]
        own_kw = days_kw[own]
        counts[row] = np.bincount(own % len(days.kind), minlength=len(days.kind))
        mean_kw[row] = own_kw.mean(axis=0)
        scores = row_squares[:, None] / 2 - model @ own_kw.T
        own_kw -= mean_kw[row]
        distance_kw = np.sqrt(np.einsum("ds,ds->d", own_kw, own_kw))
        moves_kw = (scores - scores[row]) / (distance_kw + LENGTH_KW)
        order = np.argsort(moves_kw)
        safe_kw[:, start:stop] = np.take_along_axis(moves_kw, order, axis=1)
        home_day[:, start:stop] = own[order]
    largest_square = max(float(everyone.norms.max()) ** 2, float(row_squares.max()))
    return Anchor(model, counts, mean_kw, edges, safe_kw, home_day, days_kw, largest_square)


@compiled()
def play_nearby(
    models: Floats, anchor: Anchor, days: Days, payers: Payers, rule: Rule | None
) -> Tally:
    """As `play_feeder` on models (models, clusters, slots), with the peaks left at zero."""
    day_count = len(days.kind)
    tally = empty_tally(len(models), len(payers.home))
    cases = separate_cases(day_count, models.shape[2])
    no_shift_kw = np.zeros(models.shape[2])
    counts = counted(anchor, models).counts

    for model in range(len(models)):
        sum_rows(models[model], no_shift_kw, counts[model], cases.first_day, cases.base_kw)
        schedule_and_bill(day_count, days, payers, rule, cases, tally.bills[model])
    return tally


@compiled()
def counted(anchor: Anchor, models: Floats) -> Counted:
    """The labels under models (models, clusters, slots)."""
    model_count, clusters, slots = models.shape
    counts = np.empty((model_count, clusters, anchor.counts.shape[1]), np.int16)
    for model in range(model_count):
        for row in range(clusters):
            for day in range(counts.shape[2]):
                counts[model, row, day] = anchor.counts[row, day]

    margins = 0
    apart_kw = np.empty(slots)
    # Models are innermost, so that the unsafe days stay in the cache for them all.
    for row in range(clusters):
        for rival in range(clusters):
            if rival != row and anchor.edges[row] < anchor.edges[row + 1]:
                for model in range(model_count):
                    margins += _move(anchor, models[model], row, rival, apart_kw, counts[model])
    return Counted(counts, margins)


@inner(inlined=True)
def _move(
    anchor: Anchor, model: Floats, row: int, rival: int, apart_kw: Floats, counts: Ints
) -> int:
    """Recount the days that go from a row to a rival, and return how many were unsafe.

    `apart_kw` (slots,) is scratch.
    """
    slots = model.shape[1]
    offset = 0.0
    squares = anchor.largest_square
    apart_square = 0.0
    change_square = 0.0
    fall = 0.0
    for slot in range(slots):
        a, b = model[row, slot], model[rival, slot]
        old_a, old_b = anchor.model[row, slot], anchor.model[rival, slot]
        c = anchor.mean_kw[row, slot]
        apart_kw[slot] = b - a
        offset += (b**2 - a**2) / 2
        squares += a**2 + b**2
        apart_square += (b - a) ** 2
        change_square += ((b - a) - (old_b - old_a)) ** 2
        fall += (old_b - old_a) * ((old_a + old_b) / 2 - c) - (b - a) * ((a + b) / 2 - c)
    if apart_square == 0 and rival > row:  # clipping often repeats a row, and a repeat never wins
        return 0
    doubt = ROUNDING * squares
    move_kw = max(fall / LENGTH_KW, np.sqrt(change_square)) + doubt / LENGTH_KW

    place = anchor.edges[row]
    while place < anchor.edges[row + 1] and anchor.safe_kw[rival, place] <= move_kw:
        home_day = anchor.home_day[rival, place]
        margin = offset - _dot(anchor.days_kw[home_day], apart_kw)
        if margin <= doubt and nearest_row(anchor.days_kw[home_day], model) == rival:
            day = home_day % counts.shape[1]
            counts[row, day] -= 1
            counts[rival, day] += 1
        place += 1
    return int(place - anchor.edges[row])


@inner()
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for slot in range(len(one)):
        total += one[slot] * other[slot]
    return total
