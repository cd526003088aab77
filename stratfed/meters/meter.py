"""One home's complete days."""

import hashlib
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
    layout: tuple[str, ...] = ()
    """How its files were understood."""
    skipped_files: tuple[str, ...] = ()
    """Files beside them that hold no readings."""


def data_digest(meters: list[Meter]) -> str:
    """Of the days as they were read, so it is the same however the file was saved."""
    digest = hashlib.sha256()
    for meter in meters:
        for part in repr(meter.id).encode(), meter.dates.tobytes(), meter.load_kw.tobytes():
            digest.update(part)
    return digest.hexdigest()
