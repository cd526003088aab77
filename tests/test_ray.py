"""Sweeps on real Ray: workers, a cluster, and kills."""

import os
import signal
from contextlib import ExitStack

import pytest
from pyarrow import parquet

import stratfed
from stratfed.engines.processes import Process, free_port, private_environment, scratch_folder
from stratfed.studies.sweep.table import Tabulator
from tests.helpers import Launch, invoke, wait_until
from tests.options import PLUGINS

SCENARIO = """
data = { homes = 2, synthetic_days = 60 }
sweep.axes = [
    { key = "seed", values = [0, 1, 2, 3, 4, 5, 6, 7] },
    { direction = "heuristic", start = -1, stop = 1, count = 40000 },
]
"""


@pytest.fixture(scope="module")
def scenario(tmp_path_factory):
    path = tmp_path_factory.mktemp("sweep") / "scenario.toml"
    path.write_text(SCENARIO)
    return path


@pytest.fixture(scope="module")
def expected(scenario):
    return Tabulator(stratfed.load_scenario(scenario)).table()


def test_two_workers_lose_nothing_when_one_is_killed(tmp_path, scenario, expected):
    run = Launch("sweep", scenario, "--workers=2", "--json", cwd=tmp_path)
    busy = wait_until(lambda: [p for p in run.family() if "ray::_work" in str(p.info["cmdline"])])
    busy[0].kill()
    assert parquet.read_table(run.json()["table"]) == expected


def test_one_worker_resumes_after_the_driver_is_killed(tmp_path, scenario, expected):
    command, chunks = (
        ("sweep", scenario, "--workers=1", "--out=out", "--json"),
        tmp_path / "out/chunks",
    )
    run = Launch(*command, cwd=tmp_path)
    first = wait_until(lambda: sorted(chunks.glob("0*")))[0]
    os.kill(run.process.pid, signal.SIGKILL)
    wait_until(lambda: not run.family())
    assert len(list(chunks.glob("0*"))) < 8
    # Mark the finished chunk: were it done again, the mark would be lost.
    rows = parquet.read_table(first)
    parquet.write_table(rows[::-1], first)
    table = parquet.read_table(Launch(*command, cwd=tmp_path).json()["table"])
    assert table[: len(rows)] == expected[: len(rows)][::-1]
    assert table.sort_by("profile") == expected


def test_a_two_node_cluster_with_a_token(tmp_path, scenario, expected):
    with scratch_folder() as scratch, ExitStack() as stack:
        port, environment = free_port(), private_environment(scratch)
        # Naming each node's address keeps Ray from looking for one on the network.
        environment |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"}
        del environment["RAY_ADDRESS"]
        address = f"127.0.0.2:{port}"
        for name, role in [
            ("head", ["--head", f"--port={port}", "--include-dashboard=false", "--num-cpus=0"]),
            ("worker", [f"--address={address}", "--num-cpus=2"]),
        ]:
            ip = "127.0.0.2" if name == "head" else "127.0.0.3"
            command = ["ray", "start", "--block", f"--node-ip-address={ip}", *role]
            command += [
                "--min-worker-port=0",
                "--max-worker-port=0",
                "--dashboard-agent-listen-port=0",
            ]
            unbuffered = environment | {"PYTHONUNBUFFERED": "1"}
            node = stack.enter_context(Process(command, unbuffered, scratch / f"{name}.log"))
            wait_until(lambda node=node: node.check() or "runtime started" in node.log.read_text())
        token = {key: environment[key] for key in ("RAY_AUTH_MODE", "RAY_AUTH_TOKEN")}
        command = "sweep", scenario, "--address", address, "--json"
        wrong = Launch(*command, "--out=wrong", cwd=tmp_path, **token | {"RAY_AUTH_TOKEN": "no"})
        assert (
            parquet.read_table(Launch(*command, cwd=tmp_path, **token).json()["table"]) == expected
        )
        assert "RAY_AUTH_TOKEN" in wrong.finish(1).err


def test_plugins_travel_to_the_workers(tmp_path):
    (tmp_path / "own.py").write_bytes(PLUGINS.read_bytes())
    path = tmp_path / "scenario.toml"
    path.write_text(SCENARIO.replace("40000", "3") + 'centre.aggregator = "own.py:midrange"')
    expected = Tabulator(stratfed.load_scenario(path)).table()
    run = Launch("sweep", path, "--workers=1", "--json", cwd=tmp_path)
    wait_until(lambda: [p for p in run.family() if "raylet" in str(p.info["cmdline"][:1])])
    (tmp_path / "own.py").rename(tmp_path / "gone.py")
    table = wait_until(lambda: list(tmp_path.glob("results/*/table.parquet")))[0]
    run.process.communicate()
    assert parquet.read_table(table) == expected


def test_an_unreachable_cluster(tmp_path):
    address = f"127.0.0.1:{free_port()}"
    result = invoke("sweep", "--address", address, "--out", tmp_path, status=1)
    assert f"No Ray cluster answers at {address}" in result.stderr
