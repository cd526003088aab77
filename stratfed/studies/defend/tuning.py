"""What remedies are tuned on: the training days alone, never the days that judge them."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.charging.waterfill import fill_within
from stratfed.game.game import Game
from stratfed.game.rolling import RollingRules
from stratfed.home.lie import Lie
from stratfed.studies.defend.remedy import Remedy

LEANS_KW = 0.05, 0.1, 0.14, 0.2, 0.28, 0.4, 0.56, 0.8
"""Price weights to try, times the standard deviation of the prices: kW for each home."""
PEAK_ALLOWANCE = 0.04
"""Of the mean daily peak: what the price weight may add to it. Beyond it, savings thin out."""
FEWEST_DAYS = 6
"""Of training. Fewer cannot be split again, into days to learn from and days to try on."""


def tuned(game: Game, remedy: Remedy) -> Game:
    """A game that has the remedy's keys, with the price weight chosen if the remedy asks."""
    if not (remedy.tunes_price_weight and game.scenario.cars and game.rules.owners):
        return game
    return game.changed({"centre.price_weight": chosen_price_weight(game)})


def chosen_price_weight(game: Game) -> float:
    """The largest that raises the training days' mean daily peak by no more than the allowance.

    `game` has the remedy in place, but for its weight.
    """
    period = game.rolling.federation.period
    training_days = period.refits[0]
    training_dates = period.dates[:training_days]
    spread = np.mean([home.prices.on(training_dates).std() for home in game.homes])
    played = game.rolling.played[game.rolling.played <= training_dates[-1]]
    if spread < 1e-9 or len(played) < FEWEST_DAYS:
        return 0.0

    def peak_kw(weight: float) -> float:
        scenario = game.scenario.replaced({"centre.price_weight": weight})
        whole = game.rolling
        rules = RollingRules(scenario, game.homes, whole.fleet, whole.feeder, game.threads, played)
        return float(rules.play(game.profile_of(Lie())[None]).realised_peak_kw[0])

    flattest_kw = peak_kw(0.0)
    chosen = 0.0
    for lean_kw in LEANS_KW:
        weight = float(f"{lean_kw / spread:.2g}")
        if peak_kw(weight) > flattest_kw + PEAK_ALLOWANCE * abs(flattest_kw):
            break
        chosen = weight
    return chosen


def aligned_price(game: Game) -> list[float]:
    """In proportion to the mean day's load once it is waterfilled, which is its marginal cost.

    In the paper's game, a kWh in the filled valley costs what homes now pay for charging. In
    rolling operation, the homes' own load costs them as much in all as it does now.
    """
    if game.scenario.cars:
        return _aligned_in_operation(game)
    training = game.training
    need = sum(home.terms.need for home in game.homes)
    shape = _marginal_cost(training.evaluator.load_kw.mean(axis=0), need)
    energy_kwh = need * 24 / len(shape)
    charging_bills = training.truthful.cost - training.evaluator.costs_without_charging()
    valley_price = abs(charging_bills.sum()) / energy_kwh if energy_kwh else 1.0
    return list((valley_price * shape).round(6).tolist())


def _aligned_in_operation(game: Game) -> list[float]:
    federation = game.rolling.federation
    training_days = federation.period.refits[0]
    mean_day_kw = np.zeros(game.scenario.data.slots)
    bills = 0.0  # a day's, over the hours in a slot
    for home in game.homes:
        is_training = np.isin(home.meter.dates, federation.period.dates[:training_days])
        if is_training.any():
            load_kw = home.meter.load_kw[is_training].clip(min=0)
            mean_day_kw += load_kw.mean(axis=0)
            bills += (home.prices.on(home.meter.dates[is_training]) * load_kw).sum(axis=1).mean()
    need = sum(own.history.need.sum() for own in federation.homes) / training_days
    shape = _marginal_cost(mean_day_kw, need)
    valley_price = abs(bills) / max(float(shape @ mean_day_kw), 1e-9)
    return list((valley_price * shape).round(6).tolist())


def _marginal_cost(base_kw: Floats, need: float) -> Floats:
    """(slots,): 1 in the valley that a need fills, and more where load stands above the water."""
    total_kw = base_kw + fill_within(base_kw, need, np.full_like(base_kw, need + 1))
    above_water = (total_kw - total_kw.min()) / max(np.abs(total_kw).mean(), 1e-9)
    return 1 + above_water
