"""A home's processes: a SuperNode, and the SuperExec that runs only the pinned app."""

import secrets
import socket
import ssl
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stratfed.engines.deploy.folders import read_home
from stratfed.engines.deploy.manifest import Manifest, split_address
from stratfed.engines.processes import Process, free_port, private_environment, scratch_folder
from stratfed.protocol.shard import shard_bytes
from stratfed.scenario import RunError

PATIENCE_S = 3600
REJOIN_S = 90
"""The SuperLink takes a minute to notice that a killed node is gone, and refuses it until then."""


@contextmanager
def home_running(
    folder: Path, shard: bytes, scratch: Path, logs: Path, grace_s: float = 0
) -> Iterator[list[Process]]:
    environment, port = private_environment(scratch), free_port()
    (scratch / "shard").write_bytes(shard)
    (scratch / "secret").write_bytes(secrets.token_bytes(32))
    (scratch / "node.toml").write_text(f"shard = '{scratch / 'shard'}'")
    node: list[str | Path] = ["flower-supernode", "--host=127.0.0.1", f"--port={port}"]
    node += ["--superlink", Manifest.read(folder, "home").address, "--root-certificates"]
    node += [folder / "ca.crt", "--auth-supernode-private-key", folder / "home.key"]
    node += ["--isolation=process", "--superexec-auth-secret-file", scratch / "secret"]
    node += ["--node-config", scratch / "node.toml", f"--max-wait-time={PATIENCE_S}"]
    pinned: list[str | Path] = [sys.executable, "-P", "-m", "stratfed.engines.deploy.pinned"]
    pinned += [f"127.0.0.1:{port}", scratch / "secret"]
    with (
        Process(pinned, environment, logs / "app.log") as executor,
        Process(node, environment, logs / "node.log", grace_s, scratch) as supernode,
    ):
        yield [supernode, executor]


def own_shard(folder: Path) -> bytes:
    """The meter file is read, and the model fitted, once for all messages."""
    return shard_bytes(read_home(folder), fitted=True)


def serve_home(folder: Path, say: Callable[[str], None]) -> None:
    """Until it is stopped. It joins again after the centre restarts."""
    shard, last_joined = own_shard(folder), None
    while True:
        _wait_for_centre(folder, say)
        last_joined, joined = last_joined or time.monotonic(), False
        with (
            scratch_folder() as scratch,
            home_running(folder, shard, scratch, folder / "logs", grace_s=5) as (node, executor),
        ):
            while node.running:
                executor.check()
                if not joined and (joined := "SuperNode ID" in node.log.read_text()):
                    say("Joined the federation.")
                time.sleep(0.3)
        if joined:
            last_joined = None
        elif "activat" not in node.log.read_text() or time.monotonic() > last_joined + REJOIN_S:
            raise RunError(
                "The centre refuses this home. Its home.pub must be on the roster, and its clock "
                f"right within 5 s. See {node.log}."
            )
        say("Not connected. Trying again.")
        time.sleep(3)


def _wait_for_centre(folder: Path, say: Callable[[str], None]) -> None:
    """A SuperNode would retry a wrong certificate in silence."""
    address = Manifest.read(folder, "home").address
    host, port = split_address(address)
    trust = ssl.create_default_context(cafile=folder / "ca.crt")
    for attempt in range(PATIENCE_S):
        try:
            with socket.create_connection((host, port), 5) as connection:
                return trust.wrap_socket(connection, server_hostname=host).close()
        except ssl.SSLCertVerificationError as error:
            raise RunError(
                f"{address} is not this home's centre: {error.verify_message}."
            ) from None
        except OSError:
            if not attempt:
                say(f"Waiting for the centre at {address}.")
            time.sleep(1)
    raise RunError(f"No centre answers at {address}.")
