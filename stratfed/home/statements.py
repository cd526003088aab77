"""What a home says. The centre acts on these records alone, and never sees a `Home`."""

from dataclasses import dataclass

from stratfed.arrays import Dates, Floats
from stratfed.charging.sessions import Sessions
from stratfed.charging.terms import Terms
from stratfed.models.interface import Codes


@dataclass(frozen=True)
class Report:
    """What it says its model is."""

    parameters: Floats
    """(1 or draws, rows, slots), with its noise; in rolling operation, refits come after draws."""
    shares: Floats
    """(1 or draws, rows): in a later K-means round, the share of its days behind each row."""
    days: int
    """How many days it learnt from, which is its weight."""


@dataclass(frozen=True)
class Claim:
    """In the paper's game: what it says its car needs, and on which days."""

    dates: Dates
    terms: Terms


@dataclass(frozen=True)
class DayCodes:
    """In the paper's game: its days under each shared model, as (models, days, numbers)."""

    scheduled: Codes
    """What it says of a day when that day is being scheduled."""
    past: Codes
    """What it says of the days that the centre calibrates on. An honest home's are the same."""


@dataclass(frozen=True)
class SessionClaims:
    """In rolling operation: what it says each time its car plugs in."""

    sessions: Sessions
    """To be scheduled."""
    history: Sessions
    """From before the centre began to schedule."""
    price: Floats
    """Money per kWh in each row of `sessions`; zero if the centre has no use for it."""
