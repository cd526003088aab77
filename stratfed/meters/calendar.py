"""Which days are played, and who is present on them."""

from dataclasses import dataclass

import numpy as np

from stratfed.arrays import Dates, Flags, Floats, Ints
from stratfed.meters.meter import Meter
from stratfed.meters.slots import is_held_out
from stratfed.scenario import InputError


class Apart(InputError):
    def __init__(self, message: str, home: int = 0) -> None:
        super().__init__(message)
        self.home = home


@dataclass(frozen=True)
class Calendar:
    dates: Dates
    rows: Ints
    """(homes, days): each played day's place among a home's own days, or -1."""

    @property
    def present(self) -> Flags:
        return self.rows >= 0

    def align(self, home: int, own_days: Floats) -> Floats:
        """A home's (days, ...) values on the played days; zero where it is absent."""
        aligned = own_days[self.rows[home]]
        aligned[self.rows[home] < 0] = 0
        return aligned

    def total(self, meters: list[Meter]) -> Floats:
        """(days, slots): the homes' true load."""
        return sum((self.align(i, meter.load_kw) for i, meter in enumerate(meters)), np.zeros(1))

    def shared_out(self, total_kw: Floats) -> Floats:
        """(homes, days, slots): one day's total, split evenly among each day's homes."""
        return (self.present / self.present.sum(axis=0))[..., None] * total_kw


def played_days(dates_of: dict[str, Dates], share: float = 0, held_out: bool = True) -> Calendar:
    """The days that at most a tenth of the homes lack: one at least, and none of two homes.

    If a `share` of days is held out: those days, or else the rest.
    """
    homes = len(dates_of)
    may_lack = 0 if homes <= 2 else max(1, homes // 10)
    dates, counts = np.unique(np.concatenate(list(dates_of.values())), return_counts=True)
    dates = dates[counts >= homes - may_lack]
    if share:
        dates = dates[is_held_out(dates, share) == held_out]
    fix = "Choose homes with overlapping periods in data.homes."
    if not len(dates):
        raise InputError(f"No day is shared by {homes - may_lack} of the {homes} homes. {fix}")
    rows = np.empty((homes, len(dates)), np.int64)
    for index, (home, own) in enumerate(dates_of.items()):
        place = np.searchsorted(own, dates).clip(max=len(own) - 1)
        rows[index] = np.where(own[place] == dates, place, -1)
        if (rows[index] < 0).all():
            raise Apart(f"Home {home!r} has none of the days that the others share. {fix}", index)
    return Calendar(dates, rows)
