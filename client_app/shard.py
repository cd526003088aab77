"""Finding the home that a node stands for."""

from pathlib import Path

from flwr.app import ConfigRecord, Context

from client_app.messages import unpacked
from stratfed.home.home import Home, load_homes
from stratfed.protocol.shard import load_shard, shard_bytes
from stratfed.scenario import InputError, load_scenario


def home_of(context: Context) -> Home:
    home = load_shard(_shard(context))
    home.mean_kw = unpacked(context.state, "learned").get("noise", home.mean_kw)
    return home


def _shard(context: Context) -> bytes:
    node, run = context.node_config, context.run_config
    if "shard" in node:  # deployed: the centre writes the run's config, and has no say here
        return Path(str(node["shard"])).read_bytes()
    place = int(node["partition-id"])
    if run.get("shards"):
        return Path(str(run["shards"]), f"{place}.npz").read_bytes()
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
    return shard
