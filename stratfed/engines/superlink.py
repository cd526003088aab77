"""Starting a SuperLink that serves only the user who started it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from stratfed.engines.endpoint import Endpoint
from stratfed.engines.processes import (
    START_S,
    Process,
    is_listening,
    module_command,
    private_environment,
    wait_for,
)

if TYPE_CHECKING:
    from stratfed.engines.control import Control

SIMULATION_SETTINGS = {
    # Flower's actors ask for an environment of their own, so they cannot use Ray's spare workers.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    # At Ray's usual low priority, the actors hardly run while any other program is busy.
    "RAY_worker_niceness": "0",
}


@dataclass(frozen=True)
class SuperLink:
    """A SuperLink that is ready."""

    control: "Control"
    processes: list[Process]
    """The SuperLink, and the SuperExec that runs its tasks."""


@contextmanager
def superlink_running(
    endpoint: Endpoint,
    scratch: Path,
    logs: Path,
    is_simulation: bool = False,
    python: str = sys.executable,
) -> Iterator[SuperLink]:
    """Run a SuperLink at `endpoint`. Its tasks run under `python`."""
    environment = private_environment(scratch)
    arguments = endpoint.as_arguments()
    if is_simulation:
        arguments.append("--simulation")
        environment |= SIMULATION_SETTINGS
    link_command = module_command("stratfed.engines.gate", arguments)
    exec_command = module_command("stratfed.engines.link_tasks", arguments, python)
    link_log = logs / "link.log"
    with (
        Process(
            link_command, environment, link_log, scratch=scratch, name="flower-superlink"
        ) as link,
        Process(exec_command, environment, logs / "exec.log", name="flower-superexec") as executor,
    ):
        # Imported while those two start. It imports Flower, which most commands do not need.
        from stratfed.engines.control import Control

        wait_for(lambda: is_listening(endpoint.port), START_S, "the SuperLink", link)
        control = Control(endpoint.port, endpoint.ca_certificate, endpoint.secret)
        yield SuperLink(control, [link, executor])
