"""Flower's simulation engine, for real."""

import json
import os
import re
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

import stratfed
from stratfed.engines import machine
from stratfed.engines.processes import Process, free_port, private_environment, scratch_folder
from tests.helpers import Launch, awkward_meters, game_on, numbers, wait_until, write_meters
from tests.options import LIES, OPTIONS
from tests.other_user import assert_no_secret_on_a_command_line, assert_superlink_refuses

SMALL = "--set", "data.homes=2", "--set", "data.synthetic_days=30"


def test_run_equals_the_game_and_stays_on_this_machine(tmp_path):
    write_meters(tmp_path / "meters.csv", awkward_meters())
    means = np.random.default_rng(0).uniform(-2, 2, (3, 8)).tolist()
    (tmp_path / "s.toml").write_text(
        f'[data]\npath = "meters.csv"\nslots = 8\n[noise]\nstd_kw = 0.3\nmean_kw = {means}'
    )
    trace = tmp_path / "trace"
    tracer = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmmsg", "-o", trace]
    prefix = tracer if shutil.which("strace") else []
    result = Launch("run", "s.toml", "--json", cwd=tmp_path, prefix=prefix).json()
    game = stratfed.Game(stratfed.load_scenario(tmp_path / "s.toml"))
    assert numbers(result) == pytest.approx(numbers(game.play(means)), rel=1e-9)
    assert result["model"] == pytest.approx(game.detail(means).model, abs=1e-9)
    if not prefix:
        pytest.skip("the numbers agree; the check on connections needs strace")
    hosts = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', trace.read_text()))
    assert "127.0.0.1" in hosts
    assert hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


@pytest.mark.slow
def test_many_options_and_plugins_at_once(tmp_path):
    chosen = "own aggregator", "own noise", "own cost", "rounds", "windows", "held out", "quantised"
    keys = LIES | {key: value for name in chosen for key, value in OPTIONS[name].items()}
    game = game_on(awkward_meters(), **keys)
    result = stratfed.run(game)
    assert numbers(result) == pytest.approx(numbers(game.play(game.scenario_noise)), rel=1e-9)


def test_a_home_that_raises_is_named_and_its_reading_is_not(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "if 'default_worker' in ' '.join(sys.orig_argv):\n"
        "    from stratfed.home.client import Client\n"
        "    report = Client.report\n"
        "    fail = lambda: float('77.123 kW')\n"
        "    Client.report = lambda c, *a: fail() if '2' in c.home.id else report(c, *a)\n"
    )
    run = Launch("run", *SMALL, cwd=tmp_path, PYTHONPATH=str(tmp_path)).finish(1)
    assert re.search("'synthetic-2'.*ValueError", run.err)
    assert "77.123" not in run.err
    assert not (tmp_path / "results").exists()


def raylet_of(run):
    """Wait for Ray's node to start."""
    raylets = wait_until(
        lambda: [p for p in run.family() if "raylet" in str(p.info["cmdline"][:1])]
    )
    return raylets[0]


@pytest.mark.slow
def test_other_users_are_refused_and_ctrl_c_leaves_nothing(tmp_path):
    run = Launch("run", *SMALL, cwd=tmp_path)
    raylet = raylet_of(run)
    scratch = Path(raylet.info["environ"]["RAY_TMPDIR"])
    raylet.suspend()  # so that the run cannot end meanwhile
    try:
        assert_superlink_refuses(run)
        assert_no_secret_on_a_command_line(run)
        assert scratch.stat().st_mode & 0o777 == 0o700
    finally:
        os.killpg(run.process.pid, signal.SIGINT)
    run.finish(130)
    assert not scratch.exists()


def test_one_core_gives_one_actor_and_a_kill_leaves_nothing(tmp_path):
    one_core = "taskset", "--cpu-list", max(os.sched_getaffinity(0))
    run = Launch("run", *SMALL, cwd=tmp_path, prefix=one_core)
    raylet = raylet_of(run)
    scratch = Path(raylet.info["environ"]["RAY_TMPDIR"])
    raylet_options = " ".join(raylet.cmdline())
    os.killpg(run.process.pid, signal.SIGKILL)
    wait_until(lambda: not run.family())
    run.finish(-signal.SIGKILL)
    assert not scratch.exists()
    assert re.search(r",CPU,1\b", raylet_options)


@pytest.mark.parametrize(
    ("homes", "free_gb", "actors"), [(3, 99, 3), (99, 99, 8), (99, 1, 2), (99, 0, 1)]
)
def test_actors_fit_the_homes_cores_and_memory(monkeypatch, homes, free_gb, actors):
    monkeypatch.setattr(machine, "usable_cpus", lambda: 8)
    monkeypatch.setattr(machine, "available_bytes", lambda: free_gb * 10**9)
    assert machine.actors_for(homes) == actors


@pytest.mark.slow
def test_plain_flwr_run(tmp_path):
    project, out = Path(__file__).parents[1], tmp_path / "out"
    with scratch_folder() as scratch:
        port = {"FLWR_LOCAL_SUPERLINK_HTTP_API_PORT": str(free_port())}
        # The shell stays, so that its keeper ends the SuperLink which `flwr run` leaves behind.
        script = '"$0" run "$1" --run-config "out=\'$2\'" --federation-config '
        script += "client-resources-num-cpus=1"
        flwr = Path(sys.executable).with_name("flwr")
        command = ["sh", "-c", f"{script} && sleep 300", flwr, project, out]
        with Process(command, private_environment(scratch) | port, scratch / "log") as shell:
            wait_until(lambda: shell.check() or (out / "result.json").exists())
    game = stratfed.Game(stratfed.load_scenario("default", {"data.homes": 2}))
    homes = json.loads((out / "result.json").read_text())["homes"]
    assert [home["id"] for home in homes] == game.ids
    assert [home["cost"] for home in homes] == pytest.approx(game.truthful.cost, rel=1e-9)
