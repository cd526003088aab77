"""One federation on Flower's simulation engine, under a private SuperLink."""

import os
import shlex
import sys
import sysconfig
from pathlib import Path

from stratfed.engines.control import START_S, Control
from stratfed.engines.processes import Process, free_port, is_listening, scratch_folder, wait_for
from stratfed.home.home import Home
from stratfed.protocol.job import Federated, Member, job_of
from stratfed.protocol.shard import shard_bytes
from stratfed.scenario import Scenario
from stratfed.scenario.stages import packed_stages


def simulate(scenario: Scenario, homes: list[Home]) -> Federated:
    """Run the scenario, with a simulated node for each home."""
    with scratch_folder() as scratch:
        stages = packed_stages(scenario, scratch)  # before anything starts, since it may refuse
        roster = [Member(id=home.id, max_days=len(home.training_kw)) for home in homes]
        meters = [home.meter for home in homes]
        job = job_of(scenario.replaced(stages), roster, len(roster), meters)

        port = free_port()
        control = Control(scratch, port)
        _spare_ray_odd_paths(scratch, control.environment)
        command = ["flower-superlink", "--simulation", "--insecure", "--port", str(port)]
        with Process(command, control.environment, scratch / "link.log", scratch=scratch) as link:
            shards = scratch / "shards"
            shards.mkdir()
            for place, home in enumerate(homes):
                (shards / f"{place}.npz").write_bytes(shard_bytes(home, stages=stages))
            wait_for(lambda: is_listening(port), START_S, "the SuperLink", link)

            workers = min(len(homes), os.cpu_count() or 1)
            size = f"num-supernodes={len(homes)} init-args-num-cpus={workers}"
            options = "--federation-config", f"{size} client-resources-num-cpus=1"
            out = scratch / "out"
            run_id = control.submit(job, out, *options, shards=shards)
            return control.result(run_id, out, job.patience_s, link)


def _spare_ray_odd_paths(scratch: Path, environment: dict[str, str]) -> None:
    """Ray hands Python's path to a shell unquoted, so Flower's engine gets one without spaces.

    A link in `scratch` stands for this Python's folder, and a script of the engine's name, first on
    the PATH, starts the engine through that link.
    """
    if shlex.quote(sys.executable) == sys.executable:
        return
    (scratch / "python").symlink_to(sys.prefix)
    python = scratch / "python" / os.path.relpath(sys.executable, sys.prefix)
    engine = Path(sysconfig.get_path("scripts"), "flwr-simulation")
    script = scratch / "bin" / engine.name
    script.parent.mkdir()
    script.write_text(f'#!/bin/sh\nexec {shlex.join([str(python), str(engine)])} "$@"\n')
    script.chmod(0o700)
    environment["PATH"] = f"{script.parent}{os.pathsep}{environment['PATH']}"
