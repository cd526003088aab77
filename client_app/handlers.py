"""The three requests a home answers: report, label and bill."""

import logging
import traceback
from collections.abc import Callable
from pathlib import Path

import numpy as np
from flwr.app import Array, ArrayRecord, ConfigRecord, Context, Error, Message, RecordDict
from flwr.clientapp import ClientApp

from stratfed.home.home import Home, load_homes
from stratfed.home.shard import load_shard, shard_bytes
from stratfed.scenario import InputError, load_scenario

HOME_FAILED = 100


def keep_errors_at_home(
    message: Message, context: Context, handle: Callable[[Message, Context], Message]
) -> Message:
    """An exception's text can hold a reading, and Flower would send it to the centre's log."""
    try:
        return handle(message, context)
    except InputError as error:  # ours, which never quote a reading
        reason = str(error)
    except Exception as error:
        reason = f"it raised {type(error).__name__}"
        frames = traceback.extract_tb(error.__traceback__)
        places = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        logging.getLogger("flwr").error("%s at %s", reason, places)
    return Message(Error(HOME_FAILED, reason), reply_to=message)


app = ClientApp(mods=[keep_errors_at_home])


@app.train()
def report(message: Message, context: Context) -> Message:
    home = _home(context)
    if "models" in message.content["arrays"]:
        rows, shares = home.refined(_asked(message, "models"))
    else:
        rows, shares = home.representatives, np.ones((1, len(home.representatives)))
    reply = _reply(message, reports=home.report(rows), shares=shares, days=len(home.training_kw))
    place = context.node_config.get("partition-id", 0)
    reply.content["home"] = ConfigRecord({"id": home.id, "place": place})
    return reply


@app.query()
def label(message: Message, context: Context) -> Message:
    home = _home(context)
    terms = vars(home.terms)
    if not home.scenario.centre.alpha:  # the centre has no use for this home's prices
        terms = terms | {"weights": np.zeros_like(home.terms.weights[:1]), "norm": 1, "delta": 0}
    labels = home.label(_asked(message, "models"))
    return _reply(message, dates=home.meter.dates.astype(np.int64), labels=labels, **terms)


@app.evaluate()
def bill(message: Message, context: Context) -> Message:
    dates = _asked(message, "dates").astype("datetime64[D]")
    costs = _home(context).daily_cost(dates, _asked(message, "charging_kw"))
    return _reply(message, cost=costs.mean())


def _asked(message: Message, name: str) -> np.ndarray:
    return message.content.array_records["arrays"][name].numpy()


def _reply(message: Message, **values: object) -> Message:
    arrays = ArrayRecord({name: Array(np.asarray(value)) for name, value in values.items()})
    return Message(RecordDict({"arrays": arrays}), reply_to=message)


def _home(context: Context) -> Home:
    node, run = context.node_config, context.run_config
    place = int(node["partition-id"])
    if run.get("shards"):
        return load_shard(Path(str(run["shards"]), f"{place}.npz").read_bytes())
    # Under plain `flwr run` nobody has dealt shards, so the node cuts its own, once.
    if "shard" not in context.state:
        scenario = load_scenario(str(run["scenario"]))
        nodes = int(node["num-partitions"])
        if scenario.data.homes is None:
            scenario = load_scenario(str(run["scenario"]), {"data.homes": nodes})
        homes = load_homes(scenario)
        if len(homes) != nodes:
            raise InputError(f"The scenario has {len(homes)} homes; set num-supernodes to that.")
        context.state["shard"] = ConfigRecord({"bytes": shard_bytes(homes[place])})
    shard = context.state.config_records["shard"]["bytes"]
    assert isinstance(shard, bytes)
    return load_shard(shard)
