"""A home's private file: its own days and terms, ready for its ClientApp."""

from io import BytesIO

import numpy as np

from stratfed.home.home import Home
from stratfed.meters import Meter
from stratfed.scenario import Scenario


def shard_bytes(home: Home, fitted: bool = False) -> bytes:
    buffer = BytesIO()
    np.savez(
        buffer,
        scenario=home.scenario.model_dump_json(),
        id=home.id,
        dates=home.meter.dates,
        load_kw=home.meter.load_kw,
        price=home.price,
        representatives=home.representatives if fitted else [],
    )
    return buffer.getvalue()


def load_shard(content: bytes) -> Home:
    with np.load(BytesIO(content)) as shard:
        meter = Meter(str(shard["id"]), shard["dates"], shard["load_kw"])
        home = Home(Scenario.model_validate_json(str(shard["scenario"])), meter, shard["price"])
        if len(rows := shard["representatives"]):
            home.representatives = rows
        return home
