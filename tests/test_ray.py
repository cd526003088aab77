"""Sweeps on real Ray: workers, a cluster, and kills."""

import json
import os
import pickle
import select
import signal
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest.mock import Mock

import psutil
import pytest
from pyarrow import parquet

import stratfed
from stratfed.engines.processes import Process, free_port, private_environment, scratch_folder
from stratfed.studies.sweep.table import Tabulator
from tests.helpers import Launch, invoke, wait_until
from tests.options import PLUGINS
from tests.test_sweep import write_inputs

SCENARIO = """
data = { homes = 2, slots = 8, synthetic_days = 30 }
centre.aggregator = "mishaps.py:mean"
sweep.axes = [
    { key = "seed", values = [0, 1, 2, 3, 4, 5, 6, 7] },
    { direction = "heuristic", start = -1, stop = 1, count = 50 },
]
"""
MISHAPS = """
import os, pathlib, signal, sys, time

FOLDER = pathlib.Path({folder!r})

def mean(reports, weights):
    if "default_worker" in sys.argv[0]:
        try:
            (FOLDER / "kill a worker").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        except FileNotFoundError:
            pass
        while (FOLDER / "stall after a chunk").exists() and any(FOLDER.glob("out/chunks/0*")):
            time.sleep(0.05)
        time.sleep(0.002)
    return reports.mean(axis=0)
"""


@pytest.fixture
def scenario(tmp_path):
    """Its plug-in brings about a mishap in a Ray worker, if the test leaves a file that asks."""
    (tmp_path / "mishaps.py").write_text(MISHAPS.format(folder=str(tmp_path)))
    (tmp_path / "scenario.toml").write_text(SCENARIO)
    return tmp_path / "scenario.toml"


@pytest.fixture
def expected(scenario):
    return Tabulator(stratfed.load_scenario(scenario)).table()


def scratch_of(run):
    folders = {process.info["environ"].get("RAY_TMPDIR") for process in run.family()}
    (folder,) = folders - {os.environ.get("RAY_TMPDIR")}
    return Path(folder)


def test_two_workers_lose_nothing_when_one_is_killed(tmp_path, scenario, expected):
    (tmp_path / "kill a worker").touch()
    run = Launch("sweep", scenario, "--workers=2", "--json", cwd=tmp_path)
    assert parquet.read_table(run.json()["table"]) == expected
    assert not (tmp_path / "kill a worker").exists()


@pytest.mark.slow
def test_one_worker_resumes_after_the_driver_is_killed(tmp_path, scenario, expected):
    command, chunks = (
        ("sweep", scenario, "--workers=1", "--out=out", "--json"),
        tmp_path / "out/chunks",
    )
    (tmp_path / "stall after a chunk").touch()
    run = Launch(*command, cwd=tmp_path)
    first = wait_until(lambda: sorted(chunks.glob("0*")))[0]
    scratch = scratch_of(run)
    os.kill(run.process.pid, signal.SIGKILL)
    wait_until(lambda: not run.family())
    assert not scratch.exists()
    assert len(list(chunks.glob("0*"))) < 8
    (tmp_path / "stall after a chunk").unlink()
    # Mark the finished chunk: were it done again, the mark would be lost.
    rows = parquet.read_table(first)
    parquet.write_table(rows[::-1], first)
    table = parquet.read_table(Launch(*command, cwd=tmp_path).json()["table"])
    assert table[: len(rows)] == expected[: len(rows)][::-1]
    assert table.sort_by("profile") == expected


def start_node(stack, environment, log, ip, *role):
    command = ["ray", "start", "--block", f"--node-ip-address={ip}", *role]
    command += ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
    node = stack.enter_context(Process(command, environment | {"PYTHONUNBUFFERED": "1"}, log))
    wait_until(lambda: node.check() or "runtime started" in node.log.read_text())
    return node


def says(run, words):
    """Whether the command's next output holds the words. It fails if the command has ended."""
    assert run.process.poll() is None, run.process.stderr.read()
    has_output = select.select([run.process.stderr], [], [], 0)[0]
    return has_output and words.encode() in os.read(run.process.stderr.fileno(), 2**16)


def variables_on(node):
    names = set()
    for process in psutil.Process(node.keeper.pid).children(recursive=True):
        with suppress(psutil.Error):
            names.update(process.environ())
    return names


@pytest.mark.slow
def test_a_job_on_a_cluster_that_grows_from_no_cores(tmp_path, scenario, expected):
    with scratch_folder() as scratch, ExitStack() as stack:
        port, environment = free_port(), private_environment(scratch)
        # Naming each node's address keeps Ray from looking for one on the network.
        environment |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1", "SPT_NOENV": "1"}
        del environment["RAY_ADDRESS"]
        address = f"127.0.0.2:{port}"
        head = "--head", f"--port={port}", "--include-dashboard=false", "--num-cpus=0"
        start_node(stack, environment, scratch / "head.log", "127.0.0.2", *head)

        token = {key: environment[key] for key in ("RAY_AUTH_MODE", "RAY_AUTH_TOKEN")}
        job = token | {
            "RAY_ADDRESS": "",
            "RAY_TMPDIR": str(scratch),  # where "auto" finds this cluster, and no other
            "RAY_JOB_CONFIG_JSON_ENV_VAR": json.dumps(
                {"runtime_env": {"env_vars": {"FROM_THE_JOB": "1"}}}
            ),
        }
        command = "sweep", scenario, "--json", "--address"
        bad_token = token | {"RAY_AUTH_TOKEN": "no"}
        wrong = Launch(*command, address, "--out=wrong", cwd=tmp_path, **bad_token)
        (tmp_path / "stall after a chunk").touch()  # so that its workers can be looked at
        run = Launch(*command, "auto", "--out=out", cwd=tmp_path, **job)
        stack.callback(run.process.terminate)
        wait_until(lambda: says(run, "Waiting for the cluster"))

        worker = f"--address={address}", "--num-cpus=2"
        node = start_node(stack, environment, scratch / "worker.log", "127.0.0.3", *worker)
        wait_until(lambda: "FROM_THE_JOB" in variables_on(node))
        (tmp_path / "stall after a chunk").unlink()
        assert parquet.read_table(run.json()["table"]) == expected
        assert "RAY_AUTH_TOKEN" in wrong.finish(1).err


def test_tasks_in_flight_grow_with_the_cluster(tmp_path, monkeypatch):
    from stratfed.engines import ray_driver
    from stratfed.engines.tasks import Batch, Cluster, Order

    in_flight = []

    def wait(references, timeout):
        in_flight.append(len(references))
        return references[:1], references[1:]

    ray = Mock(wait=wait, get=lambda reference: b"")
    ray.cluster_resources = lambda: {"CPU": 8} if in_flight else {}
    monkeypatch.setattr(ray_driver, "ray", ray)
    monkeypatch.setattr(ray_driver, "_work", Mock(remote=lambda *arguments: object()))
    monkeypatch.setattr(ray_driver, "RECOUNT_S", 0)
    monkeypatch.chdir(tmp_path)
    batch = Batch(print, None, dict.fromkeys(map(str, range(20))), work=0)
    for name in batch.tasks:
        Path(ray_driver.TASK + name).write_bytes(pickle.dumps(None))
    ray_driver.drive(Order(batch, Cluster("mock:1"), "127.0.0.1"))
    assert in_flight[:2] == [2, 16]


EVERY_FILE = """
data = { path = "inputs/homes.csv", slots = 8 }
clients.price.path = "inputs/prices.csv"
cars.path = "inputs/sessions.csv"
centre = { aggregator = "inputs/own.py:midrange", calibrate = true }
sweep.axes = [
    { key = "centre.substation.path", values = ["inputs/feeder-0.csv", "inputs/feeder-1.csv"] },
    { key = "seed", values = [0, 1] },
    { home = 0, slot = 0, values = [0, 1] },
]
"""


@pytest.mark.slow
def test_every_file_travels_to_the_workers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inputs = write_inputs(tmp_path / "inputs")
    (inputs / "own.py").write_bytes(PLUGINS.read_bytes())
    path = tmp_path / "scenario.toml"
    path.write_text(EVERY_FILE)
    expected = Tabulator(stratfed.load_scenario(path)).table()
    run = Launch("sweep", path, "--workers=1", "--json", cwd=tmp_path)
    wait_until(lambda: [p for p in run.family() if "ray_driver" in str(p.info["cmdline"])])
    inputs.rename(tmp_path / "gone")
    assert parquet.read_table(run.json()["table"]) == expected


def test_auto_without_a_cluster(tmp_path, monkeypatch):
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setenv("RAY_TMPDIR", str(tmp_path))
    result = invoke("sweep", "--address=auto", "--out", tmp_path, status=2)
    assert "has started no cluster" in result.stderr


def test_an_unreachable_cluster(tmp_path):
    address = f"127.0.0.1:{free_port()}"
    result = invoke("sweep", "--address", address, "--out", tmp_path, status=1)
    assert f"No Ray cluster answers at {address}" in result.stderr
