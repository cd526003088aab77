"""Child processes that stay on this machine and end with their command."""

import os
import secrets
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from stratfed.scenario import RunError

Found = TypeVar("Found")
POLL_S = 0.05


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Private and short: Ray puts sockets below it, whose paths may have 103 characters."""
    parent = None if len(tempfile.gettempdir()) <= 20 else "/tmp"
    with tempfile.TemporaryDirectory(prefix="sf-", dir=parent, ignore_cleanup_errors=True) as path:
        yield Path(path)


def private_environment(folder: Path) -> dict[str, str]:
    """Settings under which Flower and Ray contact nobody and keep their state in `folder`."""
    # Without this file in HOME, Ray's head probes cloud metadata addresses.
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.lower().endswith("_proxy") and not name.startswith(("FLWR_", "RAY_"))
    }
    paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return inherited | {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")]),
        "PYTHONPATH": os.pathsep.join(str(Path(path).resolve()) for path in paths if path),
        "HOME": str(folder),
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
        "PYTHONUSERBASE": str(sysconfig.get_config_var("userbase")),
        "FLWR_HOME": str(folder / "flwr"),
        "FLWR_TELEMETRY_ENABLED": "0",
        "FLWR_DISABLE_UPDATE_CHECK": "1",
        "FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION": "1",
        "FLWR_SUPEREXEC_TASK_POLL_INTERVAL": "0.2",
        "RAY_ADDRESS": "local",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_TMPDIR": str(folder),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled://",
    }


class Process:
    """A program under a keeper, as a context manager. It runs in the folder of its log."""

    def __init__(
        self,
        command: list[str | Path],
        environment: dict[str, str],
        log: Path,
        grace_s: float = 0,
        scratch: Path | None = None,
    ) -> None:
        """`scratch` is removed when the program is stopped, even if this process was killed."""
        self.name, self.log = Path(command[0]).name, log
        keeper = [sys.executable, "-P", "-m", "stratfed.engines.keeper", grace_s, scratch or ""]
        log.parent.mkdir(exist_ok=True)
        with log.open("wb") as output:
            self.keeper = subprocess.Popen(
                [str(part) for part in [*keeper, *command]],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env=environment,
                cwd=log.parent,
                start_new_session=True,  # Ctrl-C reaches only the launcher, which then stops us
            )

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *exception: object) -> None:
        self.keeper.communicate()

    @property
    def running(self) -> bool:
        return self.keeper.poll() is None

    def check(self) -> None:
        if not self.running:
            raise RunError(f"{self.name} stopped. Its log ends: {self.last_words()}")

    def last_words(self) -> str:
        return " ".join(self.log.read_text(errors="replace").strip().splitlines()[-3:])[-500:]


def wait_for(
    found: Callable[[], Found | None], seconds: float, what: str, *needed: Process
) -> Found:
    """Poll until `found` gives something; fail if time runs out or a needed process stops."""
    deadline = time.monotonic() + seconds
    while True:
        stopped = [process for process in needed if not process.running]
        if result := found():
            return result
        for process in stopped:
            process.check()
        if time.monotonic() > deadline:
            raise RunError(f"Gave up waiting for {what} after {seconds:.0f} s.")
        time.sleep(POLL_S)


def store(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def is_listening(port: int, host: str = "127.0.0.1", timeout_s: float = 1) -> bool:
    try:
        socket.create_connection((host, port), timeout_s).close()
    except OSError:
        return False
    return True
