"""A home's strategy: how what it says and does departs from what is true."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from stratfed.arrays import Floats


@dataclass(frozen=True)
class Lie:
    """One field for each kind of lie; the defaults are the truth.

    The shapes below are one home's. With a leading axis of homes, a `Lie` is a *profile*. Where a
    profile is asked for, a field may also be one value for all homes.

    Example:
        >>> game.play(Lie(need_factor=3))  # every home claims three times its need
    """

    noise_kw: Any = 0.0
    """The mean of the noise on its report: (slots,), or (rows, slots) with a mean for each row."""
    label_kw: Any = 0.0
    """(slots,): added to a day that is being scheduled, before the home works out its code."""
    need_factor: Any = 1.0
    """It claims this many times its need, as far as that fits, and draws the cheapest part."""
    window_cut: Any = 0.0
    """The share of its spare time that it withholds. At 1 it offers its shortest cheap stretch."""
    timer: Any = False
    """Whether it ignores its schedule, and charges at full power in its earliest cheapest slots."""
    std_kw: Any = 0.0
    """The deviation of the noise on its report, in a paper's game whose scenario sets none."""

    @property
    def is_in_reports_alone(self) -> bool:
        """Whether every field but the noise and its deviation is truthful."""
        others = self.label_kw, np.subtract(self.need_factor, 1), self.window_cut, self.timer
        return not any(np.any(field) for field in others)

    @property
    def is_truth(self) -> bool:
        """Whether every field is truthful."""
        return self.is_in_reports_alone and not (np.any(self.noise_kw) or np.any(self.std_kw))

    def equals(self, other: "Lie") -> bool:
        """Whether every field is the same."""
        return all(
            np.array_equal(value, getattr(other, name)) for name, value in vars(self).items()
        )

    def mapped(self, function: Callable[[Floats], Any]) -> "Lie":
        """With `function` applied to each field."""
        return Lie(*(function(getattr(self, field.name)) for field in fields(self)))

    def __getitem__(self, index: Any) -> "Lie":
        return self.mapped(lambda values: values[index])

    def copy(self) -> "Lie":
        """With arrays of its own."""
        return self.mapped(np.array)

    def __setitem__(self, homes: Any, lie: "Lie") -> None:
        for field in fields(self):
            getattr(self, field.name)[homes] = getattr(lie, field.name)

    @staticmethod
    def stacked(lies: Sequence["Lie"]) -> "Lie":
        """Along a new first axis."""
        return Lie(*(np.stack([getattr(lie, f.name) for lie in lies]) for f in fields(Lie)))

    def as_json(self) -> dict[str, Any]:
        """Each field as numbers or lists of them."""
        return {name: np.asarray(value).tolist() for name, value in vars(self).items()}
