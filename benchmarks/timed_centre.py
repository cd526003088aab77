"""A ServerApp that plays the real round several times, and keeps the fastest one's time."""

from pathlib import Path

from flwr.app import Context
from flwr.serverapp import Grid, ServerApp

from benchmarks.timing import best_time
from server_app.main import run_job
from stratfed.protocol.job import Job

app = ServerApp()


@app.main()
def main(grid: Grid, context: Context) -> None:
    job = Job.model_validate_json(Path(str(context.run_config["job"])).read_bytes())
    result = run_job(grid, job)
    result.summary["round_s"] = best_time(lambda: run_job(grid, job))
    result.save(Path(str(context.run_config["out"])))
