"""A swept game's equilibria and what they cost, as JSON. Costs and regrets are per day."""

from typing import TYPE_CHECKING, Any

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.studies.sweep import finite
from stratfed.studies.sweep.grid import VARIANCE, Axis

if TYPE_CHECKING:
    from stratfed.studies.sweep.analysis import SweptGame

MAX_REGIONS = 100
"""Our limit on the regions that are listed, to keep result.json small."""
REGIONS_WITH_INTERVALS = 3
"""Only the cheapest few get an interval, since each replays many profiles day by day."""
RIVALS = 40
"""How many of a home's cheapest deviations its bootstrap interval looks at."""
MAX_MIXED_PROFILES = 4_000_000
"""Our limit on the search for a mixed equilibrium: 2,000 strategies for each of two players."""


def summarise(swept: "SweptGame") -> dict[str, Any]:
    """One entry of "games" in result.json. Its fronts are lists of the table's rows."""
    mean_cost = swept.column("mean_cost")
    least_cost = mean_cost.min()
    equilibrium_costs = mean_cost[swept.stable]
    has_pure = len(equilibrium_costs) > 0

    price_of_anarchy = None
    price_of_stability = None
    if has_pure and least_cost > 0:  # the ratios mean nothing when homes are paid
        price_of_anarchy = float(equilibrium_costs.max() / least_cost)
        price_of_stability = float(equilibrium_costs.min() / least_cost)

    regions = [
        _region(swept, members, with_intervals=rank < REGIONS_WITH_INTERVALS)
        for rank, members in enumerate(swept.regions[:MAX_REGIONS])
    ]
    player_costs = [swept.column(f"cost_{home}") for home in swept.player_ids]
    return {
        "setting": swept.setting,
        "players": swept.player_ids,
        "tolerance": swept.tolerance.tolist(),
        "truthful": swept.game.truthful.as_json(swept.game.ids),
        "pure_equilibria": len(equilibrium_costs),
        "region_count": len(swept.regions),
        "regions": regions,
        "mixed": None if has_pure else _mixed(swept),
        "social_optimum": swept.point(int(mean_cost.argmin())),
        "price_of_anarchy": price_of_anarchy,
        "price_of_stability": price_of_stability,
        "pareto_front": _front_rows(swept, player_costs),
        "cost_and_peak_front": _front_rows(swept, [mean_cost, swept.column("realised_peak_kw")]),
    }


def _front_rows(swept: "SweptGame", costs: list[Floats]) -> list[int]:
    indices = finite.pareto_front(costs)
    return swept.column("profile").flat[indices].tolist()


def _region(swept: "SweptGame", members: Ints, with_intervals: bool) -> dict[str, Any]:
    """`members` are a region's indices, cheapest first."""
    spans = {}
    on_edge = False
    for axis, places in zip(swept.axes, np.unravel_index(members, swept.shape), strict=True):
        if not axis.is_numeric:  # per-home lists have no order but the axis's own, and no edge
            spans[axis.name] = axis.column[[places.min(), places.max()]].tolist()
            continue
        values = axis.column[places]
        low = values.min().item()
        high = values.max().item()
        spans[axis.name] = [low, high]
        if _reaches_edge(axis, low, high):
            on_edge = True
    for name in "mean_cost", "realised_peak_kw":
        values = swept.column(name).flat[members]
        spans[name] = [float(values.min()), float(values.max())]

    cheapest = int(members[0])
    players = range(len(swept.players))
    intervals = None
    if with_intervals:
        intervals = [_regret_interval(swept, cheapest, player) for player in players]
    return {
        "profiles": len(members),
        "spans": spans,
        "on_edge": on_edge,
        "cheapest": swept.point(cheapest),
        "regret": [_regret(swept, cheapest, player) for player in players],
        "regret_interval": intervals,
    }


def _reaches_edge(axis: Axis, low: float, high: float) -> bool:
    """Whether a span touches an end of the axis that a wider grid could move."""
    if len(axis.column) == 1:
        return False
    is_zero_variance = axis.spec.key == VARIANCE and low == 0  # no grid can go below that
    at_bottom = low == axis.column.min() and not is_zero_variance
    at_top = high == axis.column.max()
    return bool(at_bottom or at_top)


def _over_own_strategies(swept: "SweptGame", name: str, index: int, player: int) -> np.ndarray:
    """(the player's strategies,): a column's values as the player alone moves from a profile."""
    cut: list[Any] = list(np.unravel_index(index, swept.shape))
    for number in swept.axes_of[player]:
        cut[number] = slice(None)
    return swept.column(name)[tuple(cut)].ravel()


def _regret(swept: "SweptGame", index: int, player: int) -> float:
    name = f"cost_{swept.player_ids[player]}"
    best_response_cost = _over_own_strategies(swept, name, index, player).min()
    return float(swept.column(name).flat[index] - best_response_cost)


def _regret_interval(swept: "SweptGame", index: int, player: int) -> list[float]:
    costs = _over_own_strategies(swept, f"cost_{swept.player_ids[player]}", index, player)
    rows = _over_own_strategies(swept, "profile", index, player)
    rival_rows = rows[np.argsort(costs, kind="stable")[:RIVALS]]
    own_row = swept.column("profile").flat[index]
    daily = _daily_costs(swept, np.append(own_row, rival_rows), swept.players[player])
    return finite.regret_interval(own=daily[0], deviations=daily[1:], seed=swept.game.scenario.seed)


def _daily_costs(swept: "SweptGame", rows: Ints, home: int) -> Floats:
    """(rows, the home's days). The table holds only means, so these rows are played again."""
    daily = np.empty((len(rows), swept.game.calendar.present[home].sum()))
    cells = rows // swept.grid.per_cell
    spans_cells = any(axis.spec.key == VARIANCE for axis in swept.axes)
    for cell in np.unique(cells):
        game = swept.tabulator.game_of(int(cell)) if spans_cells else swept.game
        in_cell = cells == cell
        profiles = swept.grid.noise_of(game, rows[in_cell])
        costs = np.array([game.detail(profile).daily_cost[home] for profile in profiles])
        daily[in_cell] = costs[:, game.calendar.present[home]]
    return daily


def _mixed(swept: "SweptGame") -> dict[str, Any] | None:
    """A mixed equilibrium, if the game has two players, is small, and one is found."""
    if len(swept.players) != 2 or swept.costs[0].size > MAX_MIXED_PROFILES:
        return None
    equilibrium = finite.mixed_equilibrium(swept.costs)
    if equilibrium is None:
        return None
    first, second = equilibrium
    return {
        "strategies": [_support(swept, 0, first), _support(swept, 1, second)],
        "cost": [float(first @ cost @ second) for cost in swept.costs],
        "regret": finite.mixed_regret(swept.costs, first, second),
    }


def _support(swept: "SweptGame", player: int, probabilities: Floats) -> list[dict[str, Any]]:
    """The strategies that a player ever plays, each with its probability."""
    return [
        {"probability": float(probabilities[number])} | swept.strategy(player, number)
        for number in np.flatnonzero(probabilities)
    ]
