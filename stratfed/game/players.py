"""Who chooses a noise: each home alone, a coalition together, and honest homes not at all."""

from stratfed.scenario import InputError, Scenario
from stratfed.scenario.per_home import place_of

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


def _chosen(homes: float | list[int | str], order: list[int], ids: list[str], key: str) -> set[int]:
    if isinstance(homes, list):
        return {place_of(home, ids, key) for home in homes}
    return set(order[: int(homes * len(ids) + 0.5)])
