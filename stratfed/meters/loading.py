"""The homes that a scenario's `data` table asks for."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from stratfed.meters.meter import Meter
from stratfed.meters.slots import to_slots
from stratfed.meters.synthetic import ID_PREFIX, synthetic_meter
from stratfed.scenario import InputError
from stratfed.scenario.schema import MAX_HOMES, Data

DEFAULT_SYNTHETIC_HOMES = 8


def load_meters(data: Data, seed: int, frame: Any = None) -> list[Meter]:
    """The homes chosen by `data.homes`, as mean kW in `data.slots` slots.

    A pandas `frame` stands in for `data.path`.
    """
    if isinstance(data.homes, list):
        _check_listed_once(data.homes)
    if data.path is None and frame is None:
        return [
            synthetic_meter(number, data.synthetic_days, data.slots, seed)
            for number in _synthetic_numbers(data.homes)
        ]
    chosen = chosen_meters(data, frame)
    for meter in chosen:
        if not len(meter.dates):
            reasons = ", ".join(f"{days} {reason}" for reason, days in meter.left_out.items())
            raise InputError(
                f"{data.path or 'the data frame'}: home {meter.id!r} has no usable day "
                f"({reasons or 'no consumption rows'}). "
                "List the other homes in data.homes."
                + " If these are several homes' rows, set data.columns.home."
                * ("conflict" in reasons)
            )
    return [replace(meter, load_kw=to_slots(meter.load_kw, data.slots)) for meter in chosen]


def chosen_meters(data: Data, frame: Any = None) -> list[Meter]:
    """At their own intervals, even those without a usable day."""
    from stratfed.meters.files.read import read_meters

    meters = {own.id: own for own in read_meters(data.path if frame is None else frame, data)}
    return [
        meters[home] for home in _choose(list(meters), data.homes, str(data.path or "the data"))
    ]


def _check_listed_once(homes: list[str]) -> None:
    if not homes:
        raise InputError("data.homes is empty. List at least one id, or omit it.")
    home, times = Counter(homes).most_common(1)[0]
    if times > 1:
        raise InputError(f"data.homes lists {home!r} {times} times. List each home once.")


def _synthetic_numbers(homes: int | list[str] | None) -> Sequence[int]:
    if not isinstance(homes, list):
        return range(1, (homes or DEFAULT_SYNTHETIC_HOMES) + 1)
    numbers = []
    for home in homes:
        match = re.fullmatch(ID_PREFIX + "([1-9][0-9]{0,8})", home)
        if not match or int(match[1]) > MAX_HOMES:
            raise InputError(
                f"data.homes lists {home!r}, but without data.path the homes are "
                f"{ID_PREFIX}1 to {ID_PREFIX}{MAX_HOMES}. Use those ids, or give data.path."
            )
        numbers.append(int(match[1]))
    return numbers


def _choose(ids: list[str], homes: int | list[str] | None, source: str) -> list[str]:
    if isinstance(homes, list):
        known = set(ids)
        for home in homes:
            if home not in known:
                some = ", ".join(map(repr, ids[:8])) + (", ..." if len(ids) > 8 else "")
                raise InputError(
                    f"data.homes lists {home!r}, which is not in {source}. Use its ids: {some}"
                )
        return homes
    if homes is not None and homes > len(ids):
        raise InputError(
            f"data.homes = {homes}, but {source} has only {len(ids)}. Lower it, or omit it."
        )
    return ids[:homes]
