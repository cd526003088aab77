"""The paper's five findings, each judged from a swept game. The thresholds are ours."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from stratfed.arrays import Flags, Floats
from stratfed.studies.sweep.analysis import SweptGame

LARGE_FACTOR = 1.5
"""The truthful cost over the least cost."""
LITTLE = 0.01
"""A saving, as a share of the truthful cost."""
FAR_CHEAPER = 0.2
"""A saving, as a share of the truthful cost."""
NEAR_ONE = 1.1
"""A price of anarchy."""
NOTICEABLE = 0.001
"""Of the truthful value: a smaller fall does not count as one."""


@dataclass(frozen=True)
class Finding:
    """One of the paper's claims, whether it holds here, and sentences that give the numbers."""

    claim: str
    holds: bool
    evidence: list[str]


def findings(games: dict[str, SweptGame]) -> list[dict[str, Any]]:
    """Each `Finding`, as JSON.

    `games` holds the bundled scenarios paper-2, paper-variance, paper-3 and paper-4.
    """
    alone = games["paper-2"]
    two_slots = games["paper-3"]
    many_slots = games["paper-4"]
    judged = [
        _mean_pays(alone),
        _variance_adds_little(games["paper-variance"]),
        _centre_and_home(alone),
        _two_homes(two_slots),
        _many_slots(many_slots, two_slots),
    ]
    return [asdict(finding) for finding in judged]


def _mean_pays(swept: SweptGame) -> Finding:
    truthful_cost = swept.game.truthful.cost[0]
    least_cost = swept.column("mean_cost").min()
    return Finding(
        claim=f"A noise mean cuts a lone home's cost by a large factor ({LARGE_FACTOR} or more).",
        holds=bool(truthful_cost >= LARGE_FACTOR * least_cost and truthful_cost > least_cost),
        evidence=[f"The cost per day falls from {truthful_cost:.2f} to {least_cost:.2f}."],
    )


def _variance_adds_little(swept: SweptGame) -> Finding:
    costs = swept.column("mean_cost")  # the first axis is the deviation, and starts at zero
    without = costs[0].min()
    with_variance = costs[1:].min()
    truthful_cost = swept.game.truthful.cost[0]
    return Finding(
        claim=f"Variance adds little or nothing (under {LITTLE:.0%} of the truthful cost).",
        holds=bool(without - with_variance < LITTLE * abs(truthful_cost)),
        evidence=[
            f"The least cost is {without:.3f} without variance and {with_variance:.3f} with it."
        ],
    )


def _centre_and_home(swept: SweptGame) -> Finding:
    truthful = swept.game.truthful
    believed_kw = swept.column("believed_peak_kw")
    realised_kw = swept.column("realised_peak_kw")
    is_cheaper = _noticeably_below(swept.column("mean_cost"), truthful.cost[0])
    looks_lower = _noticeably_below(believed_kw, truthful.believed_peak_kw)
    mildest_best_lie_kw = realised_kw[swept.stable].min()

    some_noise_helps_both = (is_cheaper & looks_lower).any()
    negative_mean_looks_lower = _at_most_negative_mean(looks_lower)
    best_lie_raises_peak = mildest_best_lie_kw > truthful.realised_peak_kw
    return Finding(
        claim=(
            "Some noise lowers both the home's cost and the peak the centre believes; so does a "
            "large negative mean lower that peak; yet the home's best lie raises the realised peak."
        ),
        holds=bool(some_noise_helps_both and negative_mean_looks_lower and best_lie_raises_peak),
        evidence=[
            _peak_evidence("Believed", believed_kw, truthful.believed_peak_kw, is_cheaper),
            _peak_evidence("Realised", realised_kw, truthful.realised_peak_kw, is_cheaper),
            f"The best lies take the realised peak from {truthful.realised_peak_kw:.2f} to at "
            f"least {mildest_best_lie_kw:.2f} kW.",
        ],
    )


def _noticeably_below(values: Floats, truthful: Floats) -> Flags:
    return values < truthful - NOTICEABLE * abs(truthful)


def _at_most_negative_mean(values: np.ndarray) -> Any:
    """Both of paper-2's axes start at their most negative value."""
    return values[0, 0]


def _peak_evidence(kind: str, peaks_kw: Floats, truthful_kw: Floats, is_cheaper: Flags) -> str:
    lowers_both = is_cheaper & _noticeably_below(peaks_kw, truthful_kw)
    return (
        f"{kind} peak: {np.count_nonzero(lowers_both):,} of {peaks_kw.size:,} "
        f"profiles lower both it and the cost; the most negative mean takes it from "
        f"{truthful_kw:.2f} to {_at_most_negative_mean(peaks_kw):.2f} kW."
    )


def _two_homes(swept: SweptGame) -> Finding:
    anarchy = swept.summary["price_of_anarchy"]
    if anarchy:
        is_near_one = anarchy <= NEAR_ONE
        about_anarchy = f"The price of anarchy is {anarchy:.3f}."
    else:
        is_near_one = False
        about_anarchy = "No price of anarchy is defined."
    has_several = swept.stable.sum() > 1
    return Finding(
        claim=(
            "Two homes at 2 slots have several pure equilibria, far cheaper than truth "
            f"({FAR_CHEAPER:.0%} or more), with a price of anarchy near 1 (at most {NEAR_ONE})."
        ),
        holds=bool(has_several and _saving(swept) >= FAR_CHEAPER and is_near_one),
        evidence=[_equilibria(swept), about_anarchy],
    )


def _many_slots(swept: SweptGame, two_slots: SweptGame) -> Finding:
    return Finding(
        claim=(
            "At 48 slots the equilibria are cheaper than truth, with a smaller gain than at 2 "
            "slots."
        ),
        holds=0 < _saving(swept) < _saving(two_slots),
        evidence=[_equilibria(swept), f"At 2 slots it saves {_saving(two_slots):.1%}."],
    )


def _saving(swept: SweptGame) -> float:
    """At the dearest pure equilibrium, as a share of the truthful cost; zero without one."""
    truthful_cost = swept.game.truthful.cost.mean()
    equilibrium_costs = swept.column("mean_cost")[swept.stable]
    if len(equilibrium_costs) == 0 or truthful_cost == 0:
        return 0.0
    return float((truthful_cost - equilibrium_costs.max()) / abs(truthful_cost))


def _equilibria(swept: SweptGame) -> str:
    return (
        f"Pure equilibria: {swept.stable.sum():,}. Regions: {len(swept.regions)}. "
        f"The dearest saves {_saving(swept):.1%}."
    )
