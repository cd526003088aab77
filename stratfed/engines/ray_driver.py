"""The Ray driver that `tasks` starts, in the folder that holds its order."""

import pickle
import traceback
from collections import deque
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import ray

from stratfed.atomic import store
from stratfed.engines.tasks import Function, Order
from stratfed.scenario import InputError, RunError
from stratfed.scenario.errors import safe_summary
from stratfed.scenario.python_stage import PythonStage

TASKS_PER_CORE = 2
"""A few tasks ahead, so that workers never idle and results never pile up."""


class Failure(NamedTuple):
    """An exception on its way from a worker to the user."""

    packed: bytes


@ray.remote(num_cpus=1, max_retries=10)
def _work(function: Function, shared: Any, task: Any, wanted_version: str) -> bytes | Failure:
    if version("stratfed") != wanted_version:
        raise RuntimeError(f"install stratfed {wanted_version} on every node")
    try:
        return function(shared, task, 1)
    except Exception as error:
        if safe_summary(error):  # a user's own, which must arrive as it is
            error.add_note("On a Ray worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        elif not isinstance(error, InputError):
            raise
        return Failure(PythonStage(error).packed())


def drive(order: Order) -> None:
    """Run the order's tasks, and store each result as it comes."""
    address = order.cluster.address
    workers = order.cluster.workers
    if address:
        ray.init(address, _node_ip_address=order.own_host, log_to_driver=False)
    else:
        ray.init("local", num_cpus=workers, include_dashboard=False, log_to_driver=False)
    Path("joined").touch()
    cores = int(ray.cluster_resources().get("CPU", 0))
    if not cores:
        raise RuntimeError("the cluster has no CPUs")

    shared = ray.put(order.shared)
    our_version = version("stratfed")
    most_running = workers if address and workers else TASKS_PER_CORE * cores
    todo = deque(order.tasks)
    running: dict[ray.ObjectRef, Path] = {}
    while todo or running:
        while todo and len(running) < most_running:
            path = todo.popleft()
            running[_work.remote(order.function, shared, order.tasks[path], our_version)] = path
        (done,), _ = ray.wait(list(running))
        result = ray.get(done)
        if not isinstance(result, bytes):
            store(Path("failure"), result.packed)
            return
        store(running.pop(done), result)


if __name__ == "__main__":
    try:
        drive(pickle.loads(Path("order").read_bytes()))
    except Exception as error:
        cause = getattr(error, "cause", error)  # Ray wraps a task's exception
        store(Path("failure"), pickle.dumps(RunError(f"A Ray task failed: {cause!r:.500}")))
        raise SystemExit(f"{cause!r:.300}") from None
