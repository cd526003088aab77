"""Submitting a run to a SuperLink of ours, through Flower's own command line."""

import json
import re
import sys
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomli_w

from stratfed.engines.processes import Process, private_environment, wait_for
from stratfed.protocol.job import Federated, Job
from stratfed.scenario import RunError

START_S = 120
"""How long a program may take to start or answer. It takes seconds, unless the machine is busy."""

STATUS_EVERY_S = 15
"""How often to ask whether a run has crashed. Seldom, since each question starts a process."""

# A script that runs every `flwr` command listed in a JSON file.
EACH_COMMAND = """
import json, sys
from flwr.cli.app import app
for command in json.load(open(sys.argv[1])):
    app([*command, "--format", "json"], standalone_mode=False)
"""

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


class Control:
    """The `flwr` command, set up in `scratch` to talk to the SuperLink on a local `port`.

    It uses TLS if it is given the certificate of the authority to trust.
    """

    def __init__(self, scratch: Path, port: int, ca_certificate: Path | None = None) -> None:
        self.scratch = scratch
        self.environment = private_environment(scratch)

        connection: dict[str, Any] = {"address": f"127.0.0.1:{port}"}
        if ca_certificate:
            connection["root-certificates"] = str(ca_certificate)
        else:
            connection["insecure"] = True
        config = {"superlink": {"default": "centre", "centre": connection}}
        _write_toml(Path(self.environment["FLWR_HOME"], "config.toml"), config)
        _write_toml(scratch / "app" / "pyproject.toml", APP)

    def flwr(self, *commands: list[str]) -> list[dict[str, Any]]:
        """Run `flwr` commands and return each one's JSON answer.

        They share a process, which takes a second to start.
        """
        log = self.scratch / f"flwr-{uuid.uuid4().hex}.log"
        commands_file = log.with_suffix(".json")
        commands_file.write_text(json.dumps(commands))
        script = [sys.executable, "-P", "-c", EACH_COMMAND, str(commands_file)]
        with Process(script, self.environment, log) as process:
            wait_for(lambda: not process.running, START_S, "the SuperLink's answer")

        # A refused command exits with status 0, so only its answer shows the failure.
        answers = _json_objects_in(log.read_text(errors="replace"))
        subcommand = commands[0][0]
        for answer in answers:
            if not answer.get("success"):
                raise RunError(f"flwr {subcommand} failed: {answer.get('error-message')}")
        if len(answers) < len(commands):
            raise RunError(f"flwr {subcommand} failed: {process.last_words()}")
        return answers

    def register(self, public_keys: list[str]) -> list[int]:
        """Let the holders of these keys join, and return the node id of each."""
        commands = []
        for number, key in enumerate(public_keys):
            key_file = self.scratch / f"{number}.pub"
            key_file.write_text(key)
            commands.append(["supernode", "register", key_file.name])
        return [int(answer["node-id"]) for answer in self.flwr(*commands)]

    def submit(self, job: Job, out: Path, *options: str, shards: Path | None = None) -> str:
        """Start a run whose centre writes to `out`, and return its id.

        `options` go to `flwr run`. `shards` is the folder of the homes' data, in simulation.
        """
        out.mkdir(parents=True)
        job_file = out / "job.json"
        job_file.write_text(job.model_dump_json(), encoding="utf-8")
        config = {"job": str(job_file), "out": str(out), "shards": str(shards or "")}
        _write_toml(self.scratch / "run.toml", config)
        answer = self.flwr(["run", "app", "--run-config", "run.toml", *options])[0]
        return str(answer["run-id"])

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
                self._check_not_crashed(run_id, result_file)
                next_status_s = time.monotonic() + STATUS_EVERY_S
            return Federated.load(out)

        return wait_for(result_if_finished, START_S + seconds, "the run's result", *needed)

    def _check_not_crashed(self, run_id: str, result_file: Path) -> None:
        answer = self.flwr(["list", "--run-id", run_id])[0]
        run = answer["runs"][0]
        # The file is looked for last: the run may have ended well while we were asking.
        if run["status"].startswith("finished") and not result_file.exists():
            raise RunError(f"The run ended without a result: {run.get('status-details')}")


def _json_objects_in(log_text: str) -> list[dict[str, Any]]:
    """The JSON objects that begin a line. Other output may lie between them."""
    objects = []
    for brace in re.finditer("^{", log_text, re.MULTILINE):
        parsed, _end = json.JSONDecoder().raw_decode(log_text, brace.start())
        objects.append(parsed)
    return objects


def _write_toml(path: Path, tables: dict[str, Any]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(tomli_w.dumps(tables), encoding="utf-8")
