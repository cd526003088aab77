"""One of the paper's claims, judged."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """An entry of "findings" in result.json. A *case* is a home's id, or a bound in kW.

    Attributes:
        claim: With our thresholds.
        holds: For every home; or, for a claim about two homes, on the figure's grid.
        verdict: The same in words, with how many cases it holds for.
        evidence: Sentences that give the numbers.
        holds_for: The cases in which the claim holds.
        fails_for: The other cases.
        on_edge: The cases whose numbers come from an edge of their grid.
    """

    claim: str
    holds: bool
    verdict: str
    evidence: list[str]
    holds_for: list[str] | list[float]
    fails_for: list[str] | list[float]
    on_edge: list[str] | list[float]
