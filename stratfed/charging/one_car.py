"""The arrays in which one car is waterfilled. They are made once, and serve stays of any length."""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.charging.waterfill import Workspace, fill_between
from stratfed.compiled import inner


class Basin(NamedTuple):
    """Each array has room for the longest stay. A car uses as much of the start as it needs."""

    base_kw: Floats
    """What it is filled over. The caller writes this."""
    charging_kw: Floats
    """The result."""
    ones: Floats
    work: Workspace
    order: Ints
    """For sorting the steps."""


@inner(allocates=True)
def new_basin(steps: int) -> Basin:
    """For stays of up to this many steps."""
    work = Workspace(np.empty(steps), np.empty(steps), np.empty(steps), np.empty(steps))
    return Basin(np.empty(steps), np.empty(steps), np.ones(steps), work, np.arange(steps))


@inner()
def pour(basin: Basin, steps: int, need: float, limit_kw: float) -> None:
    """Waterfill a need, in kW-steps, over the first `steps` of the base, at up to `limit_kw`."""
    for step in range(steps):
        basin.work.low[step] = 0.0
        basin.work.high[step] = limit_kw
    pour_between(basin, steps, need)


@inner()
def pour_between(basin: Basin, steps: int, need: float) -> None:
    """The same, between the bounds that the caller has written to `basin.work`."""
    low, high, floor, open_width = basin.work
    work = Workspace(low[:steps], high[:steps], floor[:steps], open_width[:steps])
    fill_between(basin.base_kw[:steps], basin.ones[:steps], need, basin.charging_kw[:steps], work)
