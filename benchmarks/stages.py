"""Each open stage and each limit, through Python and through Flower, on two sizes of street."""

from functools import partial

import numpy as np

import stratfed
from benchmarks.options import EXAMPLES
from benchmarks.timing import best_time, duration, print_table

SMALL = 3
LARGE = 30
LIMIT_KW_A_HOME = 2.0
CARS = {"cars": {}}
ERRING = {"cars": {"mistakes": 1.0}, "centre.billing": "guarantee"}
STAGES = {
    "None": {},
    "Your forecaster": {"model.forecast": f"{EXAMPLES}/forecast.py:last_week"},
    "Your model": {"model.kind": f"{EXAMPLES}/pca.py:FederatedPCA"},
    "Your payment": {"centre.payment": f"{EXAMPLES}/feeder_score.py:score"},
    "Your billing": {"centre.billing": stratfed.Ledger.tariff_cost},
    "Your cost": {"clients.cost": f"{EXAMPLES}/plugins.py:demand_charge"},
    "Your scheduler": {"centre.scheduler": f"{EXAMPLES}/scheduler.py:waterfilling"},
    "Cars": CARS,
    "Cars, your scheduler": CARS | {"centre.scheduler": f"{EXAMPLES}/scheduler.py:waterfilling"},
    "Erring drivers, a live limit": ERRING | {"centre.live_meter": True},
    "Erring drivers, a forecast limit": ERRING | {"centre.live_meter": False},
}


def game_with(keys: dict, homes: int) -> stratfed.Game:
    limit = {"centre.limit_kw": LIMIT_KW_A_HOME * homes} if "centre.live_meter" in keys else {}
    return stratfed.Game(keys | limit | {"data.homes": homes})


def play_seconds(game: stratfed.Game) -> float:
    """One profile, with new noise each time, so that nothing is remembered."""
    generator = np.random.default_rng(0)
    return best_time(lambda: game.play(generator.uniform(-0.1, 0.1, game.noise_shape)), 3)


def row_of(name: str) -> list[str]:
    small, large = (game_with(STAGES[name], homes) for homes in (SMALL, LARGE))
    times = [play_seconds(small), play_seconds(large)]
    times.append(best_time(partial(small.best_response, 0, np.zeros(small.noise_shape)), 1))
    times.append(best_time(partial(stratfed.run, large), 1))
    return [name, *map(duration, times)]


def main() -> None:
    header = f"`play`, {SMALL} homes | `play`, {LARGE} | `best_response`, {SMALL} | `run`, {LARGE}"
    print_table(f"Stage | {header}", map(row_of, STAGES))
