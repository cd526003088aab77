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

from stratfed.engines.control import START_S, Control
from stratfed.engines.deploy.manifest import Manifest, split_address
from stratfed.engines.deploy.proxy import Proxy
from stratfed.engines.processes import Process, free_port, is_listening, scratch_folder, wait_for
from stratfed.protocol.job import Member
from stratfed.scenario import InputError, RunError


@dataclass(frozen=True)
class Link:
    control: Control
    roster: list[Member]
    processes: list[Process]


@contextmanager
def link_running(folder: Path, scratch: Path, logs: Path, port: int) -> Iterator[Link]:
    """The roster is registered afresh, so a home that was removed from it is out."""
    entries = Manifest.read(folder, "centre").roster
    if not entries:
        raise InputError(f"{folder} has an empty roster. Add homes with `stratfed deploy admit`.")
    control, secret = Control(scratch, port, folder / "ca.crt"), scratch / "secret"
    secret.write_bytes(secrets.token_bytes(32))
    guard: list[str | Path] = ["--superexec-auth-secret-file", secret]
    link_command: list[str | Path] = ["flower-superlink", "--host=127.0.0.1", f"--port={port}"]
    link_command += ["--ssl-ca-certfile", folder / "ca.crt", "--ssl-certfile"]
    link_command += [folder / "server.crt", "--ssl-keyfile", folder / "server.key"]
    link_command += ["--enable-supernode-auth", "--isolation=process", *guard]
    exec_command: list[str | Path] = ["flower-superexec", f"--runtime-api-address=127.0.0.1:{port}"]
    exec_command += ["--root-certificates", folder / "ca.crt", *guard]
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
    """Until it is stopped, or one of its processes fails."""
    address = Manifest.read(folder, "centre").address
    with ExitStack() as stack:
        state = stack.enter_context((folder / "running.json").open("a"))
        try:
            fcntl.flock(state, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RunError(f"The centre of {folder} is already running.") from None
        state.truncate(0)
        proxy, port, logs = Proxy(*split_address(address)), free_port(), folder / "logs"
        scratch = stack.enter_context(scratch_folder())
        link = stack.enter_context(link_running(folder, scratch, logs, port))
        nginx = stack.enter_context(proxy.start(folder, scratch, port, logs / "nginx.log"))
        wait_for(lambda: is_listening(proxy.port, proxy.interface), START_S, "nginx", nginx)
        roster = [member.model_dump() for member in link.roster]
        json.dump({"instance": uuid.uuid4().hex, "port": port, "roster": roster}, state)
        state.flush()
        say(f"The centre is ready for {len(roster)} homes at {address}.")
        while True:
            for process in *link.processes, nginx:
                process.check()
            time.sleep(0.5)


def running_centre(folder: Path) -> dict | None:
    """What a ready centre left in its folder. It holds the file's lock for as long as it lives."""
    try:
        with (folder / "running.json").open() as state:
            try:
                fcntl.flock(state, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return dict(json.load(state))
    except (FileNotFoundError, ValueError):
        pass
    return None
