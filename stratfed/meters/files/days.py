"""From the days that files hold to each home's complete days. Nothing is filled in."""

import math
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from stratfed.arrays import Dates, Floats
from stratfed.meters.files import names
from stratfed.meters.meter import Meter
from stratfed.scenario import InputError
from stratfed.scenario.schema import MAX_DAYS, Data


def _no_dates() -> Dates:
    return np.empty(0, "M8[D]")


@dataclass(frozen=True)
class Part:
    """Some days of one channel of one home, in any order and with repeats."""

    home: str
    kind: str
    dates: Dates
    load_kw: Floats = field(repr=False)
    """(days, intervals), NaN where a reading is missing."""
    layout: str
    incomplete: Dates = field(default_factory=_no_dates)
    conflicting: Dates = field(default_factory=_no_dates)
    register: str = ""
    """Registers of one kind are added."""

    @staticmethod
    def unused(home: str, channel: str, kind: str) -> "Part":
        key = {names.CONTROLLED: "data.controlled_load", names.SOLAR: "data.net_of_solar"}.get(kind)
        said = f"{channel} is not used" + (f" ({kind}: see {key})" if key else "")
        return Part(home, names.UNUSED, _no_dates(), np.empty((0, 1)), said)


def is_wanted(kind: str, data: Data) -> bool:
    chosen = {names.CONTROLLED: data.controlled_load, names.SOLAR: data.net_of_solar}
    return kind == names.CONSUMPTION or chosen.get(kind, False)


def complete_days(home: str, parts: list[Part], source: object) -> Meter:
    """Channels are matched by date. A day that is left out counts once, under one reason."""
    layout = tuple(dict.fromkeys(part.layout for part in parts if part.layout))
    channels: dict[tuple[str, str], list[Part]] = {}
    for part in parts:
        channels.setdefault((part.kind, part.register), []).append(part)
    channels.pop((names.UNUSED, ""), None)
    if not (main := [p for p in parts if p.kind == names.CONSUMPTION]):
        return Meter(home, _no_dates(), np.empty((0, 1)), {}, layout)
    seen = np.unique(
        np.concatenate([d for p in main for d in (p.dates, p.incomplete, p.conflicting)])
    )
    if len(seen) > MAX_DAYS:
        raise InputError(f"{source}: home {home!r} has over {MAX_DAYS:,} days, the limit.")
    widths = [p.load_kw.shape[1] for own in channels.values() for p in own if p.layout]
    merged = {key: _one_row_a_day(own, math.gcd(*widths) or 1) for key, own in channels.items()}
    conflicting = np.intersect1d(seen, np.concatenate([own[2] for own in merged.values()]))
    dates = reduce(np.intersect1d, (own[0] for own in merged.values()))
    load_kw, used = None, np.zeros(len(dates), bool)
    for (kind, _), (own_dates, own_kw, _) in merged.items():
        own_kw = own_kw if len(own_dates) == len(dates) else own_kw[own_dates.searchsorted(dates)]
        used |= kind == names.CONSUMPTION and own_kw.any(axis=1)
        is_taken_off = kind == names.SOLAR and own_kw.max(initial=0) > 0  # some write it negative
        own_kw = -own_kw if is_taken_off else own_kw
        load_kw = own_kw if load_kw is None else load_kw + own_kw
    counts = {
        "incomplete": len(seen) - len(dates) - len(conflicting),
        "all zero": int(np.count_nonzero(~used)),
        "conflicting duplicates": len(conflicting),
    }
    left_out = {reason: count for reason, count in counts.items() if count}
    kept = np.asarray(load_kw) if used.all() else np.asarray(load_kw)[used]
    return Meter(home, dates[used], np.require(kept, requirements=["C", "W"]), left_out, layout)


def _one_row_a_day(parts: list[Part], width: int) -> tuple[Dates, Floats, Dates]:
    """The complete days, their readings, and the days whose rows disagree."""
    dates = np.concatenate([part.dates for part in parts])
    rows = [_coarsened(part.load_kw, width) for part in parts]
    load_kw = np.concatenate(rows) if len(rows) > 1 else rows[0]
    conflicting = np.concatenate([part.conflicting for part in parts])
    if (dates[1:] <= dates[:-1]).any():
        order = np.argsort(dates, kind="stable")
        dates, load_kw = dates[order], load_kw[order]
        again = np.flatnonzero(dates[1:] == dates[:-1]) + 1
        same = np.isclose(load_kw[again], load_kw[again - 1], 1e-12, 0, equal_nan=True).all(axis=1)
        conflicting = np.append(conflicting, dates[again[~same]])
        dates, load_kw = np.delete(dates, again), np.delete(load_kw, again, axis=0)
    good = ~np.isnan(load_kw).any(axis=1) & ~np.isin(dates, conflicting)
    return (
        (dates, load_kw, conflicting) if good.all() else (dates[good], load_kw[good], conflicting)
    )


def _coarsened(load_kw: Floats, width: int) -> Floats:
    days, own = load_kw.shape
    if own == width:
        return load_kw
    if own < width:  # a part with no day, or with one that is incomplete
        return np.broadcast_to(load_kw, (days, width))
    return load_kw.reshape(days, width, own // width).mean(axis=2)
