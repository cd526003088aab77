"""Submitting a run to a SuperLink of ours, through Flower's own command line."""

import json
import time
import uuid
from pathlib import Path
from typing import Any

import tomli_w

from stratfed.centre.job import Federated, Job
from stratfed.engines.processes import Process, private_environment, wait_for
from stratfed.scenario import RunError

START_S = 120
STATUS_EVERY_S = 15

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

    def flwr(self, *arguments: str | Path) -> dict[str, Any]:
        log = self.scratch / f"flwr-{uuid.uuid4().hex}.log"
        with Process(["flwr", *arguments, "--format", "json"], self.environment, log) as process:
            wait_for(lambda: not process.running, START_S, "the SuperLink's answer")
        text = log.read_text(errors="replace")
        try:
            answer: dict[str, Any] = json.JSONDecoder().raw_decode(text[text.index("{") :])[0]
        except ValueError:
            raise RunError(f"flwr {arguments[0]} failed: {process.last_words()}") from None
        if not answer.get("success"):  # the exit status is 0 even then
            raise RunError(f"flwr {arguments[0]} failed: {answer.get('error-message')}")
        return answer

    def submit(self, job: Job, out: Path, *options: str, shards: Path | None = None) -> str:
        """Start a run whose centre writes to `out`, and return its id."""
        out.mkdir(parents=True)
        (out / "job.json").write_text(job.model_dump_json(), encoding="utf-8")
        config = {"job": str(out / "job.json"), "out": str(out), "shards": str(shards or "")}
        _write_toml(self.scratch / "run.toml", config)
        return str(self.flwr("run", "app", "--run-config", "run.toml", *options)["run-id"])

    def result(self, run_id: str, out: Path, seconds: float, *needed: Process) -> Federated:
        asked = time.monotonic()

        def finished() -> Federated | None:
            nonlocal asked
            # A centre that crashes writes nothing, so now and then the SuperLink is asked too.
            if not (out / "result.json").exists() and time.monotonic() > asked + STATUS_EVERY_S:
                run = self.flwr("list", "--run-id", run_id)["runs"][0]
                asked = time.monotonic()
                if run["status"].startswith("finished") and not (out / "result.json").exists():
                    raise RunError(f"The run ended without a result: {run.get('status-details')}")
            return Federated.load(out)

        return wait_for(finished, seconds, "the run's result", *needed)


def _write_toml(path: Path, tables: dict[str, Any]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(tomli_w.dumps(tables), encoding="utf-8")
