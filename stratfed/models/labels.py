"""Each day's nearest row of a model; ties go to the lowest index.

`nearest_row` is the definition. To be fast, days are first scored side by side in single precision,
day g against row m as |m|^2 / 2 - g.m, and only those too close to call go through it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stratfed.arrays import Flags, Floats, Ints
from stratfed.compiled import compiled

Singles = NDArray[np.float32]
TILE = 368
"""A year of days, in whole vectors."""
FAR = np.float32(1e37)
EPSILON = 2.0**-23


class Tiled(NamedTuple):
    days_kw: Floats
    """(days, slots)."""
    tiles: Singles
    """(tiles, slots, TILE), zero-padded to whole tiles and to fours of slots."""
    norms: Singles
    """(tiles, TILE): each day's length."""


def label_days(days_kw: Floats, models: Floats) -> Ints:
    """(models, days) from (days, slots) and (models, clusters, slots)."""
    days = tiled(np.ascontiguousarray(days_kw))
    return label_tiled(days, np.ascontiguousarray(models), len(days_kw))


@compiled(reorder=False)
def nearest_row(day_kw: Floats, model: Floats) -> int:
    nearest, least = 0, np.inf
    for row in range(len(model)):
        distance = 0.0
        for slot in range(len(day_kw)):
            distance += (day_kw[slot] - model[row, slot]) ** 2
        if distance < least:
            nearest, least = row, distance
    return nearest


@compiled()  # Numba aligns its arrays for vector loads; NumPy does not
def tiled(days_kw: Floats) -> Tiled:
    days, slots = days_kw.shape
    tiles = np.zeros((-(-days // TILE), slots + -slots % 4, TILE), np.float32)
    norms = np.zeros((len(tiles), TILE), np.float32)
    for day in range(days):
        tile, place = divmod(day, TILE)
        square = 0.0
        for slot in range(slots):
            tiles[tile, slot, place] = days_kw[day, slot]
            square += days_kw[day, slot] ** 2
        norms[tile, place] = np.sqrt(square)
    return Tiled(days_kw, tiles, norms)


@compiled()
def label_tiled(days: Tiled, models: Floats, count: int) -> Ints:
    """(models, count): the labels of the first `count` days."""
    rows, offsets, longest = _single_rows(models)
    is_near, fours = _as_changes(rows, longest)
    labels = np.empty((len(models), count), np.int16)
    first = np.empty((rows.shape[1] * is_near.any(), TILE), np.float32)
    scores = np.empty((rows.shape[1], TILE), np.float32)
    ranks = np.empty((3, TILE), np.float32)
    # Twice the most that rounding can move a score, per unit of |m| (|g| + |m|).
    rounding = (models.shape[2] + 8) * EPSILON
    for tile in range(-(-count // TILE)):  # outermost, so a tile stays in cache for every model
        start, norms = tile * TILE, days.norms[tile]
        if len(first):
            _score(days.tiles[tile], rows[0], 0 * offsets[0], first[:0], fours[0], first)
        for model in range(len(models)):
            base = first if is_near[model] else first[:0]
            _score(days.tiles[tile], rows[model], offsets[model], base, fours[model], scores)
            _rank(scores, ranks)
            out = labels[model, start : start + TILE]
            slope = np.float32(rounding * longest[model])
            doubt = np.float32(slope * longest[model] + 1e-30)
            close = 0
            for day in range(len(out)):
                clear = ranks[2, day] - ranks[1, day] > slope * norms[day] + doubt
                out[day] = np.int32(ranks[0, day]) if clear else -1
                close += not clear
            for day in range(len(out) if close else 0):
                if out[day] < 0:
                    out[day] = nearest_row(days.days_kw[start + day], models[model])
    return labels


@compiled()
def _single_rows(models: Floats) -> tuple[Singles, Singles, Floats]:
    """Negated rows padded to fours, each row's |m|^2 / 2, and each model's longest |m|."""
    count, clusters, slots = models.shape
    rows = np.zeros((count, clusters + -clusters % 4, slots + -slots % 4), np.float32)
    offsets = np.full((count, rows.shape[1]), FAR)
    longest = np.zeros(count)
    for model in range(count):
        for row in range(clusters):
            square, step = 0.0, 0.0
            for slot in range(slots):
                value = models[model, row, slot]
                rows[model, row, slot] = -value
                square += value**2
                step += abs(value - models[model, max(row - 1, 0), slot])
            # Clipping often repeats a row, and a repeat never wins.
            offsets[model, row] = FAR if row and step == 0 else square / 2
            longest[model] = max(longest[model], np.sqrt(square))
    return rows, offsets, longest


@compiled()
def _as_changes(rows: Singles, longest: Floats) -> tuple[Flags, Flags]:
    """A search's models differ in few slots: rewrite those as their change from the first.

    Returns which models were rewritten, and each model's fours of slots that are to be scored.
    """
    count, clusters, slots = rows.shape
    is_near, fours = np.zeros(count, np.bool_), np.zeros((count, slots // 4), np.bool_)
    for model in range(1, count if slots > 16 else 0):
        for row in range(clusters):
            for slot in range(slots):
                fours[model, slot // 4] |= rows[model, row, slot] != rows[0, row, slot]
        is_near[model] = 8 * fours[model].sum() < slots
    for model in range(count):
        if is_near[model]:
            square = 0.0
            for row in range(clusters):
                for slot in range(slots):
                    rows[model, row, slot] -= rows[0, row, slot]
                    square += rows[model, row, slot] ** 2
            longest[model] = max(longest[model], longest[0]) + np.sqrt(square)
        else:
            fours[model] = True
    return is_near, fours


@compiled()
def _rank(scores: Singles, ranks: Singles) -> None:
    """Write each day's best row, best score and second-best score."""
    for day in range(TILE):
        ranks[0, day], ranks[1, day], ranks[2, day] = 0, FAR, FAR
    for k in range(0, len(scores), 4):
        for day in range(TILE):
            rank = ranks[0, day], ranks[1, day], ranks[2, day]
            rank = _ranked(rank, k, scores[k, day])
            rank = _ranked(rank, k + 1, scores[k + 1, day])
            rank = _ranked(rank, k + 2, scores[k + 2, day])
            ranks[0, day], ranks[1, day], ranks[2, day] = _ranked(rank, k + 3, scores[k + 3, day])


@compiled()
def _ranked(rank: tuple[Any, ...], row: int, score: float) -> tuple[Any, ...]:
    index, best, second = rank
    wins = score < best
    loser = best if wins else score
    return np.float32(row) if wins else index, score if wins else best, min(loser, second)


@compiled(reorder=False)
def _score(
    tile: Singles, rows: Singles, offsets: Singles, base: Singles, fours: Flags, scores: Singles
) -> None:
    # Four rows by four slots at a time: sixteen multiply-adds for each four stores.
    for k in range(0, len(rows), 4):
        for row in range(k, k + 4):
            offset = offsets[row]
            if len(base):
                for day in range(TILE):
                    scores[row, day] = base[row, day] + offset
            else:
                for day in range(TILE):
                    scores[row, day] = offset
        for j in range(0, len(tile), 4):
            if not fours[j // 4]:
                continue
            a, b = _four(rows, k, j), _four(rows, k + 1, j)
            c, d = _four(rows, k + 2, j), _four(rows, k + 3, j)
            for day in range(TILE):
                g = tile[j, day], tile[j + 1, day], tile[j + 2, day], tile[j + 3, day]
                scores[k, day] = _add_products(scores[k, day], a, g)
                scores[k + 1, day] = _add_products(scores[k + 1, day], b, g)
                scores[k + 2, day] = _add_products(scores[k + 2, day], c, g)
                scores[k + 3, day] = _add_products(scores[k + 3, day], d, g)


@compiled(reorder=False)
def _four(rows: Singles, row: int, slot: int) -> tuple[float, ...]:
    return rows[row, slot], rows[row, slot + 1], rows[row, slot + 2], rows[row, slot + 3]


@compiled(reorder=False)
def _add_products(total: float, m: tuple[float, ...], g: tuple[float, ...]) -> float:
    return total + m[0] * g[0] + m[1] * g[1] + m[2] * g[2] + m[3] * g[3]
