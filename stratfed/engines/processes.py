"""Child processes that stay on this machine and end with their command."""

import os
import secrets
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from stratfed.scenario import RunError

Found = TypeVar("Found")

POLL_S = 0.05
"""Short enough that a wait seems to end at once."""

START_S = 120
"""How long a program may take to start or answer. It takes seconds, unless the machine is busy."""

SECRET_BYTES = 32
"""256 bits, the size that the `secrets` module takes to be beyond guessing."""

MAX_TEMP_PATH_CHARACTERS = 20
"""A socket's path may have 103 characters, and our folder and Ray's names use most of them."""

QUIET_PORTS = range(20_000, 32_768)
"""Ports that are given to nobody unasked. Ray's workers take lower ones, and the system higher."""

PORT_TRIES = 100

LAST_LINES = 3
LAST_CHARACTERS = 500
"""How much of a log an error quotes: enough for the end of a traceback."""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder, with a path short enough for Ray to put sockets below it."""
    parent = None  # the system's choice
    if len(tempfile.gettempdir()) > MAX_TEMP_PATH_CHARACTERS:
        parent = "/tmp"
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
    # Children run in another folder, where a relative path would mean something else.
    python_paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    absolute_paths = [str(Path(path).resolve()) for path in python_paths if path]
    return inherited | {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")]),
        "PYTHONPATH": os.pathsep.join(absolute_paths),
        "HOME": str(folder),
        # These two default to places in HOME, and must stay the user's own.
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
        "PYTHONUSERBASE": str(sysconfig.get_config_var("userbase")),
        "FLWR_HOME": str(folder / "flwr"),
        "FLWR_TELEMETRY_ENABLED": "0",
        "FLWR_DISABLE_UPDATE_CHECK": "1",
        "FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION": "1",
        "FLWR_SUPEREXEC_TASK_POLL_INTERVAL": "0.2",  # seconds
        "RAY_ADDRESS": "local",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(SECRET_BYTES),
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or Ray uploads the working directory
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # keeps Ray on 127.0.0.1, on Linux too
        "RAY_TMPDIR": str(folder),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled://",
    }


def module_command(module: str, arguments: list[str], python: str = sys.executable) -> list[str]:
    """The command that runs one of our modules, and imports nothing from its working folder."""
    return [python, "-P", "-m", module, *arguments]


class Process:
    """A program that runs, in the folder of its log, until the `with` block ends.

    A keeper (see `keeper.py`) then gives it `grace_s` to end by itself, kills what is left, and
    removes `scratch`. It does so even if this process was killed. Errors call it by `name`, or
    else by its command.
    """

    def __init__(
        self,
        command: Sequence[str | Path],
        environment: dict[str, str],
        log: Path,
        grace_s: float = 0,
        scratch: Path | None = None,
        name: str = "",
    ) -> None:
        self.name = name or Path(command[0]).name
        self.log = log
        keeper = module_command("stratfed.engines.keeper", [])
        keeper_command = [*keeper, grace_s, scratch or "", *command]
        log.parent.mkdir(exist_ok=True)
        with log.open("wb") as output:
            self.keeper = subprocess.Popen(
                [str(part) for part in keeper_command],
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
        self.keeper.communicate()  # closes its standard input, then waits for it

    @property
    def running(self) -> bool:
        """Whether the program has yet to end."""
        return self.keeper.poll() is None

    def check(self) -> None:
        """Raise RunError if the program has ended."""
        if not self.running:
            raise RunError(f"{self.name} stopped. Its log ends: {self.last_words()}")

    def last_words(self) -> str:
        """The end of the log, on one line."""
        lines = self.log.read_text(errors="replace").strip().splitlines()
        ending = " ".join(lines[-LAST_LINES:])
        return ending[-LAST_CHARACTERS:]


def wait_for(
    found: Callable[[], Found | None], seconds: float, what: str, *needed: Process
) -> Found:
    """Poll until `found` gives something; fail if time runs out or a needed process stops."""
    deadline_s = time.monotonic() + seconds
    while True:
        # Listed first, so that a process may deliver its result and then stop.
        stopped = [process for process in needed if not process.running]
        result = found()
        if result:
            return result
        for process in stopped:
            process.check()
        if time.monotonic() > deadline_s:
            raise RunError(f"Gave up waiting for {what} after {seconds:.0f} s.")
        time.sleep(POLL_S)


def free_port() -> int:
    """A loopback port that nothing listens on just now.

    A port of the system's choosing could go to another program before ours has started.
    """
    for _ in range(PORT_TRIES):
        port = secrets.choice(QUIET_PORTS)  # no seed can make two commands choose alike
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RunError(
        f"Cannot listen on 127.0.0.1 at ports {QUIET_PORTS[0]} to {QUIET_PORTS[-1]}. "
        "Check that this machine's loopback interface is up."
    )


def is_listening(port: int, host: str = "127.0.0.1", timeout_s: float = 1) -> bool:
    """Whether something accepts connections at this address."""
    try:
        socket.create_connection((host, port), timeout_s).close()
    except OSError:
        return False
    return True
