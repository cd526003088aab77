"""Array types, and the axis order used throughout.

Axes come in this order, whichever are present: profiles, homes, days or clusters, slots.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Dates = NDArray[np.datetime64]


def sums_by(group: Ints, values: Floats, groups: int) -> Floats:
    """(groups,): the sum of the `values` in each `group`."""
    return np.bincount(group, values, groups).astype(float, copy=False)


class Classes(NamedTuple):
    """Things sorted into classes of equal ones, which are numbered in order of appearance."""

    class_of: Ints
    """(things,)."""
    first: Ints
    """(classes,): the first thing in each."""


def classes_of(keys: Sequence[Hashable]) -> Classes:
    """Sort things by their keys."""
    number_of: dict[Hashable, int] = {}
    class_of = np.array([number_of.setdefault(key, len(number_of)) for key in keys])
    return Classes(class_of, np.unique(class_of, return_index=True)[1])
