"""What a home says. The centre acts on these records alone, and never sees a `Home`."""

from dataclasses import dataclass

from stratfed.arrays import Dates, Floats
from stratfed.charging.terms import Terms


@dataclass(frozen=True)
class Report:
    """What it says its model is."""

    parameters: Floats
    """(1 or draws, rows, slots), with its noise."""
    shares: Floats
    """(1 or draws, rows): in a later K-means round, the share of its days behind each row."""
    days: int
    """How many days it learnt from, which is its weight."""


@dataclass(frozen=True)
class Claim:
    """What it says its car needs, and on which days."""

    dates: Dates
    terms: Terms
