"""Who chooses a noise: each home alone, a coalition together, and honest homes not at all."""

from stratfed.scenario.errors import InputError
from stratfed.scenario.schema import Scenario

Player = list[int]
"""The places of the homes that share one noise."""


def players_of(scenario: Scenario, ids: list[str], owners: list[int] | None = None) -> list[Player]:
    """The players among the homes with these ids, in order of their first homes.

    Where only some homes have a car, `owners` are their places. Shares are then of those.
    """
    places = list(range(len(ids))) if owners is None else owners
    coalition = _listed(scenario.clients.coalition, ids, "clients.coalition") & set(places)
    coalition |= _first_share(scenario.clients.coalition, places, len(places))
    others_from_the_end = [place for place in reversed(places) if place not in coalition]
    honest = _listed(scenario.clients.honest, ids, "clients.honest")
    honest |= _first_share(scenario.clients.honest, others_from_the_end, len(places))
    both = honest & coalition
    if both:
        raise InputError(
            f"clients.honest and clients.coalition both hold home {ids[min(both)]!r}. "
            "Remove it from one."
        )
    taken = honest | coalition
    alone = [[place] for place in places if place not in taken]
    return sorted([*alone, sorted(coalition)] if coalition else alone)


def place_of(home: int | str, ids: list[str], key: str) -> int:
    """A home's place, from its place or its id."""
    if home in ids:
        return ids.index(str(home))
    if isinstance(home, int) and 0 <= home < len(ids):
        return home
    raise InputError(
        f"{key} names home {home!r}, which is not there. Give a place from 0 to {len(ids) - 1}, "
        f"or an id in quotes such as {ids[0]!r}."
    )


def count_of(share: float, homes: int) -> int:
    """How many homes a share of them is. A half rounds up."""
    return int(share * homes + 0.5)


def _listed(homes: float | list[int | str], ids: list[str], key: str) -> set[int]:
    """The places of the homes, if they are given as a list."""
    return {place_of(home, ids, key) for home in homes} if isinstance(homes, list) else set()


def _first_share(homes: float | list[int | str], order: list[int], out_of: int) -> set[int]:
    """The first places in `order`, if the homes are given as a share."""
    return set() if isinstance(homes, list) else set(order[: count_of(homes, out_of)])
