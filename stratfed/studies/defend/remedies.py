"""The built-in remedies. Each is made from the game with the paper's centre."""

from typing import Any

import numpy as np

from stratfed.charging.schedule import Scheduler
from stratfed.charging.waterfill import waterfill
from stratfed.game.game import Game
from stratfed.studies.defend.remedy import PAPER, NotApplicableError, Remedy

MOST_BLOCKS = 16
MOST_BLOCK_CLUSTERS = 16
"""So a day's code is 16 numbers of 4 bits."""
MAJORITY = "Most homes are honest, or liars pull in different directions."


def no_remedy(paper: Game) -> Remedy:
    """The paper's centre."""
    return Remedy(PAPER, {}, "Homes report truthfully.")


def median(paper: Game) -> Remedy:
    """Aggregate by the median."""
    return Remedy("median", {"centre.aggregator": "median"}, MAJORITY)


def trimmed_mean(paper: Game) -> Remedy:
    """Aggregate by the trimmed mean."""
    return Remedy("trimmed-mean", {"centre.aggregator": "trimmed-mean"}, MAJORITY)


def clipping(paper: Game) -> Remedy:
    """Pull reports toward the median one."""
    return Remedy("clipping", {"centre.aggregator": "clipping"}, MAJORITY)


def calibration(paper: Game) -> Remedy:
    """Shift the estimates to the feeder's metered mean day."""
    keys = {
        "centre.calibrate": True,
        "centre.scope": "feeder",
        "centre.metering_error": paper.scenario.defend.metering_error,
    }
    assumes = "A meter at the substation gives the feeder's mean day, without charging."
    return Remedy("calibration", keys, assumes)


def leave_one_out(paper: Game) -> Remedy:
    """Schedule each home from the others' reports."""
    if len(paper.homes) < 2:
        raise NotApplicableError("it needs two homes")
    keys = {"centre.leave_one_out": True, "centre.scope": "home"}
    return Remedy("leave-one-out", keys, "Homes do not collude. Each is scheduled on its own load.")


def alpha(paper: Game) -> Remedy:
    """Add the homes' bills to the centre's objective."""
    alphas = np.ones(len(paper.homes))
    scheduler = Scheduler(
        paper.scenario.centre, alphas, paper.evaluator.terms, paper.calendar.present
    )
    if any(pool.rule is None for pool in scheduler.pools):
        raise NotApplicableError(
            "these tariffs or windows need a convex solver for every day, too slow to search"
        )
    assumes = "Homes tell the centre their prices, and it weighs their bills too."
    return Remedy("alpha", {"centre.alpha": paper.scenario.defend.alpha}, assumes)


def aligned_tariff(paper: Game) -> Remedy:
    """Price each slot by what charging in it costs the grid."""
    has_own_weights = paper.scenario.clients.weights is not None
    if has_own_weights or not all(home.pays_a_bill for home in paper.homes):
        raise NotApplicableError("these homes' costs are not plain bills")
    price = _aligned_price(paper.training)
    is_flat = np.ptp(price) == 0
    tariff = "flat tariff" if is_flat else "tariff that is dearer only at the feeder's peak"
    assumes = f"Every home moves to a {tariff}, and one that gains nothing by lying stays honest."
    keys = {"clients.price": price, "clients.price_mix": []}
    return Remedy("aligned-tariff", keys, assumes, changes_prices=True)


def blocks(paper: Game) -> Remedy:
    """A finer model, with a label for each block of the day."""
    return _with_blocks(paper, Remedy("", {}, "They report truthfully."))


def blocks_and_calibration(paper: Game) -> Remedy:
    """The finer model, calibrated."""
    return _with_blocks(paper, calibration(paper))


def blocks_and_aligned_tariff(paper: Game) -> Remedy:
    """The finer model, under the aligned tariff."""
    return _with_blocks(paper, aligned_tariff(paper))


def _with_blocks(paper: Game, other: Remedy) -> Remedy:
    scenario = paper.scenario
    count = min(MOST_BLOCKS, scenario.data.slots // 2)
    if count < 2:
        raise NotApplicableError("it needs four slots")
    fewest_days = min(len(home.training_kw) for home in paper.homes)
    clusters = np.clip(fewest_days // scenario.model.min_days, 1, MOST_BLOCK_CLUSTERS)
    keys: dict[str, Any] = {
        "model.kind": "kmeans",
        "model.blocks": count,
        "model.clusters": int(clusters),
        "centre.aggregator": "recluster",
        "centre.scope": "feeder",
    }
    assumes = f"Homes truthfully class {count} blocks of each day, which shows its rough shape."
    return Remedy("blocks", keys | other.keys, f"{assumes} {other.assumes}", other.changes_prices)


def _aligned_price(game: Game) -> list[float]:
    """In proportion to the mean day's load once it is waterfilled, which is its marginal cost.

    In the filled valley a kWh costs what homes now pay on average, so honest bills change little.
    """
    base_kw = game.evaluator.load_kw.mean(axis=0)
    need = sum(home.terms.need for home in game.homes)
    charging_kw = np.empty_like(base_kw)
    waterfill(base_kw, np.ones_like(base_kw), need, charging_kw)
    total_kw = base_kw + charging_kw

    energy_kwh = need * 24 / len(base_kw)
    charging_bills = game.truthful.cost - game.evaluator.costs_without_charging()
    valley_price = abs(charging_bills.sum()) / energy_kwh if energy_kwh else 1.0
    above_water = (total_kw - total_kw.min()) / max(np.abs(total_kw).mean(), 1e-9)
    return list((valley_price * (1 + above_water)).round(6).tolist())
