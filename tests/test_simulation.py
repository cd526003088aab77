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
from stratfed.engines.processes import Process, free_port, private_environment, scratch_folder
from tests.helpers import Launch, awkward_meters, game_on, numbers, wait_until, write_meters
from tests.options import LIES, OPTIONS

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
        "    from stratfed.home.home import Home\n"
        "    report = Home.report\n"
        "    Home.report = lambda h, *a: float('77.123 kW') if '2' in h.id else report(h, *a)\n"
    )
    run = Launch("run", *SMALL, cwd=tmp_path, PYTHONPATH=str(tmp_path)).finish(1)
    assert re.search("'synthetic-2'.*ValueError", run.err)
    assert "77.123" not in run.err
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_stopping_leaves_no_process_and_no_shard(tmp_path, how):
    run = Launch("run", *SMALL, cwd=tmp_path)
    raylet = wait_until(lambda: [p for p in run.family() if "raylet" in str(p.info["cmdline"][:1])])
    scratch = Path(raylet[0].info["environ"]["RAY_TMPDIR"])
    os.killpg(run.process.pid, how)
    if how == signal.SIGKILL:
        wait_until(lambda: not run.family())
    run.finish(130 if how == signal.SIGINT else -9)
    assert not scratch.exists()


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
