"""Flower's SuperExec, made to run each task in a fork.

Flower's own starts a new program with the task's token on its command line, where any local user
can read it. A fork also starts with everything imported.
This leans on Flower's internals, which is why Flower's version is pinned.
"""

import multiprocessing
from collections.abc import Callable
from unittest.mock import patch

from flwr.supercore.constant import TaskType
from flwr.supercore.superexec import run_superexec as superexec
from flwr.supercore.superexec.executor.subprocess_executor import SubprocessExecutor
from flwr.supercore.superexec.executor.types import ExecutionSpec, LaunchResult

from stratfed.engines.endpoint import LOOPBACK, Endpoint
from stratfed.engines.processes import START_S, is_listening, wait_for

RunTask = Callable[..., None]
"""One of Flower's functions that run a task, such as `run_clientapp`."""


class Forking(SubprocessExecutor):
    """Runs tasks of one type, and refuses any other."""

    def __init__(self, endpoint: Endpoint, task_type: TaskType, run_task: RunTask) -> None:
        self.ca_certificate = endpoint.ca_certificate.read_bytes()
        self.task_type = task_type
        self.run_task = run_task

    def launch(self, spec: ExecutionSpec) -> LaunchResult:
        """Start the task, and return at once."""
        if spec.task_type != self.task_type:
            return LaunchResult.failed(f"Only {self.task_type.value} tasks run here.")
        options = {
            "runtime_api_address": spec.runtime_api_address,
            "token": spec.token,
            "insecure": False,
            "certificates": self.ca_certificate,
            "runtime_dependency_install": False,
        }
        multiprocessing.get_context("fork").Process(target=self.run_task, kwargs=options).start()
        return LaunchResult.accepted()


def serve_tasks(endpoint: Endpoint, task_type: TaskType, run_task: RunTask) -> None:
    """Run the tasks that the server at `endpoint` hands out, until stopped."""
    executor = Forking(endpoint, task_type, run_task)
    patch.object(superexec, "get_executor", return_value=executor).start()
    # Flower would wait too, but in pauses that grow from a second.
    wait_for(lambda: is_listening(endpoint.port), START_S, "the server of tasks")
    superexec.run_superexec(
        f"{LOOPBACK}:{endpoint.port}",
        insecure=False,
        root_certificates_path=str(endpoint.ca_certificate),
        superexec_auth_secret=endpoint.secret.encode(),
    )
