"""Every command, with an empty compilation cache and then a full one, and against its floor."""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import tomli_w

from benchmarks.command import STRATFED, measure
from benchmarks.timing import duration, print_table
from stratfed.engines.control import APP
from stratfed.engines.processes import (
    Process,
    free_port,
    private_environment,
    scratch_folder,
    wait_for,
)

NEM12 = Path(__file__).parents[1] / "docs/examples/nem12.csv"
COMMANDS = {
    "inspect (3 homes)": ["inspect", NEM12],
    "solve --no-confirm": ["solve", "--no-confirm"],
    "solve": ["solve"],
    "run": ["run"],
    "sweep": ["sweep"],
    "paper": ["paper"],
    "defend": ["defend"],
}


def bare_flower_seconds(nodes: int) -> float:
    """`flwr run --stream` on a minimal app, from nothing until it returns."""
    with scratch_folder() as scratch:
        app = scratch / "app"
        app.mkdir()
        shutil.copy(Path(__file__).with_name("bare_flower.py"), app)
        components = {"serverapp": "bare_flower:server", "clientapp": "bare_flower:client"}
        tables = {"publisher": "bare", "components": components, "config": {"nodes": nodes}}
        (app / "pyproject.toml").write_text(
            tomli_w.dumps(APP | {"tool": {"flwr": {"app": tables}}})
        )
        size = f"num-supernodes={nodes} client-resources-num-cpus=1"
        port = {"FLWR_LOCAL_SUPERLINK_HTTP_API_PORT": str(free_port())}
        command, start = ["flwr", "run", app, "--stream", "--federation-config", size], time.time()
        with Process(command, private_environment(scratch) | port, scratch / "log") as run:
            wait_for(lambda: not run.running, 600, "the bare app")
        assert f"{nodes} nodes answered" in run.log.read_text(), run.log.read_text()
        return time.time() - start


def main() -> None:
    rows = []
    for name, arguments in COMMANDS.items():
        with tempfile.TemporaryDirectory() as cache:
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            cold, warm = (measure(STRATFED, *arguments, environment=environment) for _ in range(2))
        rows.append(
            [f"`{name}`", duration(cold.seconds), duration(warm.seconds), f"{warm.peak_mb:,.0f}"]
        )
    print_table("Command, on its defaults | First use | Warm | Peak MB", rows)

    def fastest(*command: object) -> float:
        return min(measure(*command).seconds for _ in range(7))

    imports = "import typer, rich"
    pairs = {"`--help`": (fastest(STRATFED, "--help"), fastest(sys.executable, "-c", imports))}
    for homes in 2, 30, 300:
        ours = measure(STRATFED, "run", f"--set=data.homes={homes}").seconds
        pairs[f"`run`, {homes} homes"] = ours, bare_flower_seconds(homes)
    rows = [
        [name, duration(ours), duration(floor), f"{ours / floor:.2f}"]
        for name, (ours, floor) in pairs.items()
    ]
    print_table("Command | Ours | Floor | Ratio", rows)
