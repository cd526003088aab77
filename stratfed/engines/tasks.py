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

from stratfed.atomic import store
from stratfed.engines.processes import Process, private_environment, scratch_folder, wait_for
from stratfed.game.batches import all_cores
from stratfed.scenario import InputError, RunError

WORK_WORTH_RAY = 2 * 10**11
"""Multiply-adds: about what the cores do in the seconds that Ray needs to start."""
CONNECT_S = 3
JOIN_S = 15
"""For joining a running cluster. With a wrong token, Ray would take 21 s to give up."""
START_S = 150
"""For starting our own, on a busy machine."""

Function = Callable[[Any, Any, int | None], bytes]
"""From the shared data, a task and the threads it may use, to the task's result."""


@dataclass(frozen=True)
class Cluster:
    """Where tasks run. With neither field: on this machine, and on Ray only if that pays."""

    address: str | None = None
    workers: int | None = None


@dataclass(frozen=True)
class Order:
    """All that the Ray driver is told."""

    function: Function
    shared: Any
    tasks: dict[Path, Any]
    """By the file that each one's result goes to."""
    cluster: Cluster
    own_host: str | None
    """This machine's address as the user's cluster sees it; None for a private Ray."""


def run_tasks(
    function: Function,
    shared: Any,
    tasks: dict[Path, Any],
    cluster: Cluster,
    work: float,
    progress: Callable[[str], None],
) -> None:
    """Fill each file of `tasks` that does not exist yet. `work` is all their multiply-adds."""
    todo = {path: task for path, task in tasks.items() if not path.exists()}
    waiting = list(todo)

    def all_finished() -> bool:
        while waiting and waiting[0].exists():
            waiting.pop(0)
        progress(f"Finished {len(tasks) - len(waiting):,} of {len(tasks):,} parts")
        return not waiting

    is_small = work * len(todo) / len(tasks) < WORK_WORTH_RAY or len(todo) == 1
    if not todo or (is_small and cluster == Cluster()):
        for path, task in todo.items():
            store(path, function(shared, task, None))
            all_finished()
    elif cluster.address:
        own_host = _host_facing(cluster.address)
        _run_on_ray(Order(function, shared, todo, cluster, own_host), all_finished)
    else:
        private = Cluster(None, min(cluster.workers or all_cores(), len(todo)))
        _run_on_ray(Order(function, shared, todo, private, None), all_finished)


def _run_on_ray(order: Order, all_finished: Callable[[], bool]) -> None:
    """The driver is a child process: it has Ray's settings to itself, and can always be stopped."""
    with scratch_folder() as scratch:
        # This refuses a stage that cannot travel, before Ray is started.
        (scratch / "order").write_bytes(pickle.dumps(order, protocol=5))
        environment = _environment(scratch, order.own_host)
        command = [sys.executable, "-P", "-m", "stratfed.engines.ray_driver"]
        with Process(command, environment, scratch / "ray.log", scratch=scratch) as driver:
            _wait_until_joined(scratch / "joined", driver, order.cluster.address)
            failure = scratch / "failure"
            wait_for(lambda: all_finished() or failure.exists(), float("inf"), "Ray", driver)
            if failure.exists():
                raise pickle.loads(failure.read_bytes())


def _environment(scratch: Path, own_host: str | None) -> dict[str, str]:
    environment = private_environment(scratch)
    if own_host:  # the user's cluster, so the user's token and certificates
        del environment["RAY_AUTH_MODE"]
        del environment["RAY_AUTH_TOKEN"]
        theirs = ("RAY_AUTH_", "RAY_TLS_", "RAY_USE_TLS", "HOME")
        environment |= {key: value for key, value in os.environ.items() if key.startswith(theirs)}
        if not ip_address(own_host).is_loopback:
            environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "1"  # lets Ray leave loopback
    return environment


def _wait_until_joined(mark: Path, driver: Process, address: str | None) -> None:
    if not address:
        wait_for(mark.exists, START_S, "Ray", driver)
        return
    try:
        wait_for(mark.exists, JOIN_S, "Ray", driver)
    except RunError as error:
        raise RunError(
            f"Could not join the Ray cluster at {address}. Run this on one of its nodes, with its "
            f"RAY_AUTH_MODE and RAY_AUTH_TOKEN. {error}"
        ) from None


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
            ours = probe.getsockname()[0]
            theirs = probe.getpeername()[0]
    except OSError as error:
        raise RunError(f"No Ray cluster answers at {address}: {error}.") from None
    return str(theirs if ip_address(theirs).is_loopback else ours)
