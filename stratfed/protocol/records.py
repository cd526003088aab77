"""Named arrays in and out of Flower's records. Both apps use these."""

from collections.abc import Mapping

import numpy as np
from flwr.app import Array, ArrayRecord, RecordDict


def packed(values: Mapping[str, object]) -> ArrayRecord:
    """A record with an array for each named value."""
    return ArrayRecord({name: Array(np.asarray(value)) for name, value in values.items()})


def unpacked(records: RecordDict, name: str = "arrays") -> dict[str, np.ndarray]:
    """The arrays of the named record; none if there is no such record."""
    return {key: array.numpy() for key, array in records.array_records.get(name, {}).items()}
