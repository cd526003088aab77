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
STATUS_EVERY_S = 15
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
    def __init__(self, scratch: Path, port: int, ca_certificate: Path | None = None) -> None:
        self.scratch, self.environment = scratch, private_environment(scratch)
        trust = {"root-certificates": str(ca_certificate)} if ca_certificate else {"insecure": True}
        link = {"default": "centre", "centre": {"address": f"127.0.0.1:{port}", **trust}}
        _write_toml(Path(self.environment["FLWR_HOME"], "config.toml"), {"superlink": link})
        _write_toml(scratch / "app" / "pyproject.toml", APP)

    def flwr(self, *commands: list[str]) -> list[dict[str, Any]]:
        """Each command's answer. They share a process, which takes a second to start."""
        log = self.scratch / f"flwr-{uuid.uuid4().hex}.log"
        log.with_suffix(".json").write_text(json.dumps(commands))
        command = [sys.executable, "-P", "-c", EACH_COMMAND, str(log.with_suffix(".json"))]
        with Process([*command], self.environment, log) as process:
            wait_for(lambda: not process.running, START_S, "the SuperLink's answer")
        text = log.read_text(errors="replace")
        starts = (match.start() for match in re.finditer("^{", text, re.MULTILINE))
        answers = [json.JSONDecoder().raw_decode(text, start)[0] for start in starts]
        refused = [a.get("error-message") for a in answers if not a.get("success")]
        if refused or len(answers) < len(commands):  # the exit status is 0 even then
            why = refused[0] if refused else process.last_words()
            raise RunError(f"flwr {commands[0][0]} failed: {why}")
        return answers

    def register(self, public_keys: list[str]) -> list[int]:
        """The node id of each."""
        for number, key in enumerate(public_keys):
            (self.scratch / f"{number}.pub").write_text(key)
        commands = [["supernode", "register", f"{n}.pub"] for n in range(len(public_keys))]
        return [int(answer["node-id"]) for answer in self.flwr(*commands)]

    def submit(self, job: Job, out: Path, *options: str, shards: Path | None = None) -> str:
        """Start a run whose centre writes to `out`, and return its id."""
        out.mkdir(parents=True)
        (out / "job.json").write_text(job.model_dump_json(), encoding="utf-8")
        config = {"job": str(out / "job.json"), "out": str(out), "shards": str(shards or "")}
        _write_toml(self.scratch / "run.toml", config)
        return str(self.flwr(["run", "app", "--run-config", "run.toml", *options])[0]["run-id"])

    def result(
        self,
        run_id: str,
        out: Path,
        seconds: float,
        *needed: Process,
        check: Callable[[], object] = lambda: None,
    ) -> Federated:
        asked = time.monotonic()

        def finished() -> Federated | None:
            nonlocal asked
            if not (out / "result.json").exists():
                check()
            # A centre that crashes writes nothing, so now and then the SuperLink is asked too.
            if not (out / "result.json").exists() and time.monotonic() > asked + STATUS_EVERY_S:
                run = self.flwr(["list", "--run-id", run_id])[0]["runs"][0]
                asked = time.monotonic()
                if run["status"].startswith("finished") and not (out / "result.json").exists():
                    raise RunError(f"The run ended without a result: {run.get('status-details')}")
            return Federated.load(out)

        return wait_for(finished, START_S + seconds, "the run's result", *needed)


def _write_toml(path: Path, tables: dict[str, Any]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(tomli_w.dumps(tables), encoding="utf-8")
