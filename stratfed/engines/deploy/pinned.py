"""A home's SuperExec. It runs the installed ClientApp for the pinned bundle, and nothing else.

Flower's own would run whatever the centre sends, and any such code could read the meter file.
This leans on Flower's internals, which is why Flower's version is pinned too.
Usage: pinned RUNTIME_ADDRESS SECRET_FILE
"""

import multiprocessing
import sys
import tomllib
import zipfile
from collections.abc import Callable
from importlib import import_module
from io import BytesIO
from pathlib import Path
from unittest.mock import patch

import numpy as np
from flwr.supercore.constant import TaskType
from flwr.supercore.superexec import run_superexec as superexec
from flwr.supercore.superexec.executor.subprocess_executor import SubprocessExecutor
from flwr.supercore.superexec.executor.types import ExecutionSpec, LaunchResult

from stratfed.engines.control import APP
from stratfed.models.labels import label_days

REFUSAL = "This home refuses the app: it is not the pinned one."

PINNED_FILES = [".info/CONTENT", "pyproject.toml"]
"""All that Flower puts in the bundle of an app with no code, in sorted order."""


def check_bundle(content: bytes, **options: object) -> None:
    """Refuse any bundle but the pinned one.

    This stands in for installing the bundle, so none of its files reaches the disk.
    """
    with zipfile.ZipFile(BytesIO(content)) as bundle:
        if sorted(bundle.namelist()) != PINNED_FILES:
            raise PermissionError(REFUSAL)
        project = tomllib.loads(bundle.read("pyproject.toml").decode())
        if project != APP:
            raise PermissionError(REFUSAL)


class Forking(SubprocessExecutor):
    """Runs each task in a fork, which starts warm and keeps the task's token off a command line."""

    def __init__(self) -> None:
        installed_app = import_module("client_app").app

        def load_installed_app(*bundle_identity: object) -> object:
            return installed_app

        def get_loader(**options: object) -> Callable[..., object]:
            return load_installed_app

        self.runtime = import_module("flwr.supernode.runtime.run_clientapp")
        patch.object(self.runtime, "install_from_fab", check_bundle).start()
        patch.object(self.runtime, "get_load_client_app_fn", get_loader).start()
        # One tiny call loads the compiled code here, so that no fork has to.
        label_days(np.zeros((1, 1)), np.zeros((1, 1, 1)))

    def launch(self, spec: ExecutionSpec) -> LaunchResult:
        """Start a ClientApp task, and refuse any other kind."""
        if spec.task_type != TaskType.CLIENT_APP:
            return LaunchResult.failed(REFUSAL)
        task = multiprocessing.get_context("fork").Process(
            target=self.runtime.run_clientapp,
            args=(spec.runtime_api_address, spec.token),
            kwargs={"insecure": True, "runtime_dependency_install": False},
        )
        task.start()
        return LaunchResult.accepted()


def main(runtime_address: str, secret_file: str) -> None:
    """Run Flower's SuperExec with our executor. Its SuperNode is on loopback, without TLS."""
    patch.object(superexec, "get_executor", return_value=Forking()).start()
    secret = Path(secret_file).read_bytes()
    superexec.run_superexec(runtime_address, insecure=True, superexec_auth_secret=secret)


if __name__ == "__main__":
    main(runtime_address=sys.argv[1], secret_file=sys.argv[2])
