"""Fixed groups of similar days, which keep a single day out of any sum that a home reports.

Two means over sets of days that differ by one day give that day away. Sets that are made of whole
groups can only differ by whole groups.
"""

from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints

ROUNDING = 1e-9


class Groups(NamedTuple):
    """A home's days, with each group standing for its members."""

    means_kw: Floats
    """(groups, slots)."""
    days: Ints
    """(groups,): how many days each holds."""

    def as_days(self) -> Floats:
        """(days, slots): each group's mean in place of each of its days."""
        return np.repeat(self.means_kw, self.days, axis=0)


def groups_of(days_kw: Floats, min_days: int) -> Groups:
    """Halve the days (days, slots) again and again, into groups of at least `min_days`."""
    parts = _halved(days_kw, min_days)
    means_kw = np.array([part.mean(axis=0) for part in parts])
    return Groups(means_kw, np.array([len(part) for part in parts]))


def singles_out_a_day(members: Floats) -> bool:
    """Whether some sum of multiples of these sets, (sets, days) of 0 and 1, is one day alone."""
    # A day's leverage is the squared length of its projection onto the sets' span.
    leverage = (np.linalg.pinv(members, rtol=ROUNDING).T * members).sum(axis=0)
    return bool((leverage > 1 - ROUNDING).any())


def _halved(days_kw: Floats, min_days: int) -> list[Floats]:
    whole_groups = len(days_kw) // min_days
    if whole_groups < 2:
        return [days_kw]
    # The cut is across the direction of the most unusual day.
    centred_kw = days_kw - days_kw.mean(axis=0)
    farthest_kw = centred_kw[(centred_kw**2).sum(axis=1).argmax()]
    in_order = days_kw[np.argsort((centred_kw * farthest_kw).sum(axis=1), kind="stable")]
    cut = len(days_kw) - whole_groups // 2 * min_days
    return _halved(in_order[:cut], min_days) + _halved(in_order[cut:], min_days)
