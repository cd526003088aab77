"""A deployment's folders, and its commands run as users run them."""

import json
import signal
from contextlib import ExitStack

import stratfed
from stratfed.engines.processes import free_port
from tests.helpers import Launch, awkward_meters, invoke, numbers, wait_until, write_meters

SCENARIO = """
data = { path = "meters.csv", slots = 8 }
noise = { mean_kw = [0, 0.5, 0, -0.5, 0, 0, 1, 0], std_kw = 0.1, draws = 2 }
clients.price = "paper"
"""


def write_scenario(folder):
    write_meters(folder / "meters.csv", awkward_meters())
    (folder / "s.toml").write_text(SCENARIO)
    return folder / "s.toml"


def expected(scenario, **overrides):
    game = stratfed.Game(stratfed.load_scenario(scenario, overrides))
    return numbers(game.play(game.scenario_noise))


class Deployment(ExitStack):
    def __init__(self, folder, host="127.0.0.1", scenario=None):
        super().__init__()
        self.scenario, self.port = scenario or write_scenario(folder), free_port()
        self.root = folder / "two words"
        self.centre = self.root / "centre"
        invoke("deploy", "init", self.scenario, f"--address={host}:{self.port}", "--out", self.root)

    def start(self, role, folder, prefix=()):
        launch = Launch("deploy", role, self.root / folder, cwd=self.root, prefix=prefix)
        self.callback(stop, launch)
        return launch

    def start_centre(self, prefix=()):
        launch, state = self.start("centre", "centre", prefix), self.centre / "running.json"
        before = state.read_text() if state.exists() else ""
        wait_until(lambda: state.exists() and state.read_text() not in ("", before))
        return launch

    def log(self, home):
        path = self.root / f"home-{home}/logs/node.log"
        return path.read_text() if path.exists() else ""

    def command(self, name, *arguments, prefix=()):
        return Launch("deploy", name, self.centre, *arguments, cwd=self.root, prefix=prefix)

    def run(self, *settings, prefix=()):
        name = self.command("submit", *settings, prefix=prefix).finish().out.strip()
        return json.loads(self.command("fetch", name, "--json", prefix=prefix).finish().out)


def stop(launch):
    if launch.process.poll() is None:
        launch.process.send_signal(signal.SIGTERM)
        launch.finish()
    wait_until(lambda: not launch.family())
