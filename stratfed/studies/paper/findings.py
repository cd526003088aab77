"""The paper's five findings, each judged from a swept game. The thresholds are ours."""

from typing import Any

import numpy as np

from stratfed.studies.sweep.analysis import SweptGame

LARGE_FACTOR = 1.5
LITTLE = 0.01
FAR_CHEAPER = 0.2
NEAR_ONE = 1.1
NOTICEABLE = 0.001


def findings(games: dict[str, SweptGame]) -> list[dict[str, Any]]:
    """`games` holds the bundled scenarios paper-2, paper-variance, paper-3 and paper-4."""
    alone, two_slots, many_slots = games["paper-2"], games["paper-3"], games["paper-4"]
    return [
        _mean_pays(alone),
        _variance_adds_little(games["paper-variance"]),
        _centre_and_home(alone),
        _two_homes(two_slots),
        _many_slots(many_slots, two_slots),
    ]


def _finding(claim: str, holds: Any, *evidence: str) -> dict[str, Any]:
    return {"claim": claim, "holds": bool(holds), "evidence": list(evidence)}


def _mean_pays(swept: SweptGame) -> dict[str, Any]:
    truth, best = swept.game.truthful.cost[0], swept.column("mean_cost").min()
    return _finding(
        f"A noise mean cuts a lone home's cost by a large factor ({LARGE_FACTOR} or more).",
        truth >= LARGE_FACTOR * best and truth > best,
        f"The cost per day falls from {truth:.2f} to {best:.2f}.",
    )


def _variance_adds_little(swept: SweptGame) -> dict[str, Any]:
    costs = swept.column("mean_cost")
    without, with_variance = costs[0].min(), costs[1:].min()
    return _finding(
        f"Variance adds little or nothing (under {LITTLE:.0%} of the truthful cost).",
        without - with_variance < LITTLE * abs(swept.game.truthful.cost[0]),
        f"The least cost is {without:.3f} without variance and {with_variance:.3f} with it.",
    )


def _centre_and_home(swept: SweptGame) -> dict[str, Any]:
    truth, costs = swept.game.truthful, swept.column("mean_cost")
    cheaper = costs < truth.cost[0] - NOTICEABLE * abs(truth.cost[0])
    evidence, helps = [], {}
    for peak in "believed", "realised":
        peaks, honest = swept.column(f"{peak}_peak_kw"), getattr(truth, f"{peak}_peak_kw")
        lower = peaks < honest - NOTICEABLE * abs(honest)
        helps[peak] = (cheaper & lower).any() and lower[0, 0]
        evidence.append(
            f"{peak.capitalize()} peak: {np.count_nonzero(cheaper & lower):,} of {costs.size:,} "
            f"profiles lower both it and the cost; the most negative mean takes it from "
            f"{honest:.2f} to {peaks[0, 0]:.2f} kW."
        )
    at_best = swept.column("realised_peak_kw")[swept.stable].min()
    return _finding(
        "Some noise lowers both the home's cost and the peak the centre believes; so does a large "
        "negative mean lower that peak; yet the home's best lie raises the realised peak.",
        helps["believed"] and at_best > truth.realised_peak_kw,
        *evidence,
        f"The best lies take the realised peak from {truth.realised_peak_kw:.2f} to at least "
        f"{at_best:.2f} kW.",
    )


def _saving(swept: SweptGame) -> float:
    """At the dearest pure equilibrium, as a share of the truthful cost; zero without one."""
    truth, settled = swept.game.truthful.cost.mean(), swept.column("mean_cost")[swept.stable]
    return float((truth - settled.max()) / abs(truth)) if len(settled) and truth else 0.0


def _equilibria(swept: SweptGame) -> str:
    return (
        f"Pure equilibria: {swept.stable.sum():,}. Regions: {len(swept.regions)}. "
        f"The dearest saves {_saving(swept):.1%}."
    )


def _two_homes(swept: SweptGame) -> dict[str, Any]:
    anarchy = swept.summary["price_of_anarchy"]
    return _finding(
        f"Two homes at 2 slots have several pure equilibria, far cheaper than truth "
        f"({FAR_CHEAPER:.0%} or more), with a price of anarchy near 1 (at most {NEAR_ONE}).",
        swept.stable.sum() > 1
        and _saving(swept) >= FAR_CHEAPER
        and anarchy
        and anarchy <= NEAR_ONE,
        _equilibria(swept),
        f"The price of anarchy is {anarchy:.3f}." if anarchy else "No price of anarchy is defined.",
    )


def _many_slots(swept: SweptGame, two_slots: SweptGame) -> dict[str, Any]:
    return _finding(
        "At 48 slots the equilibria are cheaper than truth, with a smaller gain than at 2 slots.",
        0 < _saving(swept) < _saving(two_slots),
        _equilibria(swept),
        f"At 2 slots it saves {_saving(two_slots):.1%}.",
    )
