"""The built-in remedies. Each is made from the game with the paper's centre."""

from dataclasses import replace
from typing import Any

import numpy as np

from stratfed.charging.schedulers.pools import Pools
from stratfed.game.game import Game
from stratfed.scenario.overrides import FINE_CLUSTERS
from stratfed.studies.defend.rating import given_rating
from stratfed.studies.defend.remedy import PAPER, NotApplicableError, Remedy
from stratfed.studies.defend.tuning import aligned_price

MOST_BLOCKS = 16
MOST_BLOCK_CLUSTERS = 16
"""So a day's code is 16 numbers of 4 bits."""
MAJORITY = "Most homes are honest, or liars pull in different directions."


def no_remedy(paper: Game) -> Remedy:
    """The paper's centre."""
    return Remedy(
        PAPER, {}, "Homes tell the truth, though lying would pay.", title="Scheduling alone"
    )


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
    return Remedy(
        "calibration",
        keys,
        assumes,
        needs_substation=True,
        title="Scheduling with a substation meter",
    )


def leave_one_out(paper: Game) -> Remedy:
    """Schedule each home from the others' reports."""
    if len(paper.homes) < 2:
        raise NotApplicableError("it needs two homes")
    keys = {"centre.leave_one_out": True, "centre.scope": "home"}
    return Remedy("leave-one-out", keys, "Homes do not collude. Each is scheduled on its own load.")


def alpha(paper: Game) -> Remedy:
    """Add the homes' bills to the centre's objective."""
    if paper.scenario.cars:
        raise NotApplicableError("it exists only in the paper's game")
    calendar = paper.calendar
    terms = [home.terms.on(days) for home, days in zip(paper.homes, calendar.places, strict=True)]
    scheduler = Pools(paper.scenario.centre, np.ones(len(terms)), terms, calendar.present)
    if any(pool.rule is None for pool in scheduler.pools):
        raise NotApplicableError(
            "these tariffs or windows need a convex solver for every day, too slow to search"
        )
    assumes = "Homes tell the centre their prices, and it weighs their bills too."
    return Remedy("alpha", {"centre.alpha": paper.scenario.defend.alpha}, assumes)


def aligned_tariff(paper: Game) -> Remedy:
    """Price each slot by what charging in it costs the grid."""
    _need_plain_bills(paper)
    price = aligned_price(paper)
    is_flat = np.ptp(price) == 0
    tariff = "flat tariff" if is_flat else "tariff that is dearer only at the feeder's peak"
    assumes = f"Every home moves to a {tariff}, and one that gains nothing by lying stays honest."
    keys = {"clients.price": price, "clients.price_mix": []}
    return Remedy(
        "aligned-tariff", keys, assumes, changes_prices=True, title="Scheduling with a new tariff"
    )


def blocks(paper: Game) -> Remedy:
    """A finer model, with a label for each block of the day."""
    plain = Remedy("", {}, "")
    return replace(_with_blocks(paper, plain), title="Scheduling with finer forecasts")


def blocks_and_calibration(paper: Game) -> Remedy:
    """The finer model, calibrated."""
    return _with_blocks(paper, calibration(paper))


def blocks_and_aligned_tariff(paper: Game) -> Remedy:
    """The finer model, under the aligned tariff."""
    return _with_blocks(paper, aligned_tariff(paper))


def guarantee(paper: Game) -> Remedy:
    """Bill so that no lie pays."""
    return _guaranteed(paper, Remedy("", {}, ""), "Guaranteed bills")


def calibration_and_guarantee(paper: Game) -> Remedy:
    """The guarantee, with estimates that reports and labels hardly move."""
    return _guaranteed(paper, calibration(paper), "Guaranteed bills with a substation meter")


def blocks_and_guarantee(paper: Game) -> Remedy:
    """The guarantee, with the finer model."""
    return _guaranteed(paper, blocks(paper), "Guaranteed bills with finer forecasts")


def live_limit(paper: Game) -> Remedy:
    """Hold the rating under a live meter."""
    assumes = "A meter at the substation shows the feeder's load every few seconds."
    live = Remedy("", {"centre.live_meter": True}, assumes, needs_substation=True)
    return _limited(paper, live, "Holding the rating with a live meter")


def forecast_limit(paper: Game) -> Remedy:
    """Hold the rating from the forecast, with a margin."""
    assumes = "Homes say how far their load has been from their forecasts, and stay within that."
    return _limited(
        paper,
        _with_blocks(paper, Remedy("", {}, assumes), FINE_CLUSTERS),
        "Holding the rating from forecasts",
    )


def _limited(paper: Game, other: Remedy, title: str) -> Remedy:
    rating = given_rating(paper.scenario)
    if not (paper.scenario.cars and rating):
        raise NotApplicableError("it needs real sessions")
    keys = other.keys | {"centre.limit_kw": rating.peak_kw, "centre.scope": "feeder"}
    return replace(_guaranteed(paper, replace(other, keys=keys), title), tunes_price_weight=False)


def _with_blocks(paper: Game, other: Remedy, most: int = MOST_BLOCK_CLUSTERS) -> Remedy:
    scenario = paper.scenario
    count = min(MOST_BLOCKS, scenario.data.slots // 2)
    if count < 2:
        raise NotApplicableError("it needs four slots")
    fewest_days = min(len(home.training_dates) for home in paper.homes)
    clusters = np.clip(fewest_days // scenario.model.min_days, 1, most)
    keys: dict[str, Any] = {
        "model.kind": "kmeans",
        "model.blocks": count,
        "model.clusters": int(clusters),
        "centre.aggregator": "recluster",
        "centre.scope": "feeder",
    }
    assumes = f"Homes label each of {count} parts of a day, which shows its rough shape."
    assumes = f"{assumes} {other.assumes}".strip()
    return replace(other, keys=keys | other.keys, assumes=assumes, reveals_more=True, title="")


def _guaranteed(paper: Game, other: Remedy, title: str) -> Remedy:
    _need_plain_bills(paper)
    if any(home.terms.delta for home in paper.homes):
        raise NotApplicableError("these homes' costs count their own load")
    keys = other.keys | {"centre.billing": "guarantee"}
    assumes = (
        "Chargers report what they drew, homes tell the centre their prices, and the operator pays "
        "the gap between the tariff and the guaranteed bills."
    )
    return replace(
        other,
        keys=keys,
        assumes=f"{assumes} {other.assumes}".strip(),
        changes_billing=True,
        tunes_price_weight=True,
        title=title,
    )


def _need_plain_bills(paper: Game) -> None:
    has_own_weights = paper.scenario.clients.weights is not None
    if has_own_weights or not all(home.pays_a_bill for home in paper.homes):
        raise NotApplicableError("these homes' costs are not plain bills")
