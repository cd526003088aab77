"""The Ray driver that `tasks` starts, in the folder that holds its order."""

import pickle
from importlib.metadata import version
from pathlib import Path
from typing import Any

import ray

from stratfed.engines.processes import store
from stratfed.engines.tasks import Function, Order


@ray.remote(num_cpus=1, max_retries=10)
def _work(function: Function, shared: Any, task: Any, wanted_version: str) -> bytes:
    if version("stratfed") != wanted_version:
        raise RuntimeError(f"install stratfed {wanted_version} on every node")
    return function(shared, task, 1)


def drive(order: Order) -> None:
    address, workers = order.cluster.address, order.cluster.workers
    if address:
        ray.init(address, _node_ip_address=order.own_host, log_to_driver=False)
    else:
        ray.init("local", num_cpus=workers, include_dashboard=False, log_to_driver=False)
    Path("joined").touch()
    cores = int(ray.cluster_resources().get("CPU", 0))
    if not cores:
        raise RuntimeError("the cluster has no CPUs")
    shared, ours = ray.put(order.shared), version("stratfed")
    # A few tasks ahead, so that workers never idle and results never pile up.
    most = workers if address and workers else 2 * cores
    todo = list(order.tasks.items())[::-1]
    running: dict[ray.ObjectRef, Path] = {}
    while todo or running:
        while todo and len(running) < most:
            path, task = todo.pop()
            running[_work.remote(order.function, shared, task, ours)] = path
        (done,), _ = ray.wait(list(running))
        store(running.pop(done), ray.get(done))


if __name__ == "__main__":
    try:
        drive(pickle.loads(Path("order").read_bytes()))
    except Exception as error:
        cause = getattr(error, "cause", error)
        store(Path("failure"), f"A Ray task failed: {cause!r:.500}".encode())
        raise SystemExit(f"{cause!r:.300}") from None
