"""The claims about two homes, each judged at every bound on their lies. The thresholds are ours."""

from collections.abc import Callable

from stratfed.studies.paper.finding import Finding
from stratfed.studies.paper.two_homes import Equilibria, TwoHomes

FAR_CHEAPER = 0.2
"""A saving, as a share of the truthful cost."""
NEAR_ONE = 1.1
"""A price of anarchy."""


def far_cheaper(two_slots: TwoHomes) -> Finding:
    """Finding 4."""

    def holds_at(found: Equilibria) -> bool:
        if found.least_saving is None or found.price_of_anarchy is None:
            return False
        is_far_cheaper = found.least_saving >= FAR_CHEAPER
        return found.count > 1 and is_far_cheaper and found.price_of_anarchy <= NEAR_ONE

    anarchy = two_slots.shown.price_of_anarchy
    if anarchy is None:
        about_anarchy = "No price of anarchy is defined."
    else:
        about_anarchy = f"The price of anarchy is {anarchy:.3f}."
    claim = (
        "Two homes at 2 slots have several pure equilibria, far cheaper than truth "
        f"({FAR_CHEAPER:.0%} or more), with a price of anarchy near 1 (at most {NEAR_ONE})."
    )
    return _over_bounds(claim, two_slots, holds_at, about_anarchy)


def smaller_gain(many_slots: TwoHomes, two_slots: Equilibria) -> Finding:
    """Finding 5. Every bound at 48 slots is compared with the one grid of `two_slots`."""

    def holds_at(found: Equilibria) -> bool:
        if found.least_saving is None or two_slots.least_saving is None:
            return False
        return 0 < found.least_saving < two_slots.least_saving

    if two_slots.least_saving is None:
        comparison = "At 2 slots there is no pure equilibrium to compare with."
    else:
        comparison = f"At 2 slots it saves {two_slots.least_saving:.1%}."
    claim = (
        "At 48 slots the equilibria are cheaper than truth, with a smaller gain than at 2 slots."
    )
    return _over_bounds(claim, many_slots, holds_at, comparison)


def _over_bounds(
    claim: str, game: TwoHomes, holds_at: Callable[[Equilibria], bool], comparison: str
) -> Finding:
    """`comparison` is a sentence that follows the numbers of the figure's grid."""
    holds_for = [found.bound_kw for found in game.by_bound if holds_at(found)]
    fails_for = [found.bound_kw for found in game.by_bound if not holds_at(found)]
    on_edge = [found.bound_kw for found in game.by_bound if found.on_edge]

    savings = ", ".join(_saving_at(found) for found in game.by_bound)
    evidence = [_counts(game.shown), comparison, f"By bound, the dearest saves: {savings}."]
    if 0 < game.shown.on_edge == game.shown.count:
        evidence.append("The figure's saving rests on the grid's edge, where every equilibrium is.")
    if holds_for and fails_for:
        evidence.append(f"The claim holds at {_listed(holds_for)}, not at {_listed(fails_for)}.")
    if on_edge:
        evidence.append(f"Equilibria lie on the grid's edge at {_listed(on_edge)}.")

    holds = holds_at(game.shown)
    bounds = f"{len(holds_for)} of {len(game.by_bound)} bounds"
    if holds:
        verdict = f"Holds on the figure's grid, and at {bounds}"
    elif holds_for:
        verdict = f"Does not hold on the figure's grid, but does at {bounds}"
    else:
        verdict = f"Does not hold at any of {len(game.by_bound)} bounds"
    return Finding(claim, holds, verdict, evidence, holds_for, fails_for, on_edge)


def _counts(found: Equilibria) -> str:
    if found.least_saving is None:
        return f"At the figure's bound of {found.bound_kw:g} kW there is no pure equilibrium."
    return (
        f"Pure equilibria at the figure's bound of {found.bound_kw:g} kW: {found.count:,}, with "
        f"{found.on_edge:,} on its edge. Regions: {found.regions}. "
        f"The dearest saves {found.least_saving:.1%}."
    )


def _saving_at(found: Equilibria) -> str:
    if found.least_saving is None:
        return f"no pure equilibrium at {found.bound_kw:g} kW"
    return f"{found.least_saving:.1%} at {found.bound_kw:g} kW"


def _listed(bounds_kw: list[float]) -> str:
    return ", ".join(f"{bound_kw:g}" for bound_kw in bounds_kw) + " kW"
