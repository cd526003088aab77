"""One run of the centre."""

import time
from contextlib import suppress
from pathlib import Path
from typing import cast

from flwr.app import ArrayRecord, Context
from flwr.serverapp import Grid, ServerApp

from server_app.timely import TimelyGrid
from stratfed.centre.calibration import feeder_of
from stratfed.protocol.job import Federated, Job, public_part, save_failure
from stratfed.scenario import InputError, RunError, load_scenario

POLL_S = 0.1
SETTLED_S = 1.0

app = ServerApp()


@app.main()
def main(grid: Grid, context: Context) -> None:
    config = context.run_config
    out = Path(str(config["out"])) if config["out"] else None
    if out:
        if (out / "result.json").exists():
            raise InputError(f"{out} already holds a result. Choose another folder.")
        out.mkdir(parents=True, exist_ok=True)
    try:
        if config.get("job"):
            job = Job.model_validate_json(Path(str(config["job"])).read_bytes())
        else:
            scenario = load_scenario(str(config["scenario"]))
            job = Job(scenario=public_part(scenario), roster=None, feeder=feeder_of(scenario, []))
        result = federate(grid, job)
    except Exception as error:
        if out:
            ours = isinstance(error, InputError | RunError)
            save_failure(out, str(error) if ours else f"The centre failed: {error!r}")
        raise
    if out:
        result.save(out)


def federate(grid: Grid, job: Job) -> Federated:
    # Imported here, so that compiled code loads while the engine is still starting its nodes.
    from strategy import ChargingStrategy, LearningStrategy
    from strategy.roll import Dropout, Roll

    scenario, roll = job.scenario, Roll(_wait_for_nodes(grid, job), job)
    kind = LearningStrategy if scenario.federation.learning_rounds else ChargingStrategy
    grid = cast(Grid, TimelyGrid(grid)) if roll.authenticated else grid
    while True:  # each dropout shortens the roll, until the quorum ends the run
        strategy = kind(job, roll)
        with suppress(Dropout):
            strategy.start(
                grid, ArrayRecord(), scenario.model.rounds, scenario.federation.deadline_s
            )
            return strategy.result


def _wait_for_nodes(grid: Grid, job: Job) -> list[int]:
    """Until the roster is in or, without one, until no more nodes are joining."""
    deadline = time.monotonic() + job.scenario.federation.deadline_s
    nodes: list[int] = []
    while time.monotonic() < deadline:
        before, nodes = nodes, sorted(grid.get_node_ids())
        if len(nodes) >= len(job.roster) if job.roster else nodes and nodes == before:
            break
        time.sleep(POLL_S if job.roster else SETTLED_S)
    if not nodes:
        raise RunError("No home joined in time.")
    return nodes
