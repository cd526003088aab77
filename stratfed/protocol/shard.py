"""A home's private file: its own days and terms, ready for its ClientApp."""

from io import BytesIO

import numpy as np

from stratfed.home.home import Home
from stratfed.meters import Meter
from stratfed.protocol.job import without_studies
from stratfed.scenario import Scenario


def shard_bytes(home: Home, fitted: bool = False, stages: dict[str, str] | None = None) -> bytes:
    """The home as a file's contents. If `fitted`, it holds its parameters too.

    `stages` are references, by key, in place of the scenario's Python objects.
    """
    scenario = without_studies(home.scenario).replaced(stages or {})
    buffer = BytesIO()
    np.savez(
        buffer,
        scenario=scenario.model_dump_json(),
        id=home.id,
        dates=home.meter.dates,
        load_kw=home.meter.load_kw,
        price=home.price,
        representatives=home.representatives if fitted else [],
    )
    return buffer.getvalue()


def load_shard(content: bytes) -> Home:
    """The home that `shard_bytes` packed."""
    with np.load(BytesIO(content)) as shard:
        meter = Meter(str(shard["id"]), shard["dates"], shard["load_kw"])
        home = Home(Scenario.model_validate_json(str(shard["scenario"])), meter, shard["price"])
        if len(shard["representatives"]):
            home.representatives = shard["representatives"]
        return home
