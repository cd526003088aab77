"""Scoring a tile of days against a model's rows, in single precision.

For a day g and a row m, |g - m|^2 = |g|^2 + 2 * score, where

    score = |m|^2 / 2 - g.m

so the nearest row has the least score. Single precision doubles the days in a vector instruction,
but it rounds. A day is therefore labelled here only if its best score is clear of its second best.

A search's models differ from one another in few slots. Such a model is held as its *change* from
the first model f. Then -g.m = -g.f - g.(m - f), and only the changed slots need new products.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stratfed.arrays import Flags, Floats, Ints
from stratfed.compiled import inner

Singles = NDArray[np.float32]
Four = tuple[float, float, float, float]

TILE = 368
"""The days scored side by side: a year, rounded up to whole vectors of 16 singles."""
FOUR = 4
"""Rows and slots are taken in fours. The loops below are written out for exactly this number."""
TWO = 2
ZERO = np.float32(0)
MAX_SLOTS_WITHOUT_CHANGES = 16
"""A day of up to four fours has too few products for changes to be worth finding."""
TOO_CLOSE = -1
"""In place of a label, for a day that single precision cannot decide."""

FAR = np.float32(1e37)
"""A score that never wins. The largest single is 3e38, so adding products cannot overflow."""
EPSILON = 2.0**-23
"""The spacing of singles at 1: twice the relative error of one rounding."""
OTHER_ROUNDINGS = 8
"""A score rounds once a slot. This allows for the rest: the day, the row, the offset, a change."""
UNDERFLOW = 1e-30
"""Singles lose digits below 1e-38. A gap between scores must be well clear of that."""


class SingleModels(NamedTuple):
    """A batch of models in single precision, with rows and slots padded to fours."""

    rows: Singles
    """(models, rows, slots): -m, or -(m - f) for a change."""
    offsets: Singles
    """(models, rows): |m|^2 / 2, or FAR for a row that cannot win."""
    is_change: Flags
    """(models,)."""
    scored_fours: Flags
    """(models, slots / 4): the fours of slots that need products."""
    reach_kw: Floats
    """(models,): a bound on the length of the rows that go into a score."""


class Ranks(NamedTuple):
    """The two least scores of every day in a tile. Each array is (TILE,)."""

    row: Singles
    """The row with the best score. It is a single too, so that all three share vector lanes."""
    best: Singles
    second: Singles


class _Rank(NamedTuple):
    """One day of `Ranks`."""

    row: np.float32
    best: float
    second: float


@inner()
def round_up(number: int, step: int) -> int:
    """The least multiple of `step` that is at least `number`."""
    return (number + step - 1) // step * step


@inner(allocates=True)
def single_models(models: Floats) -> SingleModels:
    """Prepare models (models, clusters, slots) for `score_tile`."""
    count, clusters, slots = models.shape
    padded_clusters = round_up(clusters, FOUR)
    rows = np.zeros((count, padded_clusters, round_up(slots, FOUR)), np.float32)
    offsets = np.full((count, padded_clusters), FAR)
    reach_kw = np.zeros(count)
    for model in range(count):
        for row in range(clusters):
            row_above = max(row - 1, 0)
            square = 0.0
            difference = 0.0
            for slot in range(slots):
                value = models[model, row, slot]
                rows[model, row, slot] = -value
                square += value**2
                difference += abs(value - models[model, row_above, slot])
            # Clipping often repeats a row. A repeat never wins, but would tie on every day.
            is_repeat = row > 0 and difference == 0
            offsets[model, row] = FAR if is_repeat else square / 2
            reach_kw[model] = max(reach_kw[model], np.sqrt(square))

    is_change = np.zeros(count, np.bool_)
    scored_fours = np.ones((count, rows.shape[2] // FOUR), np.bool_)
    singles = SingleModels(rows, offsets, is_change, scored_fours, reach_kw)
    if slots > MAX_SLOTS_WITHOUT_CHANGES:
        _rewrite_as_changes(singles)
    return singles


@inner()
def _rewrite_as_changes(singles: SingleModels) -> None:
    """Rewrite each model that differs from the first in under half of its fours of slots."""
    rows, _, is_change, scored_fours, reach_kw = singles
    count, clusters, slots = rows.shape
    fours = slots // FOUR

    for model in range(1, count):
        changed_fours = 0
        for four in range(fours):
            changed_fours += _differs(rows, model, four)
        if changed_fours >= fours / 2:
            continue

        is_change[model] = True
        for four in range(fours):
            scored_fours[model, four] = _differs(rows, model, four)
        square = 0.0
        for row in range(clusters):
            for slot in range(slots):
                rows[model, row, slot] -= rows[0, row, slot]
                square += rows[model, row, slot] ** 2
        # The score now holds the rounding of the first model's products, and of the change's.
        reach_kw[model] = max(reach_kw[model], reach_kw[0]) + np.sqrt(square)


@inner()
def _differs(rows: Singles, model: int, four: int) -> bool:
    """Whether a model differs from the first anywhere in a four of slots."""
    for row in range(rows.shape[1]):
        for slot in range(FOUR * four, FOUR * (four + 1)):
            if rows[model, row, slot] != rows[0, row, slot]:
                return True
    return False


@inner(reorder=False)
def score_tile(
    tile: Singles,
    rows: Singles,
    offsets: Singles,
    products: Singles,
    scored_fours: Flags,
    scores: Singles,
) -> None:
    """Write scores = products + offsets + rows @ tile.

    Args:
        tile: (slots, TILE).
        rows: (rows, slots), one model's.
        offsets: (rows,).
        products: (rows, TILE), the first model's -g.f if this model is a change, and else empty.
        scored_fours: (slots / 4,). The other fours of `rows` are zero, and are skipped.
        scores: (rows, TILE).
    """
    # Four rows by four slots at a time: sixteen multiply-adds for each four stores.
    for top in range(0, len(rows), FOUR):
        for row in range(top, top + FOUR):
            offset = offsets[row]
            if len(products) > 0:
                for day in range(TILE):
                    scores[row, day] = products[row, day] + offset
            else:
                for day in range(TILE):
                    scores[row, day] = offset

        for slot in range(0, len(tile), FOUR):
            if not scored_fours[slot // FOUR]:
                continue
            row_0 = _four_slots(rows, top, slot)
            row_1 = _four_slots(rows, top + 1, slot)
            row_2 = _four_slots(rows, top + 2, slot)
            row_3 = _four_slots(rows, top + 3, slot)
            for day in range(TILE):
                kw = tile[slot, day], tile[slot + 1, day], tile[slot + 2, day], tile[slot + 3, day]
                scores[top, day] = _add_products(scores[top, day], row_0, kw)
                scores[top + 1, day] = _add_products(scores[top + 1, day], row_1, kw)
                scores[top + 2, day] = _add_products(scores[top + 2, day], row_2, kw)
                scores[top + 3, day] = _add_products(scores[top + 3, day], row_3, kw)


@inner(reorder=False)
def _four_slots(rows: Singles, row: int, slot: int) -> Four:
    return rows[row, slot], rows[row, slot + 1], rows[row, slot + 2], rows[row, slot + 3]


@inner()
def _add_products(total: float, row: Four, day: Four) -> float:
    return total + row[0] * day[0] + row[1] * day[1] + row[2] * day[2] + row[3] * day[3]


@inner()
def rank_scores(scores: Singles, ranks: Ranks) -> None:
    """Write each day's best row and its two least scores, from scores (rows, TILE)."""
    _clear(ranks)
    # Four rows at a time, so that a day's rank is loaded and stored once for all four.
    for top in range(0, len(scores), FOUR):
        for day in range(TILE):
            rank = _Rank(ranks.row[day], ranks.best[day], ranks.second[day])
            rank = _with_score(rank, top, scores[top, day])
            rank = _with_score(rank, top + 1, scores[top + 1, day])
            rank = _with_score(rank, top + 2, scores[top + 2, day])
            rank = _with_score(rank, top + 3, scores[top + 3, day])
            ranks.row[day] = rank.row
            ranks.best[day] = rank.best
            ranks.second[day] = rank.second


def _ranker_of_short_days(slots: int) -> Callable[..., None]:
    """`score_tile` and `rank_scores` in one, for days of two or four slots. No score is stored.

    `slots` is a constant to the compiler, which drops the products with zero.
    """

    @inner()
    def rank_short_days(tile: Singles, rows: Singles, offsets: Singles, ranks: Ranks) -> None:
        _clear(ranks)
        for top in range(0, len(rows), FOUR):
            row_0 = _four_slots(rows, top, 0)
            row_1 = _four_slots(rows, top + 1, 0)
            row_2 = _four_slots(rows, top + 2, 0)
            row_3 = _four_slots(rows, top + 3, 0)
            offset = offsets[top], offsets[top + 1], offsets[top + 2], offsets[top + 3]
            for day in range(TILE):
                if slots == TWO:
                    kw = tile[0, day], tile[1, day], ZERO, ZERO
                else:
                    kw = tile[0, day], tile[1, day], tile[2, day], tile[3, day]
                rank = _Rank(ranks.row[day], ranks.best[day], ranks.second[day])
                rank = _with_score(rank, top, _add_products(offset[0], row_0, kw))
                rank = _with_score(rank, top + 1, _add_products(offset[1], row_1, kw))
                rank = _with_score(rank, top + 2, _add_products(offset[2], row_2, kw))
                rank = _with_score(rank, top + 3, _add_products(offset[3], row_3, kw))
                ranks.row[day] = rank.row
                ranks.best[day] = rank.best
                ranks.second[day] = rank.second

    ranker: Callable[..., None] = rank_short_days
    return ranker


rank_two_slots = _ranker_of_short_days(TWO)
rank_four_slots = _ranker_of_short_days(FOUR)


@inner()
def _clear(ranks: Ranks) -> None:
    for day in range(TILE):
        ranks.row[day] = 0
        ranks.best[day] = FAR
        ranks.second[day] = FAR


@inner()
def _with_score(rank: _Rank, row: int, score: float) -> _Rank:
    """A day's rank once one more row is counted."""
    wins = score < rank.best
    best_row = np.float32(row) if wins else rank.row
    best = score if wins else rank.best
    loser = rank.best if wins else score
    return _Rank(best_row, best, min(loser, rank.second))


@inner()
def label_clear_days(
    ranks: Ranks, norms: Singles, reach_kw: float, slots: int, labels: Ints
) -> bool:
    """Write each day's best row or TOO_CLOSE, and return whether any was too close.

    With rounding = (slots + OTHER_ROUNDINGS) * EPSILON, a score, which is in kW squared, is off by
    at most rounding / 2 * |m| * (|g| + |m|). Two scores may both move, so
    a day is clear if they are twice that far apart. `norms` (TILE,) holds each |g|, `reach_kw`
    bounds |m|, and `labels` is (at most TILE,).
    """
    rounding = (slots + OTHER_ROUNDINGS) * EPSILON
    doubt_per_kw = np.float32(rounding * reach_kw)
    least_doubt = np.float32(doubt_per_kw * reach_kw + UNDERFLOW)
    has_close_calls = False
    for day in range(len(labels)):
        gap = ranks.second[day] - ranks.best[day]
        best_row = np.int32(ranks.row[day])
        is_clear = gap > doubt_per_kw * norms[day] + least_doubt
        labels[day] = best_row if is_clear else TOO_CLOSE
        has_close_calls |= not is_clear
    return has_close_calls
