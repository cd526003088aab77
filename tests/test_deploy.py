"""Real SuperLinks, SuperNodes and nginx."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import uuid
from copy import deepcopy

import numpy as np
import pytest
import tomli_w

import stratfed
from stratfed.engines.control import APP, Control
from stratfed.engines.deploy.centre import running_centre
from stratfed.engines.deploy.folders import read_home
from stratfed.engines.processes import scratch_folder
from tests.deployment import Deployment, expected, stop, write_scenario
from tests.helpers import Launch, invoke, numbers, wait_until

needs_nginx = pytest.mark.skipif(
    not shutil.which("nginx", path=os.environ["PATH"] + ":/usr/sbin"), reason="nginx is absent"
)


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
def test_faults_end_in_a_right_result_or_a_clear_failure(tmp_path):
    with Deployment(tmp_path) as site:
        whole = expected(site.scenario)[:-1]
        homes = [site.start("home", f"home-{n}") for n in (1, 2)]
        centre = site.start_centre()

        # The third home is late, but in time.
        first = site.command("submit").finish().out.strip()
        homes.append(site.start("home", "home-3"))
        result = site.command("fetch", "--json").json()
        assert numbers(result)[:-1].astype(float) == pytest.approx(whole, rel=1e-9)
        assert result["realised_peak_kw"] is None

        # It is killed after its report.
        site.command("submit", "--set=federation.deadline_s=15").finish()
        wait_until(lambda: site.log(3).count("Sent successfully") > 3)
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
        next(p for p in centre.family() if "superlink" in str(p.info["cmdline"][:2])).kill()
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


def flwr(prefix, site, address, *arguments, app=APP):
    """Flower's own command line, with the public certificate that every home has."""
    with scratch_folder() as scratch:
        environment = Control(scratch, 1, site.root / "home-1/ca.crt").environment
        config = scratch / "flwr/config.toml"
        config.write_text(config.read_text().replace("127.0.0.1:1", address))
        (scratch / "app/pyproject.toml").write_text(tomli_w.dumps(app))
        command = [*prefix, "flwr", *map(str, arguments), "--format=json"]
        answer = subprocess.run(command, env=environment, cwd=scratch, capture_output=True)
        return json.loads(answer.stdout)


@needs_nginx
def test_across_namespaces_homes_can_only_take_part(tmp_path, namespaces):
    at_centre, at_home = namespaces
    with Deployment(tmp_path, "10.99.0.1") as site:
        joining = "deploy", "join", site.root / "invitation", "--data", tmp_path / "meters.csv"
        for name in "own", "stranger":
            invoke(*joining, "--set=data.homes=1", "--id", name, "--out", site.root / name)
        invoke("deploy", "admit", site.centre, "--id=h2", "--key", site.root / "own/home.pub")
        site.start_centre(at_centre)
        homes = [site.start("home", name, at_home) for name in ("home-1", "home-2", "own")]
        stranger = site.start("home", "stranger", at_home)
        result = site.run(prefix=at_centre)
        assert [home["id"] for home in result["homes"]] == ["h0", "h1", "h2"]
        assert np.isfinite(result["believed_peak_kw"])
        assert "refuses this home" in stranger.finish(1).err

        link_port, key = running_centre(site.centre).port, site.root / "stranger/home.pub"
        for request in ("run", "app"), ("supernode", "register", key):
            assert not flwr(at_home, site, f"10.99.0.1:{site.port}", *request)["success"]
        probe = f"import socket; exit(socket.socket().connect_ex(('10.99.0.1', {link_port})))"
        assert subprocess.run([*at_home, sys.executable, "-c", probe]).returncode

        altered, out = deepcopy(APP), tmp_path / "altered"
        altered["tool"]["flwr"]["app"]["components"]["clientapp"] = "client_app.handlers:app"
        job = next(site.centre.glob("runs/*/job.json"))
        altered["tool"]["flwr"]["app"]["config"] |= {"job": str(job), "out": str(out)}
        assert flwr(at_centre, site, f"127.0.0.1:{link_port}", "run", "app", app=altered)["success"]
        wait_until((out / "result.json").exists)
        assert "refuses the app" in (out / "result.json").read_text()
        stop(homes[0])
