"""One home's complete days."""

from dataclasses import dataclass, field

from stratfed.arrays import Dates, Floats


@dataclass(frozen=True)
class Meter:
    id: str
    dates: Dates
    """datetime64[D], increasing."""
    load_kw: Floats = field(repr=False)
    """(days, slots), finite."""
    left_out: dict[str, int] = field(default_factory=dict)
    """Days left out, by reason."""
