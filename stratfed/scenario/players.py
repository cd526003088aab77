"""Who chooses a noise: each home alone, a coalition together, and honest homes not at all."""

from stratfed.scenario.errors import InputError
from stratfed.scenario.schema import Scenario

Player = list[int]
"""The places of the homes that share one noise."""


def players_of(scenario: Scenario, ids: list[str]) -> list[Player]:
    """In order of their first homes."""
    places = list(range(len(ids)))
    coalition = _chosen(scenario.clients.coalition, places, ids, "clients.coalition")
    shares_only = isinstance(scenario.clients.honest, float)
    last_first = [place for place in places[::-1] if not (shares_only and place in coalition)]
    honest = _chosen(scenario.clients.honest, last_first, ids, "clients.honest")
    if both := honest & coalition:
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


def _chosen(homes: float | list[int | str], order: list[int], ids: list[str], key: str) -> set[int]:
    if isinstance(homes, list):
        return {place_of(home, ids, key) for home in homes}
    return set(order[: int(homes * len(ids) + 0.5)])
