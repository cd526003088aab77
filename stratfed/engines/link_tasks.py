"""A SuperLink's SuperExec. It runs the ServerApp or, with `--simulation`, a whole simulation.

Usage: link_tasks PORT CERTIFICATES SECRET_FILE [--simulation]
"""

import sys
from functools import partial
from importlib import import_module
from queue import Queue
from typing import Any
from unittest.mock import patch

from flwr.supercore.constant import TaskType
from flwr.supercore.logger import mirror_output_to_queue

from stratfed.engines.endpoint import Endpoint
from stratfed.engines.forking import RunTask, serve_tasks
from stratfed.engines.machine import actors_for


def main(endpoint: Endpoint, is_simulation: bool) -> None:
    """Import what tasks need while the SuperLink starts, then run them."""
    import_module("server_app")
    if is_simulation:
        serve_tasks(endpoint, TaskType.SIMULATION, partial(_run_logged, _simulation_engine()))
    else:
        run_serverapp = import_module("flwr.superlink.runtime").run_serverapp
        serve_tasks(endpoint, TaskType.SERVER_APP, partial(_run_logged, run_serverapp))


def _simulation_engine() -> RunTask:
    """Flower's, with as many actors as suit this machine.

    They are counted here and not in the launcher, which would have to import Ray to do so.
    """
    engine = import_module("flwr.simulation.app")
    settings_of = engine._run_simulation_settings

    def settings_that_fit(config: Any) -> Any:
        config.client_resources_num_cpus = 1
        config.init_args_num_cpus = actors_for(config.num_supernodes)
        return settings_of(config)

    patch.object(engine, "_run_simulation_settings", settings_that_fit).start()
    run_simulation: RunTask = engine.run_simulation_process
    return run_simulation


def _run_logged(run_task: RunTask, **options: object) -> None:
    """Run a task, and send its output to the SuperLink as Flower's own programs do."""
    log_queue: Queue[str | None] = Queue()
    mirror_output_to_queue(log_queue)
    run_task(log_queue=log_queue, **options)


if __name__ == "__main__":
    main(Endpoint.from_arguments(sys.argv[1:4]), is_simulation="--simulation" in sys.argv[4:])
