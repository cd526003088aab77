"""Submitting a run to a SuperLink of ours, through Flower's Control API."""

import hashlib
import ssl
import time
import warnings
from collections.abc import Callable
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any

import tomli_w
from flwr.cli.build import build_fab_from_files
from flwr.common.constant import Status
from flwr.common.serde import user_config_to_proto
from flwr.proto import control_pb2 as api
from flwr.proto.fab_pb2 import Fab
from flwr.supercore.primitives.asymmetric import public_key_to_bytes
from flwr.supercore.protobuf.constants import PROTOBUF_MEDIA_TYPE

from stratfed.engines.endpoint import LOOPBACK
from stratfed.engines.keys import parse_public_key
from stratfed.engines.machine import actors_for
from stratfed.engines.processes import START_S, Process, wait_for
from stratfed.protocol.job import Federated, Job
from stratfed.scenario import RunError

STATUS_EVERY_S = 2
"""How often to ask whether a run has crashed."""

# The bundle only names the apps. Every node runs its own installed code, and no file travels.
APP = {
    "project": {"name": "stratfed", "version": "1.0.0", "description": "", "license": "MIT"},
    "tool": {
        "flwr": {
            "app": {
                "publisher": "stratfed",
                "components": {"serverapp": "server_app:app", "clientapp": "client_app:app"},
                "config": {"job": "", "out": "", "shards": ""},
            }
        }
    },
}


class NoAnswerError(RunError):
    """The SuperLink could not be reached."""


class Control:
    """A client of the SuperLink on a local `port`.

    It shows `secret` only to a server for which the authority of `ca_certificate` vouches.
    """

    def __init__(self, port: int, ca_certificate: Path, secret: str) -> None:
        self.port = port
        self.trust = ssl.create_default_context(cafile=ca_certificate)
        self.secret = secret

    def register(self, public_key: str) -> int:
        """Let the holder of this OpenSSH key join, and return its node id."""
        key = parse_public_key(public_key.encode())
        assert key  # the roster's keys are checked when it is read
        request = api.RegisterNodeRequest(public_key=public_key_to_bytes(key))
        answer = api.RegisterNodeResponse.FromString(self._post("register-node", request))
        return answer.node_id

    def submit(self, job: Job, out: Path, shards: Path | None = None) -> str:
        """Start a run whose centre writes to `out`, and return its id.

        In simulation, `shards` is the folder of the homes' data.
        """
        out.mkdir(parents=True)
        job_file = out / "job.json"
        job_file.write_text(job.model_dump_json(), encoding="utf-8")
        request = api.StartRunRequest(
            fab=_bundle(),
            override_config=user_config_to_proto(
                {"job": str(job_file), "out": str(out), "shards": str(shards or "")}
            ),
        )
        if shards:
            size = request.override_federation_config
            size.num_supernodes = len(job.roster or [])
            size.init_args_num_cpus = actors_for(size.num_supernodes)
            size.client_resources_num_cpus = 1
        answer = api.StartRunResponse.FromString(self._post("start-run", request))
        return str(answer.run_id)

    def result(
        self,
        run_id: str,
        out: Path,
        seconds: float,
        *needed: Process,
        check: Callable[[], object] = lambda: None,
    ) -> Federated:
        """Wait for a run to write its result to `out`.

        Args:
            run_id: What `submit` returned.
            out: The folder given to `submit`.
            seconds: How long the run may take once it has started.
            needed: The wait fails if one of these processes stops.
            check: Called while there is no result. It raises to end the wait.
        """
        result_file = out / "result.json"
        next_status_s = time.monotonic() + STATUS_EVERY_S

        def result_if_finished() -> Federated | None:
            nonlocal next_status_s
            if not result_file.exists():
                check()
            # A centre that crashes writes nothing, so now and then the SuperLink is asked too.
            if not result_file.exists() and time.monotonic() > next_status_s:
                with suppress(NoAnswerError):  # if it has stopped, `needed` or `check` says why
                    self._check_not_crashed(run_id, result_file)
                next_status_s = time.monotonic() + STATUS_EVERY_S
            return Federated.load(out)

        return wait_for(result_if_finished, START_S + seconds, "the run's result", *needed)

    def _check_not_crashed(self, run_id: str, result_file: Path) -> None:
        request = api.ListRunsRequest(run_id=int(run_id))
        answer = api.ListRunsResponse.FromString(self._post("list-runs", request))
        status = answer.run_dict[int(run_id)].status
        # The file is looked for last: the run may have ended well while we were asking.
        if status.status == Status.FINISHED and not result_file.exists():
            raise RunError(f"The run ended without a result: {status.details}")

    def _post(self, route: str, request: Any) -> bytes:
        """Send a protobuf request. Flower's own client would send it to the user's web proxy."""
        headers = {"Authorization": f"Bearer {self.secret}", "Content-Type": PROTOBUF_MEDIA_TYPE}
        connection = HTTPSConnection(LOOPBACK, self.port, timeout=START_S, context=self.trust)
        try:
            with closing(connection):
                connection.request(
                    "POST", f"/v1/control/{route}", request.SerializeToString(), headers
                )
                response = connection.getresponse()
                body = response.read()
        except (OSError, HTTPException) as error:
            raise NoAnswerError(
                f"Our SuperLink does not answer on port {self.port}: {error}."
            ) from None
        if response.status != HTTPStatus.OK:
            reason = body.decode(errors="replace") or response.reason
            raise RunError(f"The SuperLink refused {route}: {reason}")
        return body


def _bundle() -> Fab:
    """`APP`, packed as `flwr build` packs it."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # Flower's own
        content, _metadata = build_fab_from_files({"pyproject.toml": tomli_w.dumps(APP).encode()})
    return Fab(hash_str=hashlib.sha256(content).hexdigest(), content=content)
