"""Each day's *label*: the nearest row of a model. Ties go to the lowest index.

`nearest_row` is the definition, and `label_days` applies it to many days and models. To be fast,
days are first scored side by side in single precision (see `_scoring`), and only those too close to
call go through the definition. The labels are the same either way.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.compiled import compiled, inner
from stratfed.models._scoring import (
    FOUR,
    TILE,
    TOO_CLOSE,
    TWO,
    Ranks,
    Singles,
    label_clear_days,
    rank_four_slots,
    rank_scores,
    rank_two_slots,
    round_up,
    score_tile,
    single_models,
)

FEW_DAYS = 24
"""So few are labelled by the definition sooner than a whole tile is scored."""


@inner()
def nearest_row(day_kw: Floats, model: Floats) -> int:
    """The row of a model (clusters, slots) at the least Euclidean distance from a day (slots,)."""
    nearest = 0
    least_square = np.inf
    for row in range(len(model)):
        square = 0.0
        for slot in range(len(day_kw)):
            square += (day_kw[slot] - model[row, slot]) ** 2
        if square < least_square:
            nearest = row
            least_square = square
    return nearest


def label_days(days_kw: Floats, models: Floats) -> Ints:
    """The nearest row of every model to every day.

    Args:
        days_kw: (days, slots).
        models: (models, clusters, slots), in kW.

    Returns:
        (models, days).

    Example:
        >>> model = np.array([[0.0, 0.0], [2.0, 2.0]])
        >>> label_days(np.array([[1.5, 2.0], [1.0, 1.0]]), model[None]).tolist()
        [[1, 0]]
    """
    days = tiled(np.ascontiguousarray(days_kw))
    return label_tiled(days, np.ascontiguousarray(models), len(days_kw))


class Tiled(NamedTuple):
    """Days laid out for scoring: cut into *tiles* of TILE days, with the days side by side."""

    days_kw: Floats
    """(days, slots), as given."""
    tiles: Singles
    """(tiles, slots, TILE) in kW, zero-padded to whole tiles and to fours of slots."""
    norms: Singles
    """(tiles, TILE): each day's Euclidean length, in kW."""


@compiled()  # Numba aligns its arrays for vector loads; NumPy does not
def tiled(days_kw: Floats) -> Tiled:
    """Lay days (days, slots) out once, for any number of calls to `label_tiled`."""
    days, slots = days_kw.shape
    tile_count = round_up(days, TILE) // TILE
    tiles = np.zeros((tile_count, round_up(slots, FOUR), TILE), np.float32)
    norms = np.zeros((tile_count, TILE), np.float32)
    for day in range(days):
        tile = np.uint64(day) // np.uint64(TILE)  # unsigned, which is much quicker in Numba
        place = np.uint64(day) % np.uint64(TILE)
        square = 0.0
        for slot in range(slots):
            tiles[tile, slot, place] = days_kw[day, slot]
            square += days_kw[day, slot] ** 2
        norms[tile, place] = np.sqrt(square)
    return Tiled(days_kw, tiles, norms)


@compiled()
def label_tiled(days: Tiled, models: Floats, count: int) -> Ints:
    """The labels (models, count) of the first `count` days. `models` is as in `label_days`."""
    labels = np.empty((len(models), count), np.int16)
    if count <= FEW_DAYS:
        for model in range(len(models)):
            for day in range(count):
                labels[model, day] = nearest_row(days.days_kw[day], models[model])
        return labels

    rows, offsets, is_change, scored_fours, reach_kw = single_models(models)
    slots = models.shape[2]
    scores = np.empty((rows.shape[1], TILE), np.float32)
    first_products = np.empty((rows.shape[1], TILE), np.float32)
    no_offsets = np.zeros(rows.shape[1], np.float32)
    no_products = scores[:0]
    has_changes = is_change.any()
    ranks = Ranks(
        row=np.empty(TILE, np.float32),
        best=np.empty(TILE, np.float32),
        second=np.empty(TILE, np.float32),
    )

    # Tiles are outermost, so that one stays in the cache for every model.
    for start in range(0, count, TILE):
        tile = days.tiles[start // TILE]
        norms = days.norms[start // TILE]
        if has_changes:
            score_tile(tile, rows[0], no_offsets, no_products, scored_fours[0], first_products)

        for model in range(len(models)):
            if slots <= TWO:
                rank_two_slots(tile, rows[model], offsets[model], ranks)
            elif slots <= FOUR:
                rank_four_slots(tile, rows[model], offsets[model], ranks)
            else:
                products = first_products if is_change[model] else no_products
                score_tile(tile, rows[model], offsets[model], products, scored_fours[model], scores)
                rank_scores(scores, ranks)

            tile_labels = labels[model, start : start + TILE]
            has_close_calls = label_clear_days(ranks, norms, reach_kw[model], slots, tile_labels)
            if has_close_calls:
                for place in range(len(tile_labels)):
                    if tile_labels[place] == TOO_CLOSE:
                        tile_labels[place] = nearest_row(days.days_kw[start + place], models[model])
    return labels
