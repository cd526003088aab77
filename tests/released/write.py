"""Writes the files beside it, when run here with commit 7509f8c on PYTHONPATH. All are synthetic.

The sweeps name their files by relative paths, since a sweep's fingerprint covers its paths.
"""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
from stratfed.game.sweep.table import Tabulator

import stratfed
from stratfed.cli.sweep import sweep
from stratfed.cli.terminal import Terminal
from stratfed.engines.sweep import claimed
from stratfed.engines.tasks import Cluster
from stratfed.scenario import Scenario

SMALL = ["--set=data.homes=2", "--set=data.slots=2", "--set=data.synthetic_days=30"]
PRICES = "clients.price = [0.25, 0.5]\n"
HOMES = 'data = { path = "homes.csv", slots = 2 }\n'
SEEDS = '{ key = "seed", values = [0, 1] }'
NOISE = "{ home = 0, slot = 0, values = [-1, 0, 1] }"
ROUNDS = '{ key = "model.rounds", values = [1, 3] }'
FILES = '{ key = "data.homes", values = [1, 2] }'
AXES = f"sweep.axes = [{SEEDS}, {NOISE}]\n"
SWEEPS = {
    "plain": HOMES + AXES,
    "rounds": HOMES + f"sweep.axes = [{ROUNDS}, {NOISE}]\n",
    "solar": HOMES.replace("homes", "solar") + f"sweep.axes = [{FILES}, {NOISE}]\n",
    "substation": HOMES + 'centre = { calibrate = true, substation.path = "feeder.csv" }\n' + AXES,
    "solves": HOMES + f"sweep.axes = [{SEEDS}]\n",
}


def write_readings(name, lowest_kwh_of):
    generator = np.random.default_rng(0)
    lines = ["customer,date,00:00,03:00,06:00,09:00,12:00,15:00,18:00,21:00"]
    for home, lowest_kwh in lowest_kwh_of.items():
        for day in range(1, 31):
            day_kwh = ",".join(map(str, generator.integers(lowest_kwh, 6, 8)))
            lines.append(f"{home},2013-01-{day:02},{day_kwh}")
    Path(name).write_text("\n".join(lines) + "\n")


def command(*arguments):
    subprocess.run([sys.executable, "-c", "from stratfed.cli import app; app()", *arguments])


def write_sweeps():
    write_readings("homes.csv", {"a": 1, "b": 1})
    write_readings("solar.csv", {"a": 1, "b": -4})
    write_readings("feeder.csv", {"feeder": 3})
    for name, text in SWEEPS.items():
        folder = Path("unfinished", name)
        folder.mkdir(parents=True)
        Path(f"{folder}.toml").write_text(PRICES + text)
        scenario = Scenario.model_validate(tomllib.loads(PRICES + text))
        tabulator = Tabulator(scenario)
        with claimed(folder, tabulator.fingerprint):
            first = tabulator.chunks[0]
            (folder / "chunks").mkdir()
            path = folder / "chunks" / f"{first.start:09}-{first.stop:09}.parquet"
            path.write_bytes(tabulator.parquet(first, 1))
        if name == "solves":
            sweep(scenario, Path("results/sweep"), Cluster(), False, Terminal())


def write_deployment():
    """The run is played as `deploy local` plays it, and kept as the centre keeps it."""
    from stratfed.engines.deploy import runs

    command("deploy", "init", "--address=127.0.0.1:8443", "--out=deployment", *SMALL)
    result_of = runs.Control.result

    def keeping_the_run(control, run_id, out, *arguments):
        result = result_of(control, run_id, out, *arguments)
        kept = Path("deployment/centre/runs/20270101-120000-000")
        shutil.copytree(out, kept)
        (kept / "run.json").write_text(f'{{"id": "{run_id}", "instance": "stopped"}}')
        return result

    runs.Control.result = keeping_the_run
    from stratfed.home.home import load_homes

    small = {"data.homes": 2, "data.slots": 2, "data.synthetic_days": 30}
    scenario = stratfed.load_scenario("default", small)
    runs.deploy_locally(scenario, load_homes(scenario))
    command("deploy", "fetch", "deployment/centre", "--out=results/run")


write_sweeps()
command("solve", "--no-confirm", "--out=results/solve", *SMALL)
write_deployment()
bundled = Path(stratfed.__file__).parents[1] / "scenarios"
shutil.copytree(bundled, "scenarios", ignore=shutil.ignore_patterns("__*"))
for pattern in "*.key", "*.crt", "*.pub", "*.html":
    for path in Path().rglob(pattern):
        path.unlink()
for path in Path().rglob("*.json"):
    path.write_text(path.read_text().replace(f"{Path.cwd()}/", ""))
