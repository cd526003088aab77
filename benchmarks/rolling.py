"""Rolling operation: two real streets against ACN-Sim and CVXPY, and large synthetic ones."""

import sys
import warnings
from functools import partial

import numpy as np
from acnportal import algorithms

import stratfed
from benchmarks import data
from benchmarks.command import measure
from benchmarks.peers import acn_simulator, cvxpy_flattest_kw
from benchmarks.timing import best_time, duration, print_table
from stratfed.game.street import EQUAL_SHARES, PERFECT, TIMERS

BLOCKS = {"model.blocks": 16, "model.clusters": 16, "centre.aggregator": "recluster"}
CENTRES = {
    "The paper's K-means": {},
    "16 blocks": BLOCKS,
    "16 blocks, price weight 1": BLOCKS | {"centre.price_weight": 1},
}
ACN_CAP_KW = 25
A_YEAR = f"""
import stratfed, sys
stratfed.Game({{"cars": {{}}, "data.homes": int(sys.argv[1])}} | {BLOCKS}).truthful
"""


def play_seconds(game: stratfed.Game) -> float:
    """One profile on one thread. Each has new noise, so that nothing is remembered."""
    generator = np.random.default_rng(0)
    game.play(stratfed.Lie())
    return best_time(lambda: game.play(generator.uniform(-0.1, 0.1, game.noise_shape)))


def main() -> None:
    if data.present():
        _peaks()
        _limits()
        _against_peers()
    rows = []
    for homes in 32, 320:
        game = stratfed.Game({"cars": {}, "data.homes": homes} | BLOCKS)
        sessions = game.evaluator.sessions
        plugged_in = sessions.edges[-1] / (game.evaluator.period.days * 48)
        year_s = play_seconds(game)
        memory = measure(sys.executable, "-c", A_YEAR, homes).peak_mb
        rows.append([homes, f"{plugged_in:.0f}", duration(year_s), f"{memory:,.0f}"])
    print_table("Homes | Cars plugged in, on average | A year | Peak MB", rows)


def _peaks() -> None:
    cells: dict[str, list[str]] = {}
    for keys in data.STREETS.values():
        games = {name: stratfed.Game(keys | own) for name, own in CENTRES.items()}
        street = games["16 blocks"].evaluator.street
        charged = street.baselines()
        charged |= {n: g.evaluator.charge(g.profile_of(stratfed.Lie())) for n, g in games.items()}
        from_march = street.calendar.dates[street.calendar.dates >= np.datetime64("2013-03-01")]
        for name, own in charged.items():
            total_kw = street.load_kw + own.charging_kw
            peak_kw = street.timeline.mean_peak(total_kw, from_march)
            bill = 365 * own.outcome.cost.mean()
            cell = f"{peak_kw:.1f} | {street.highest(total_kw).kw:.1f} | {bill:.0f}"
            cells.setdefault(name, []).append(cell)
    header = [f"{name}: mean daily peak | Highest | Bill" for name in data.STREETS]
    print_table(" | ".join(["Charging", *header]), [[name, *own] for name, own in cells.items()])


def _under_limit(street: str, keys: dict, is_live: bool) -> stratfed.Game:
    limit = {"centre.limit_kw": data.RATINGS_KW[street], "centre.billing": "guarantee"}
    return stratfed.Game(keys | limit | {"centre.live_meter": is_live})


def _limits() -> None:
    rows = []
    for name, rating_kw in data.RATINGS_KW.items():
        for drivers, keys in ("erring", data.stated(name)), ("exact", data.STREETS[name]):
            games = {"`live-limit`": _under_limit(name, keys, True)}
            games["`forecast-limit`"] = _under_limit(name, keys, False)
            street = games["`live-limit`"].evaluator.street
            ways = {"Timers": street.baseline(TIMERS)}
            ways["Equal shares"] = street.baseline(EQUAL_SHARES, None, rating_kw)
            ways |= {n: g.evaluator.charge(g.profile_of(stratfed.Lie())) for n, g in games.items()}
            for way, own in ways.items():
                total_kw = (street.load_kw + own.charging_kw)[street.is_played]
                hours = street.timeline.hours * (total_kw > rating_kw + 1e-9).sum()
                tariff = own.outcome.cost.sum() - own.short_cost.sum() + street.operator_cost(own)
                figures = total_kw.max(), hours, 100 * own.outcome.short_share
                cells = "{:.1f} | {:.1f} | {:.2f}".format(*figures)
                rows.append([name, drivers, way, cells, f"{365 * tariff / len(street.owners):.0f}"])
    print_table("Street | Drivers | Charging | Highest | Hours over | Short, % | Tariff", rows)


def _against_peers() -> None:
    rows = []
    for name, keys in data.STREETS.items():
        game = stratfed.Game(keys | BLOCKS)
        street = game.evaluator.street
        least_laxity = algorithms.SortedSchedulingAlgo(algorithms.least_laxity_first)
        simulator = acn_simulator(street.sessions, street.timeline.hours, least_laxity, ACN_CAP_KW)
        with warnings.catch_warnings(action="ignore"):
            acn_s = best_time(simulator.run, 1)
        cvxpy_s = best_time(lambda s=street: cvxpy_flattest_kw(s.sessions, s.load_kw), 1)
        hindsight_s = best_time(partial(street.baseline, PERFECT))
        for what, theirs, ours in (
            ("`Game.play` against ACN-Sim", acn_s, play_seconds(game)),
            ("`live-limit`", acn_s, play_seconds(_under_limit(name, data.stated(name), True))),
            ("`forecast-limit`", acn_s, play_seconds(_under_limit(name, data.stated(name), False))),
            ("Hindsight against CVXPY", cvxpy_s, hindsight_s),
        ):
            rows.append([name, what, duration(theirs), duration(ours), f"{theirs / ours:.0f}"])
    print_table("Street | What | Theirs | Ours | Ratio", rows)
