"""The centre's processes. Its SuperLink listens on loopback only, and keeps no state of its own."""

import fcntl
import json
import secrets
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from pydantic import BaseModel

from stratfed.engines.control import START_S, Control
from stratfed.engines.deploy.manifest import Manifest, split_address
from stratfed.engines.deploy.proxy import Proxy
from stratfed.engines.processes import (
    SECRET_BYTES,
    Process,
    free_port,
    is_listening,
    scratch_folder,
    wait_for,
)
from stratfed.protocol.job import Member
from stratfed.scenario import InputError, RunError

CHECK_EVERY_S = 0.5
"""Often enough that a failed process is reported promptly."""


@dataclass(frozen=True)
class Link:
    """A running SuperLink, with the homes registered on it."""

    control: Control
    roster: list[Member]
    processes: list[Process]
    """The SuperLink, and the SuperExec that runs the ServerApp for it."""


class RunningCentre(BaseModel):
    """running.json: what other commands need in order to use a centre that is ready."""

    instance: str
    """New at every start, so that a restart can be noticed."""
    port: int
    """The SuperLink's own, on loopback."""
    roster: list[Member]


@contextmanager
def link_running(folder: Path, scratch: Path, logs: Path, port: int) -> Iterator[Link]:
    """Run the SuperLink of the centre in `folder`.

    The roster is registered afresh, so a home that was removed from it is out.
    """
    entries = Manifest.read(folder, "centre").roster
    if not entries:
        raise InputError(f"{folder} has an empty roster. Add homes with `stratfed deploy admit`.")
    control = Control(scratch, port, folder / "ca.crt")
    # Without a shared secret, any local process could pose as the SuperExec.
    secret_file = scratch / "secret"
    secret_file.write_bytes(secrets.token_bytes(SECRET_BYTES))
    link_command = _superlink_command(folder, port, secret_file)
    exec_command = _superexec_command(folder, port, secret_file)

    with Process(link_command, control.environment, logs / "link.log", scratch=scratch) as link:
        wait_for(lambda: is_listening(port), START_S, "the SuperLink", link)
        with Process(exec_command, control.environment, logs / "exec.log") as executor:
            nodes = control.register([entry.public_key for entry in entries])
            roster = [
                Member(id=entry.id, max_days=entry.max_days, node=node)
                for entry, node in zip(entries, nodes, strict=True)
            ]
            yield Link(control, roster, [link, executor])


def serve_centre(folder: Path, say: Callable[[str], None]) -> None:
    """Run the SuperLink behind nginx, until stopped or until one of the processes fails."""
    address = Manifest.read(folder, "centre").address
    host, public_port = split_address(address)
    logs = folder / "logs"
    with ExitStack() as stack:
        # Opened to append, so that a running centre's file is left as it is.
        state_file = stack.enter_context((folder / "running.json").open("a"))
        try:
            fcntl.flock(state_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RunError(f"The centre of {folder} is already running.") from None
        state_file.truncate(0)

        proxy = Proxy(host, public_port)
        link_port = free_port()
        scratch = stack.enter_context(scratch_folder())
        link = stack.enter_context(link_running(folder, scratch, logs, link_port))
        nginx = stack.enter_context(proxy.start(folder, scratch, link_port, logs / "nginx.log"))
        wait_for(lambda: is_listening(proxy.port, proxy.interface), START_S, "nginx", nginx)

        state = RunningCentre(instance=uuid.uuid4().hex, port=link_port, roster=link.roster)
        json.dump(state.model_dump(), state_file)
        state_file.flush()
        say(f"The centre is ready for {len(link.roster)} homes at {address}.")

        while True:
            for process in [*link.processes, nginx]:
                process.check()
            time.sleep(CHECK_EVERY_S)


def running_centre(folder: Path) -> RunningCentre | None:
    """The centre that serves `folder`, or None unless it is alive and ready."""
    try:
        with (folder / "running.json").open() as state_file:
            if not _is_locked(state_file):  # a centre holds the lock for as long as it lives
                return None
            return RunningCentre.model_validate_json(state_file.read())
    except FileNotFoundError:  # it never started
        return None
    except ValueError:  # it is starting, and has yet to fill the file
        return None


def _is_locked(file: TextIO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def _superlink_command(folder: Path, port: int, secret_file: Path) -> list[str | Path]:
    return [
        "flower-superlink",
        "--host=127.0.0.1",
        f"--port={port}",
        "--ssl-ca-certfile",
        folder / "ca.crt",
        "--ssl-certfile",
        folder / "server.crt",
        "--ssl-keyfile",
        folder / "server.key",
        "--enable-supernode-auth",
        "--isolation=process",
        "--superexec-auth-secret-file",
        secret_file,
    ]


def _superexec_command(folder: Path, port: int, secret_file: Path) -> list[str | Path]:
    return [
        "flower-superexec",
        f"--runtime-api-address=127.0.0.1:{port}",
        "--root-certificates",
        folder / "ca.crt",
        "--superexec-auth-secret-file",
        secret_file,
    ]
