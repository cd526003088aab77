"""What another local user gets from the processes that a test started."""

import json
import os
import re
import shutil
import subprocess
import sys
from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus

import psutil
from flwr.common.constant import TIMESTAMP_HEADER
from flwr.proto.fleet_pb2 import RegisterNodeFleetRequest
from flwr.supercore.constant import FLEET_HTTP_PUBLIC_KEY_HEADER, FLEET_HTTP_SIGNATURE_HEADER
from flwr.supercore.primitives import asymmetric

# It needs only the standard library, and prints the status of each request.
CLIENT = """
import http.client, json, ssl, sys
port, requests = json.load(sys.stdin)
for path, headers, body in requests:
    link = http.client.HTTPSConnection("127.0.0.1", port, context=ssl._create_unverified_context())
    headers["Content-Type"] = "application/protobuf"
    link.request("POST", path, bytes.fromhex(body), headers)
    print(link.getresponse().status)
"""
CONTROL = [f"/v1/control/{r}" for r in ("start-run", "register-node", "stream-logs", "list-runs")]
RUNTIME = ["/v1/runtime/acquire-task", "/v1/runtime/pull-task-input"]


def statuses(port, requests):
    """The client runs as nobody, or as ourselves where we cannot change user."""
    system_python = shutil.which("python3", path="/usr/bin")
    user = "nobody" if system_python and os.geteuid() == 0 else None
    answer = subprocess.run(
        [system_python if user else sys.executable, "-I", "-c", CLIENT],
        input=json.dumps([port, requests]),
        user=user,
        cwd="/",
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert answer.returncode == 0, answer.stderr
    return [int(status) for status in answer.stdout.split()]


def joining_request():
    """As a SuperNode with a new key asks to join."""
    private, public = asymmetric.generate_key_pairs()
    key = asymmetric.public_key_to_bytes(public)
    now = datetime.now(UTC).isoformat()
    signature = asymmetric.sign_message(private, now.encode())
    headers = {
        FLEET_HTTP_PUBLIC_KEY_HEADER: b64encode(key).decode(),
        FLEET_HTTP_SIGNATURE_HEADER: b64encode(signature).decode(),
        TIMESTAMP_HEADER: now,
    }
    body = RegisterNodeFleetRequest(public_key=key).SerializeToString()
    return "/v1/fleet/register-node", headers, body.hex()


def port_of(launch, program):
    """The one port on which this program of the launch listens."""
    ports = set()
    for process in launch.family():
        if program in " ".join(process.info["cmdline"] or []):
            with suppress(psutil.NoSuchProcess):
                sockets = process.net_connections()
                ports |= {s.laddr.port for s in sockets if s.status == psutil.CONN_LISTEN}
    (port,) = ports
    return port


def assert_superlink_refuses(launch):
    requests = [(path, {}, "") for path in CONTROL + RUNTIME]
    requests += [(path, {"Authorization": "Bearer wrong"}, "") for path in CONTROL]
    *refusals, joining = statuses(port_of(launch, "engines.gate"), [*requests, joining_request()])
    assert refusals == [HTTPStatus.UNAUTHORIZED] * len(requests)
    assert joining == HTTPStatus.PRECONDITION_FAILED


def assert_supernode_refuses(launch):
    requests = [(path, {}, "") for path in RUNTIME]
    assert set(statuses(port_of(launch, "flower-supernode"), requests)) == {HTTPStatus.UNAUTHORIZED}


def assert_no_secret_on_a_command_line(launch):
    """Every local user can read those. Flower's tokens and ours are long and hexadecimal."""
    for process in launch.family():
        for argument in process.info["cmdline"] or []:
            assert argument != "--token"
            assert not re.search("[0-9a-f]{64}", argument)
