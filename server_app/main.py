"""The ServerApp's entry: it reads the job, waits for the homes, and writes the result."""

import time
from pathlib import Path
from typing import cast

from flwr.app import Context
from flwr.serverapp import Grid, ServerApp

from server_app.federate import federate
from server_app.paced import PacedGrid
from server_app.timely import TimelyGrid
from stratfed.centre.calibration import feeder_of
from stratfed.protocol.job import Federated, Job, public_part, save_failure
from stratfed.scenario import InputError, RunError, load_scenario
from stratfed.scenario.errors import safe_summary

POLL_S = 0.1
SETTLED_S = 1.0
"""Without a roster, the run starts once no node has joined for this long."""

app = ServerApp()


@app.main()
def main(grid: Grid, context: Context) -> None:
    """Run the job of the run's config, and write the result or the failure to its `out` folder."""
    if context.run_config.get("shards"):  # only a simulation is dealt them
        grid = cast(Grid, PacedGrid(grid))
    if not context.run_config["out"]:
        run_job(grid, _job_of(context))
        return
    out = Path(str(context.run_config["out"]))
    if (out / "result.json").exists():
        raise InputError(f"{out} already holds a result. Choose another folder.")
    out.mkdir(parents=True, exist_ok=True)
    try:
        result = run_job(grid, _job_of(context))
    except Exception as error:
        save_failure(out, _reason(error))
        raise
    result.save(out)


def run_job(grid: Grid, job: Job) -> Federated:
    """Wait for the homes, and federate them."""
    joined = _wait_for_nodes(grid, job)
    is_deployed = any(member.node for member in job.roster or [])
    return federate(cast(Grid, TimelyGrid(grid)) if is_deployed else grid, job, joined)


def _job_of(context: Context) -> Job:
    config = context.run_config
    if config.get("job"):
        return Job.model_validate_json(Path(str(config["job"])).read_bytes())
    scenario = load_scenario(str(config["scenario"]))  # plain `flwr run`
    return Job(scenario=public_part(scenario), roster=None, feeder=feeder_of(scenario, []))


def _reason(error: Exception) -> str:
    if isinstance(error, InputError | RunError):
        return str(error)
    return safe_summary(error) or f"The centre failed: {error!r}"


def _wait_for_nodes(grid: Grid, job: Job) -> list[int]:
    """Until the roster is in or, without one, until no more nodes are joining."""
    deadline = time.monotonic() + job.scenario.federation.deadline_s
    nodes: list[int] = []
    while time.monotonic() < deadline:
        before = nodes
        nodes = sorted(grid.get_node_ids())
        if job.roster and len(nodes) >= len(job.roster):
            break
        if not job.roster and nodes and nodes == before:
            break
        time.sleep(POLL_S if job.roster else SETTLED_S)
    if not nodes:
        raise RunError("No home joined in time.")
    return nodes
