"""Runs on a deployment: submitted to a running centre, or all on this machine."""

import json
import math
import time
from contextlib import ExitStack
from pathlib import Path

from stratfed.engines.control import Control
from stratfed.engines.deploy.centre import link_running, running_centre
from stratfed.engines.deploy.folders import write_deployment
from stratfed.engines.deploy.home import home_running, own_shard
from stratfed.engines.deploy.manifest import Manifest
from stratfed.engines.processes import free_port, scratch_folder
from stratfed.engines.simulation import check_days, with_realised_peak
from stratfed.home.home import Home
from stratfed.protocol.job import Federated, Job, Member, job_of
from stratfed.scenario import InputError, RunError, Scenario

MAX_LOCAL_HOMES = 64


def deploy_locally(scenario: Scenario, homes: list[Home]) -> Federated:
    if len(homes) > MAX_LOCAL_HOMES:
        raise InputError(
            f"data.homes gives {len(homes)} homes, and `deploy local` starts processes for at most "
            f"{MAX_LOCAL_HOMES}. Choose fewer, or use `stratfed run`."
        )
    check_days(scenario, homes)
    with ExitStack() as stack:
        scratch, port = stack.enter_context(scratch_folder()), free_port()
        folder = scratch / "deployment"
        write_deployment(folder, scenario, homes, f"127.0.0.1:{port}")
        link = stack.enter_context(link_running(folder / "centre", scratch, scratch, port))
        job = _job(scenario, link.roster, homes)
        for number in range(1, len(homes) + 1):
            own = folder / f"home-{number}"
            stack.enter_context(home_running(own, own_shard(own), own, own))
        run_id = link.control.submit(job, scratch / "out")
        result = link.control.result(run_id, scratch / "out", job.patience_s, *link.processes)
        return with_realised_peak(result, homes)


def submit(folder: Path, scenario: Scenario) -> str:
    """Returns the run's name, which is also its folder in runs/."""
    if not (centre := running_centre(folder)):
        raise RunError(f"The centre of {folder} is not ready. Start `stratfed deploy centre`.")
    job = _job(scenario, [Member(**member) for member in centre["roster"]], [])
    out = folder / "runs" / f"{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() // 10**6 % 1000:03}"
    with scratch_folder() as scratch:
        run_id = Control(scratch, centre["port"], folder / "ca.crt").submit(job, out)
    (out / "run.json").write_text(json.dumps({"id": run_id, "instance": centre["instance"]}))
    return out.name


def fetch(folder: Path, name: str | None) -> tuple[Scenario, Federated]:
    """The named run or the latest, waiting for it if need be."""
    Manifest.read(folder, "centre")
    runs = {path.parent.name: path.parent for path in sorted(folder.glob("runs/*/run.json"))}
    if (out := runs.get(name or max(runs, default=""))) is None:
        raise InputError(f"{folder} has no run {name or 'yet'}. See its runs/, or submit one.")
    job = Job.model_validate_json((out / "job.json").read_bytes())
    if result := Federated.load(out):
        return job.scenario, result
    run = json.loads((out / "run.json").read_text())

    def port() -> int:
        centre = running_centre(folder)
        if not centre or centre["instance"] != run["instance"]:
            raise RunError(f"The centre stopped during run {out.name}. Submit it again.")
        return int(centre["port"])

    with scratch_folder() as scratch:
        control = Control(scratch, port(), folder / "ca.crt")
        return job.scenario, control.result(run["id"], out, job.patience_s, check=port)


def _job(scenario: Scenario, roster: list[Member], homes: list[Home]) -> Job:
    return job_of(scenario, roster, math.ceil(2 * len(roster) / 3), [home.meter for home in homes])
