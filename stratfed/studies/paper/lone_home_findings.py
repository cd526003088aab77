"""The claims about one home, each judged on every home in turn. The thresholds are ours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stratfed.arrays import Flags, Floats
from stratfed.studies.paper.finding import Finding
from stratfed.studies.paper.lone_home import LoneHome, MeanGrid, is_least_only_on_edge
from stratfed.studies.paper.two_homes import share_of

LARGE_FACTOR = 1.5
"""The truthful cost over the least cost."""
LITTLE = 0.01
"""A saving, as a share of the truthful cost."""
CLOSE = 0.05
"""An excess, as a share of the least cost."""
NOTICEABLE = 0.001
"""Of the truthful value: a smaller change does not count as one."""
HOMES_TOLD = 2
"""Sentences give the numbers of the homes in the figures. The others are summed up."""
HOMES_NAMED = 8
"""More ids would swamp a sentence."""
MOST_NEGATIVE = 0, 0
"""The place of the most negative mean, since both axes ascend."""
NEXT_TO_MOST_NEGATIVE = 1, 1


@dataclass(frozen=True)
class _Case:
    """A claim judged on one home. `numbers` is a sentence without its subject."""

    home: str
    holds: bool
    on_edge: bool
    numbers: str


def mean_pays(homes: list[LoneHome]) -> Finding:
    """Finding 1."""
    cases = []
    for home in homes:
        grid = home.means
        is_cheaper = grid.truthful_cost > grid.least_cost
        cases.append(
            _Case(
                home.id,
                holds=is_cheaper and grid.truthful_cost >= LARGE_FACTOR * grid.least_cost,
                on_edge=is_least_only_on_edge(grid.cost, grid.tolerance),
                numbers=(
                    f"the cost per day falls from {grid.truthful_cost:.2f} to "
                    f"{grid.least_cost:.2f}."
                ),
            )
        )
    return _over_homes(
        f"A noise mean cuts a lone home's cost by a large factor ({LARGE_FACTOR} or more).",
        cases,
        overall=[f"The best mean saves {_spread([mean_saving(home) for home in homes])}."],
        edge="a larger mean may save more",
    )


def variance_saves_little(homes: list[LoneHome]) -> Finding:
    """Finding 2. Each mean is compared with itself, as no variance can beat the best mean."""
    cases = []
    for home in homes:
        grid = home.variance
        gain = grid.gain
        saving = variance_saving(home)
        matters = gain.max() > home.means.tolerance
        if matters:
            deviation, mean = np.unravel_index(gain.argmax(), gain.shape)
            numbers = (
                f"variance saves up to {saving:.1%}, with a deviation of "
                f"{grid.deviation_kw[deviation]:g} kW at a day mean of {grid.day_kw[mean]:g} kW."
            )
        else:
            numbers = "variance saves nothing."
        needs_largest_deviation = gain[:-1].max() < gain.max() - home.means.tolerance
        cases.append(_Case(home.id, saving < LITTLE, bool(needs_largest_deviation), numbers))
    draws = homes[0].variance.draws
    return _over_homes(
        f"At a fixed mean, variance saves little (under {LITTLE:.0%} of the truthful cost).",
        cases,
        overall=[
            f"Variance saves {_spread([variance_saving(home) for home in homes])}.",
            f"Each cost averages {draws:,} random draws, so small savings may be chance.",
        ],
        edge="a larger deviation may save more",
    )


def centre_and_home(homes: list[LoneHome]) -> Finding:
    """Finding 3, which has three parts."""
    cases = []
    helps_both = []
    looks_lower = []
    raises_peak = []
    for home in homes:
        grid = home.means
        believed_kw = grid.believed_peak_kw
        realised_kw = grid.realised_peak_kw
        after_best_lie_kw = realised_kw[grid.is_best].min()
        truthful_kw = realised_kw[grid.truth]

        helps_both.append(bool(lowers_both(grid, believed_kw).any()))
        looks_lower.append(bool(_below_truth(grid, believed_kw)[MOST_NEGATIVE]))
        raises_peak.append(bool(after_best_lie_kw > truthful_kw + NOTICEABLE * abs(truthful_kw)))
        cases.append(
            _Case(
                home.id,
                holds=helps_both[-1] and looks_lower[-1] and raises_peak[-1],
                on_edge=_peaks_rest_on_edge(grid),
                numbers=_peak_numbers(grid),
            )
        )
    parts = (
        f"The three parts hold for {sum(helps_both)}, {sum(looks_lower)} and {sum(raises_peak)} "
        f"of {len(homes)} homes."
    )
    return _over_homes(
        "Some noise lowers both the home's cost and the peak the centre believes; so does a "
        "large negative mean lower that peak; yet the home's best lie raises the realised peak.",
        cases,
        overall=[parts],
        edge="a larger mean may move the peaks further",
    )


def first_component_is_enough(homes: list[LoneHome]) -> Finding:
    """Finding 6."""
    cases = []
    for home in homes:
        grid = home.means
        excess = day_alone_excess(home)
        line_on_edge = is_least_only_on_edge(grid.cost_by_day_mean, grid.tolerance)
        cases.append(
            _Case(
                home.id,
                holds=excess <= CLOSE,
                on_edge=line_on_edge or is_least_only_on_edge(grid.cost, grid.tolerance),
                numbers=(
                    f"the day mean alone reaches {grid.cost_by_day_mean.min():.2f}, which is "
                    f"{excess:.1%} above {grid.least_cost:.2f}. The night mean alone reaches "
                    f"{grid.cost_by_night_mean.min():.2f}."
                ),
            )
        )
    night_is_close = [_night_alone_excess(home) <= CLOSE for home in homes]
    return _over_homes(
        f"The mean's first component alone comes close to the least cost (within {CLOSE:.0%}).",
        cases,
        overall=[
            f"The excess is {_spread([day_alone_excess(home) for home in homes])}.",
            f"The night mean alone comes close for {sum(night_is_close)} of {len(homes)} homes.",
        ],
        edge="a larger mean may change the excess",
    )


def mean_saving(home: LoneHome) -> float:
    """What the best mean saves, as a share of the truthful cost."""
    grid = home.means
    return share_of(grid.truthful_cost - grid.least_cost, grid.truthful_cost)


def variance_saving(home: LoneHome) -> float:
    """The most that variance saves at any fixed mean, as a share of the truthful cost."""
    return share_of(home.variance.gain.max(), home.means.truthful_cost)


def day_alone_excess(home: LoneHome) -> float:
    """How far the best day mean stays above the least cost, as a share of that cost."""
    grid = home.means
    return share_of(grid.cost_by_day_mean.min() - grid.least_cost, grid.least_cost)


def _night_alone_excess(home: LoneHome) -> float:
    grid = home.means
    return share_of(grid.cost_by_night_mean.min() - grid.least_cost, grid.least_cost)


def lowers_both(grid: MeanGrid, peaks_kw: Floats) -> Flags:
    """(day means, night means): where both the cost and these peaks are below truth's."""
    return _below_truth(grid, grid.cost) & _below_truth(grid, peaks_kw)


def _below_truth(grid: MeanGrid, values: Floats) -> Flags:
    truthful = float(values[grid.truth])
    return values < truthful - NOTICEABLE * abs(truthful)


def _peaks_rest_on_edge(grid: MeanGrid) -> bool:
    """Whether the believed peak still moves at the corner, or the best lies need the border."""
    believed_kw = grid.believed_peak_kw
    last_step_kw = abs(believed_kw[MOST_NEGATIVE] - believed_kw[NEXT_TO_MOST_NEGATIVE])
    still_moves = last_step_kw > NOTICEABLE * abs(believed_kw[grid.truth])

    realised_if_best_kw = np.where(grid.is_best, grid.realised_peak_kw, np.inf)
    tolerance_kw = NOTICEABLE * abs(grid.realised_peak_kw[grid.truth])
    return bool(still_moves) or is_least_only_on_edge(realised_if_best_kw, tolerance_kw)


def _peak_numbers(grid: MeanGrid) -> str:
    believed_kw = grid.believed_peak_kw
    realised_kw = grid.realised_peak_kw
    return (
        f"of {grid.cost.size:,} means, {lowers_both(grid, believed_kw).sum():,} lower the cost "
        f"and the believed peak, and {lowers_both(grid, realised_kw).sum():,} the cost and the "
        f"realised peak. The most negative takes the believed peak from "
        f"{believed_kw[grid.truth]:.2f} to {believed_kw[MOST_NEGATIVE]:.2f} kW, and the realised "
        f"peak from {realised_kw[grid.truth]:.2f} to {realised_kw[MOST_NEGATIVE]:.2f} kW. The "
        f"best lies take the realised peak to at least {realised_kw[grid.is_best].min():.2f} kW."
    )


def _over_homes(claim: str, cases: list[_Case], overall: list[str], edge: str) -> Finding:
    """`overall` sums up all the homes, and `edge` says what a wider grid could change."""
    holds_for = [case.home for case in cases if case.holds]
    fails_for = [case.home for case in cases if not case.holds]
    on_edge = [case.home for case in cases if case.on_edge]

    evidence = [f"Home {case.home}: {case.numbers}" for case in cases[:HOMES_TOLD]]
    evidence += overall
    if on_edge:
        evidence.append(f"This rests on the grid's edge for {_named(on_edge)}: {edge}.")
    if holds_for:
        verdict = f"Holds for {len(holds_for)} of {len(cases)} homes"
    else:
        verdict = f"Does not hold for any of {len(cases)} homes"
    return Finding(claim, not fails_for, verdict, evidence, holds_for, fails_for, on_edge)


def _named(homes: list[str]) -> str:
    if len(homes) == 1:
        return f"home {homes[0]}"
    if len(homes) > HOMES_NAMED:
        return f"{len(homes)} homes"
    return f"homes {', '.join(homes)}"


def _spread(shares: Sequence[float]) -> str:
    return (
        f"{min(shares):.1%} to {max(shares):.1%} over all homes, with a median of "
        f"{np.median(shares):.1%}"
    )
