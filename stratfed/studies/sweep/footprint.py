"""The memory that a sweep holds, beside the one game that it is playing."""

from dataclasses import dataclass

from stratfed.scenario import InputError
from stratfed.scenario.memory import GB, allowed_bytes

BYTES_PER_VALUE = 16
"""Eight in the table, and as many in the analysis's copy of a column."""
BYTES_PER_CHUNK = 1000
"""Its name and its task, here and in Ray's driver."""
COPIES_OF_INPUTS = 3
"""Ours, the Ray driver's, and the one in Ray's store."""


@dataclass(frozen=True)
class Footprint:
    """The sizes that a sweep's memory grows with."""

    values: int
    """In the table."""
    chunks: int
    input_bytes: int
    """Of the files, which are held once for each way in which cells read them."""
    analysed_bytes: int
    """Of the games that the analysis holds, one for each setting."""

    def check(self) -> None:
        """Refuse a sweep that this machine cannot hold."""
        bytes_by_remedy = {
            "Use fewer values in sweep.axes, or lower data.homes": (
                self.values * BYTES_PER_VALUE + self.chunks * BYTES_PER_CHUNK
            ),
            "Sweep fewer values of the data and file keys, or lower data.homes or data.slots": (
                self.input_bytes * COPIES_OF_INPUTS
            ),
            "Sweep fewer values of the scenario keys, or lower data.homes or data.slots": (
                self.analysed_bytes
            ),
        }
        needed = sum(bytes_by_remedy.values())
        if needed > allowed_bytes():
            remedy = max(bytes_by_remedy, key=bytes_by_remedy.__getitem__)
            raise InputError(
                f"sweep.axes need at least {needed / GB:,.1f} GB of memory, and this machine "
                f"has {allowed_bytes() / GB:,.1f} GB. {remedy}."
            )
