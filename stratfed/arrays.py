"""Array types, and the axis order used throughout.

Axes come in this order, whichever are present: profiles, homes, days or clusters, slots.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Dates = NDArray[np.datetime64]


def sums_by(group: Ints, values: Floats, groups: int) -> Floats:
    """(groups,): the sum of the `values` in each `group`."""
    return np.bincount(group, values, groups).astype(float, copy=False)
