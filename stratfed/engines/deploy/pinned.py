"""A home's SuperExec. It runs the installed ClientApp for the pinned bundle, and nothing else.

Flower's own would run whatever the centre sends, and any such code could read the meter file.
This leans on Flower's internals, which is why Flower's version is pinned too.
Usage: pinned RUNTIME_ADDRESS SECRET_FILE
"""

import multiprocessing
import sys
import tomllib
import zipfile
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


def check_bundle(content: bytes, **options: object) -> None:
    """Stands in for installing the bundle, so none of its files reaches the disk."""
    with zipfile.ZipFile(BytesIO(content)) as bundle:
        only_names_apps = sorted(bundle.namelist()) == [".info/CONTENT", "pyproject.toml"]
        if not only_names_apps or tomllib.loads(bundle.read("pyproject.toml").decode()) != APP:
            raise PermissionError(REFUSAL)


class Forking(SubprocessExecutor):
    """A fork starts warm, and keeps the task's token off a command line."""

    def __init__(self) -> None:
        app = import_module("client_app").app
        self.runtime = import_module("flwr.supernode.runtime.run_clientapp")
        patch.object(self.runtime, "install_from_fab", check_bundle).start()
        patch.object(self.runtime, "get_load_client_app_fn", lambda **_: lambda *_: app).start()
        label_days(np.zeros((1, 1)), np.zeros((1, 1, 1)))

    def launch(self, spec: ExecutionSpec) -> LaunchResult:
        if spec.task_type != TaskType.CLIENT_APP:
            return LaunchResult.failed(REFUSAL)
        options = {"insecure": True, "runtime_dependency_install": False}
        address = spec.runtime_api_address, spec.token
        fork = multiprocessing.get_context("fork").Process
        fork(target=self.runtime.run_clientapp, args=address, kwargs=options).start()
        return LaunchResult.accepted()


if __name__ == "__main__":
    executor = Forking()
    patch.object(superexec, "get_executor", return_value=executor).start()
    secret = Path(sys.argv[2]).read_bytes()
    superexec.run_superexec(sys.argv[1], insecure=True, superexec_auth_secret=secret)
