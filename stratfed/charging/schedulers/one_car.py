"""The arrays in which one car is waterfilled. They are made once, and serve stays of any length."""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.charging.waterfill import Workspace, fill_between
from stratfed.compiled import inner


class Scratch(NamedTuple):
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
def new_scratch(steps: int) -> Scratch:
    """For stays of up to this many steps."""
    work = Workspace(np.empty(steps), np.empty(steps), np.empty(steps), np.empty(steps))
    return Scratch(np.empty(steps), np.empty(steps), np.ones(steps), work, np.arange(steps))


@inner()
def pour(scratch: Scratch, need: float, limit_kw: Floats) -> None:
    """Waterfill a need, in kW-slots, over the start of the base, at up to `limit_kw`, (steps,)."""
    for step in range(len(limit_kw)):
        scratch.work.low[step] = 0.0
        scratch.work.high[step] = limit_kw[step]
    pour_between(scratch, len(limit_kw), need)


@inner(inlined=True)
def pour_between(scratch: Scratch, steps: int, need: float) -> None:
    """The same, between the bounds that the caller has written to `scratch.work`."""
    low, high, floor, open_width = scratch.work
    work = Workspace(low[:steps], high[:steps], floor[:steps], open_width[:steps])
    fill_between(
        scratch.base_kw[:steps], scratch.ones[:steps], need, scratch.charging_kw[:steps], work
    )
