"""Finding the home that a node stands for."""

from pathlib import Path

from flwr.app import ConfigRecord, Context

from client_app.records import unpacked
from stratfed.home.home import Home, load_homes
from stratfed.home.lie import Lie
from stratfed.protocol.shard import load_shard, shard_bytes
from stratfed.scenario import InputError, load_scenario


def home_of(context: Context) -> Home:
    """The node's home, with any lie that it has learnt in this run."""
    home = load_shard(_shard(context))
    if "learned" in context.state:
        home.lie = Lie(**unpacked(context.state, "learned"))
    return home


def _shard(context: Context) -> bytes:
    node = context.node_config
    if "shard" in node:  # deployed: the centre writes the run's config, and has no say here
        return Path(str(node["shard"])).read_bytes()
    if context.run_config.get("shards"):
        return Path(str(context.run_config["shards"]), f"{node['partition-id']}.npz").read_bytes()
    if "shard" not in context.state:
        context.state["shard"] = ConfigRecord({"bytes": _cut_own_shard(context)})
    shard = context.state.config_records["shard"]["bytes"]
    assert isinstance(shard, bytes)
    return shard


def _cut_own_shard(context: Context) -> bytes:
    """Under plain `flwr run`, nobody has dealt shards."""
    scenario = load_scenario(str(context.run_config["scenario"]))
    nodes = int(context.node_config["num-partitions"])
    if scenario.data.homes is None:
        scenario = load_scenario(scenario, {"data.homes": nodes})
    homes = load_homes(scenario)
    if len(homes) != nodes:
        raise InputError(f"The scenario has {len(homes)} homes; set num-supernodes to that.")
    return shard_bytes(homes[int(context.node_config["partition-id"])])
