"""Real SuperLinks, SuperNodes and nginx."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import uuid

import numpy as np
import pytest

import stratfed
from stratfed.deploy.centre import running_centre
from stratfed.deploy.folders import read_home
from tests.deployment import Deployment, expected, stop, write_scenario
from tests.helpers import Launch, invoke, numbers, wait_until
from tests.other_user import (
    assert_no_secret_on_a_command_line,
    assert_superlink_refuses,
    assert_supernode_refuses,
)

needs_nginx = pytest.mark.skipif(
    not shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin"), reason="nginx is absent"
)


@pytest.mark.slow
def test_ctrl_c_stops_a_local_deployment(tmp_path):
    run = Launch("deploy", "local", write_scenario(tmp_path), cwd=tmp_path)
    wait_until(lambda: any("supernode" in str(p.info["cmdline"][:2]) for p in run.family()))
    os.killpg(run.process.pid, signal.SIGINT)
    run.finish(130)
    assert not (tmp_path / "results").exists()


def test_folders_keep_keys_private_and_homes_apart(tmp_path):
    root = Deployment(tmp_path).root
    assert {key.stat().st_mode & 0o777 for key in root.rglob("*.key")} == {0o600}
    assert stratfed.load_scenario(root / "centre/scenario.toml").noise.mean_kw == 0
    moved = shutil.move(root / "home-2", tmp_path / "elsewhere")
    (tmp_path / "meters.csv").unlink()
    assert read_home(moved).id == "h1"
    invoke("deploy", "init", "--address=a:1", "--out", root, status=2)
    invoke("deploy", "init", "--address=a; b:1", "--out", tmp_path / "new", status=2)


def test_a_home_must_agree_to_reveal_more(tmp_path):
    site, data = tmp_path / "site", write_scenario(tmp_path).with_name("meters.csv")
    invoke(
        "deploy",
        "init",
        tmp_path / "s.toml",
        "--learn",
        "--no-homes",
        "--address=a:1",
        "--out",
        site,
    )
    join = "deploy", "join", site / "invitation", "--id=a", "--data", data, "--out", tmp_path / "a"
    assert "--set federation.learning_rounds=8" in invoke(*join, status=2).stderr
    invoke(*join, "--set=federation.learning_rounds=8", "--set=data.homes=1")


@needs_nginx
def test_a_port_in_use(tmp_path):
    with Deployment(tmp_path) as site, socket.create_server(("127.0.0.1", site.port)):
        assert "already in use" in site.start("centre", "centre").finish(1).err


@needs_nginx
@pytest.mark.slow
def test_faults_end_in_a_right_result_or_a_clear_failure(tmp_path):
    with Deployment(tmp_path) as site:
        whole = expected(site.scenario)[:-1]
        homes = [site.start("home", f"home-{n}") for n in (1, 2)]
        (site.centre / "running.json").write_text("{}")  # an old one, which anyone may read
        centre = site.start_centre()
        assert (site.centre / "running.json").stat().st_mode & 0o777 == 0o600
        assert_superlink_refuses(centre)
        assert {process.uids().real for process in centre.family()} == {os.getuid()}
        assert "already running" in invoke("deploy", "centre", site.centre, status=1).stderr

        # The third home is late, but in time.
        first = site.command("submit").finish().out.strip()
        homes.append(site.start("home", "home-3"))
        result = site.command("fetch", "--json").json()
        assert numbers(result)[:-1].astype(float) == pytest.approx(whole, rel=1e-9)
        assert result["realised_peak_kw"] is None
        assert_supernode_refuses(homes[0])

        # It is killed after its report.
        site.command("submit", "--set=federation.deadline_s=15").finish()
        wait_until(lambda: site.log(3).count("Sent successfully") > 3)
        assert_no_secret_on_a_command_line(centre)
        for process in homes[2].family():
            process.kill()
        partial = site.command("fetch", "--json").json()
        assert list(partial["left_out"]) == ["h2"]
        price = read_home(site.root / "home-1").price[0].tolist()
        rest = expected(site.scenario, **{"data.homes": 2, "clients.price": price})[:-1]
        assert numbers(partial)[:-1].astype(float) == pytest.approx(rest, rel=1e-9)

        # It is restarted; the SuperLink dies during a run, and is restarted too.
        site.start("home", "home-3")
        site.command("submit").finish()
        next(p for p in centre.family() if "engines.gate" in str(p.info["cmdline"][:4])).kill()
        assert "flower-superlink stopped" in centre.finish(1).err
        assert "Submit it again" in site.command("fetch").finish(1).err
        site.start_centre()
        assert site.run() == result == site.command("fetch", first, "--json").json()


@pytest.fixture
def namespaces():
    """The centre's and the homes', joined by a cable and nothing else."""
    centre, homes = names = [f"stratfed-{uuid.uuid4().hex[:8]}" for _ in range(2)]
    steps = [f"netns add {name}" for name in names]
    steps.append(f"-n {centre} link add cable type veth peer name cable netns {homes}")
    for number, name in enumerate(names, 1):
        steps += [f"-n {name} addr add 10.99.0.{number}/24 dev cable"]
        steps += [f"-n {name} link set {device} up" for device in ("cable", "lo")]
    try:
        for step in steps:
            if not shutil.which("ip") or subprocess.run(["ip", *step.split()]).returncode:
                pytest.skip("network namespaces cannot be made here")
        yield [("ip", "netns", "exec", name) for name in names]
    finally:
        for name in names if shutil.which("ip") else []:
            subprocess.run(["ip", "netns", "delete", name])


def python(prefix, script, *arguments):
    """Run a script in one of the namespaces."""
    command = [*prefix, sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


# With the public certificate, which every home has, and even with the centre's secret.
FROM_A_HOME = """
import json, ssl, sys
from http.client import HTTPSConnection
port, folder = sys.argv[1:]
trust = ssl.create_default_context(cafile=f"{folder}/ca.crt")
headers = {"Authorization": "Bearer " + json.load(open(f"{folder}/running.json"))["secret"]}
for route in "start-run", "register-node":
    link = HTTPSConnection("10.99.0.1", int(port), context=trust)
    link.request("POST", f"/v1/control/{route}", headers=headers)
    print(link.getresponse().status)
"""
ANOTHER_APP = """
import sys
from pathlib import Path
from stratfed.engines.control import APP
from stratfed.deploy.centre import running_centre
from stratfed.protocol.job import Job
folder, out = map(Path, sys.argv[1:])
APP["tool"]["flwr"]["app"]["components"]["clientapp"] = "client_app.handlers:app"
job = Job.model_validate_json(next(folder.glob("runs/*/job.json")).read_bytes())
running_centre(folder).control(folder).submit(job, out)
"""
IMPATIENT_HOME = """
from stratfed.cli import app
from stratfed.deploy import home
home.REJOIN_S = 0
app()
"""


@needs_nginx
@pytest.mark.slow
def test_across_namespaces_homes_can_only_take_part(tmp_path, namespaces):
    at_centre, at_home = namespaces
    with Deployment(tmp_path, "10.99.0.1") as site:
        joining = "deploy", "join", site.root / "invitation", "--data", tmp_path / "meters.csv"
        for name in "own", "stranger":
            invoke(*joining, "--set=data.homes=1", "--id", name, "--out", site.root / name)
        invoke("deploy", "admit", site.centre, "--id=h2", "--key", site.root / "own/home.pub")
        site.start_centre(at_centre)
        homes = [site.start("home", name, at_home) for name in ("home-1", "home-2", "own")]
        impatient = "-c", IMPATIENT_HOME, "deploy", "home", site.root / "stranger"
        stranger = Launch(*impatient, cwd=tmp_path, prefix=at_home, command=sys.executable)
        site.callback(stop, stranger)
        result = site.run(prefix=at_centre)
        assert [home["id"] for home in result["homes"]] == ["h0", "h1", "h2"]
        assert np.isfinite(result["believed_peak_kw"])
        assert "refuses this home" in stranger.finish(1).err

        assert python(at_home, FROM_A_HOME, site.port, site.centre).stdout.split() == ["403"] * 2
        link_port = running_centre(site.centre).port
        probe = f"import socket; exit(socket.socket().connect_ex(('10.99.0.1', {link_port})))"
        assert python(at_home, probe).returncode

        out = tmp_path / "altered"
        python(at_centre, ANOTHER_APP, site.centre, out).check_returncode()
        wait_until((out / "result.json").exists)
        assert "refuses the app" in (out / "result.json").read_text()
        stop(homes[0])
