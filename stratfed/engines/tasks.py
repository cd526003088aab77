"""Running independent tasks, in this process or on Ray, and keeping each result in a file."""

import os
import pickle
import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from stratfed.engines.processes import Process, private_environment, scratch_folder, store, wait_for
from stratfed.game.threads import all_cores
from stratfed.scenario import InputError, RunError

WORK_WORTH_RAY = 2 * 10**11
"""Multiply-adds: about what the cores do in the seconds that Ray needs to start."""
CONNECT_S = 3
JOIN_S = 15

Function = Callable[[Any, Any, int | None], bytes]
"""From the shared data, a task and the threads it may use, to the task's result."""


@dataclass(frozen=True)
class Cluster:
    address: str | None = None
    workers: int | None = None


@dataclass(frozen=True)
class Order:
    function: Function
    shared: Any
    tasks: dict[Path, Any]
    cluster: Cluster
    own_host: str | None


def run_tasks(
    function: Function,
    shared: Any,
    tasks: dict[Path, Any],
    cluster: Cluster,
    work: float,
    progress: Callable[[str], None],
) -> None:
    """Fill each file of `tasks` that does not exist yet. `work` is for all of them."""
    todo = {path: task for path, task in tasks.items() if not path.exists()}
    waiting = list(todo)

    def finished() -> bool:
        while waiting and waiting[0].exists():
            waiting.pop(0)
        progress(f"Finished {len(tasks) - len(waiting):,} of {len(tasks):,} parts")
        return not waiting

    small = work * len(todo) / len(tasks) < WORK_WORTH_RAY or len(todo) == 1
    if not todo or (small and cluster == Cluster()):
        for path, task in todo.items():
            store(path, function(shared, task, None))
            finished()
        return
    own_host = _host_facing(cluster.address) if cluster.address else None
    if not own_host:
        cluster = Cluster(None, min(cluster.workers or all_cores(), len(todo)))
    _run_on_ray(Order(function, shared, todo, cluster, own_host), finished)


def _run_on_ray(order: Order, finished: Callable[[], bool]) -> None:
    """The driver is a child process: it has Ray's settings to itself, and can always be stopped."""
    with scratch_folder() as scratch:
        environment = private_environment(scratch)
        if order.own_host:  # the user's cluster, so the user's token and certificates
            del environment["RAY_AUTH_MODE"], environment["RAY_AUTH_TOKEN"]
            theirs = ("RAY_AUTH_", "RAY_TLS_", "RAY_USE_TLS", "HOME")
            environment |= {k: v for k, v in os.environ.items() if k.startswith(theirs)}
            if not ip_address(order.own_host).is_loopback:
                environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "1"
        (scratch / "order").write_bytes(pickle.dumps(order, protocol=5))
        command = [sys.executable, "-P", "-m", "stratfed.engines.ray_driver"]
        with Process([*command], environment, scratch / "ray.log", scratch=scratch) as driver:
            try:
                seconds = JOIN_S if order.own_host else 10 * JOIN_S
                wait_for((scratch / "joined").exists, seconds, "Ray", driver)
            except RunError as error:
                if not order.own_host:
                    raise
                raise RunError(
                    f"Could not join the Ray cluster at {order.cluster.address}. Run this on one "
                    f"of its nodes, with its RAY_AUTH_MODE and RAY_AUTH_TOKEN. {error}"
                ) from None
            failure = scratch / "failure"
            wait_for(lambda: finished() or failure.exists(), float("inf"), "Ray", driver)
            if failure.exists():
                raise RunError(failure.read_text())


def _host_facing(address: str) -> str:
    """This machine's address as the cluster sees it. Ray alone would retry for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if not parts.hostname or not parts.port:
            raise ValueError
    except ValueError:
        raise InputError(
            f"--address {address}: write HOST:PORT, as Ray's head prints it."
        ) from None
    try:
        with socket.create_connection((parts.hostname, parts.port), CONNECT_S) as probe:
            ours, theirs = probe.getsockname()[0], probe.getpeername()[0]
            return str(theirs if ip_address(theirs).is_loopback else ours)
    except OSError as error:
        raise RunError(f"No Ray cluster answers at {address}: {error}.") from None
