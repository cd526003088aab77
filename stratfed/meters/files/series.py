"""From stamped values, in any order and with gaps and repeats, to whole days."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from stratfed.arrays import Dates, Flags, Floats, Ints
from stratfed.meters.files.clock import Change, across_change, changes_in
from stratfed.meters.slots import MINUTES
from stratfed.scenario import InputError

DAYS_OF_A_NEW_INTERVAL = 7
"""A second interval is believed once it has lasted this long; before that it is damage."""


@dataclass(frozen=True)
class Grid:
    dates: Dates
    values: Floats = field(repr=False)
    """(days, intervals)."""
    incomplete: Dates
    conflicting: Dates


def usual_steps(minutes: Ints, source: str) -> list[int]:
    """The intervals in use, the commonest first."""
    gaps = np.diff(minutes if (minutes[1:] >= minutes[:-1]).all() else np.sort(minutes))
    counts = np.bincount(gaps[gaps != gaps[0]].clip(max=MINUTES), minlength=MINUTES + 1)
    counts[min(gaps[0], MINUTES)] += len(gaps) - counts.sum()
    counts[0] = 0
    usual = int(counts.argmax())
    if not usual or usual == MINUTES or MINUTES % usual:
        raise InputError(
            f"{source}: its times are not at even intervals within a day. Export those."
        )
    steps = np.flatnonzero(counts * np.arange(len(counts)) > (DAYS_OF_A_NEW_INTERVAL - 1) * MINUTES)
    return [usual, *(int(s) for s in steps if s != usual and s <= 60 and MINUTES % s == 0)]


def stamped_at_end(series: list[Ints], source: str, key: str) -> bool:
    """Exports cover whole days, so their first and last stamps tell."""
    votes = 0
    for minutes in series:
        step, first, last = usual_steps(minutes, source)[0], minutes.min(), minutes.max()
        votes += sum(int(at % MINUTES == 0) for at in (first - step, last))
        votes -= sum(int(at % MINUTES == 0) for at in (first, last + step))
    if not votes:
        raise InputError(
            f'{source}: its times could mark starts or ends. Set {key}.stamps to "start" or "end".'
        )
    return votes > 0


def whole_days(
    minutes: Ints,
    values: Floats,
    source: str,
    at_end: bool,
    changes: list[Change] | str | None,
    add: bool = True,
) -> Iterator[Grid]:
    """One grid for each interval in use. `changes` may be a time zone, or None if unknown."""
    if minutes[0] > minutes[-1]:  # newest first; order tells the passes of a repeated hour apart
        minutes, values = minutes[::-1], values[::-1]
    if (minutes[1:] < minutes[:-1]).any():
        order = np.argsort(minutes, kind="stable")
        minutes, values = minutes[order], values[order]
    steps = usual_steps(minutes, source)
    if at_end and steps[0] > 1 and not ((minutes[:100] + 1) % steps[0]).any():
        minutes = minutes + 1  # 00:29 for the half-hour's last minute
    day = (minutes - at_end) // MINUTES
    clock = minutes - day * MINUTES
    if not isinstance(changes, list):
        years = np.unique(day[:: MINUTES // steps[0]].astype("M8[D]").astype("M8[Y]"))
        changes = [c for year in years.astype(int) for c in changes_in(1970 + int(year), changes)]
    for step, rows in _by_step(day, clock, steps):
        yield _grid(day[rows], clock[rows], values[rows], step, at_end, changes, add)


def _by_step(day: Ints, clock: Ints, steps: list[int]) -> Iterator[tuple[int, Flags | slice]]:
    if len(steps) == 1:
        yield steps[0], slice(None)
        return
    _, starts, place = np.unique(day, return_index=True, return_inverse=True)
    own = np.gcd(np.gcd.reduceat(clock, starts), MINUTES)[place]
    own[~np.isin(own, steps)] = steps[0]
    yield from ((step, own == step) for step in steps if step in own)


def _grid(
    day: Ints,
    clock: Ints,
    values: Floats,
    step: int,
    at_end: bool,
    changes: list[Change],
    add: bool,
) -> Grid:
    width, seen = MINUTES // step, day[np.append(True, day[1:] != day[:-1])]
    if (missing := np.isnan(values)).any():
        day, clock, values = day[~missing], clock[~missing], values[~missing]
    stray = clock - (slot := clock // step) * step
    slot = (slot - 1).clip(min=0) if at_end else slot
    bounds = np.append(np.searchsorted(day, seen), len(day))
    sizes = np.diff(bounds)
    # Sparse days get no row, so memory follows the readings and not the calendar.
    full = (sizes >= width - 120 // step) & ~np.isin(seen, day[stray > 0])
    dates, kept = seen[full], np.repeat(full, sizes)
    cell = np.repeat(np.arange(len(dates)) * width, sizes[full]) + slot[kept]
    grid, conflicting = _placed(cell, values[kept], len(dates), width)
    odd = set(seen[sizes != width].tolist())
    for change in (change for change in changes if change.start // MINUTES in odd):
        row, at = np.searchsorted(dates, date := change.start // MINUTES), seen.searchsorted(date)
        if row < len(dates) and dates[row] == date:
            own = slice(bounds[at], bounds[at + 1])
            if mended := across_change(change, slot[own], values[own], step, at_end, add):
                grid[row : row + 1], conflicting[row : row + 1] = _placed(*mended, 1, width)
    good, dates = ~conflicting & ~np.isnan(grid).any(axis=1), dates.astype("M8[D]")
    incomplete = np.append(seen[~full].astype("M8[D]"), dates[~good & ~conflicting])
    return Grid(dates[good], grid if good.all() else grid[good], incomplete, dates[conflicting])


def _placed(cell: Ints, values: Floats, days: int, width: int) -> tuple[Floats, Flags]:
    grid, conflicting = np.full(days * width, np.nan), np.zeros(days, bool)
    grid[cell] = values
    conflicting[cell[grid[cell] != values] // width] = True
    return grid.reshape(days, width), conflicting
