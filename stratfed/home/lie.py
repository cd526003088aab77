"""A home's strategy: how what it says departs from what is true."""

from dataclasses import dataclass

from stratfed.arrays import Floats


@dataclass(frozen=True)
class Lie:
    """One field for each kind of lie. With a leading axis of homes, it is a profile."""

    noise_kw: Floats
    """The mean of the noise on its report: (slots,), or (rows, slots) with a mean for each row."""
