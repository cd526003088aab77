"""One federation on Flower's simulation engine, under a private SuperLink."""

import os
import shlex
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path

import numpy as np

from stratfed.engines.control import START_S, Control
from stratfed.engines.processes import Process, free_port, is_listening, scratch_folder, wait_for
from stratfed.home.home import Home
from stratfed.meters.calendar import played_days
from stratfed.protocol.job import Federated, Member, job_of
from stratfed.protocol.shard import shard_bytes
from stratfed.scenario import Scenario


def simulate(scenario: Scenario, homes: list[Home]) -> Federated:
    check_days(scenario, homes)
    roster = [Member(id=home.id, max_days=len(home.training_kw)) for home in homes]
    job = job_of(scenario, roster, len(roster), [home.meter for home in homes])
    with scratch_folder() as scratch:
        port, shards, out = free_port(), scratch / "shards", scratch / "out"
        control = Control(scratch, port)
        _spare_ray_odd_paths(scratch, control.environment)
        command = ["flower-superlink", "--simulation", "--insecure", "--port", str(port)]
        with Process(
            [*command], control.environment, scratch / "link.log", scratch=scratch
        ) as link:
            shards.mkdir()
            for place, home in enumerate(homes):
                (shards / f"{place}.npz").write_bytes(shard_bytes(home))
            wait_for(lambda: is_listening(port), START_S, "the SuperLink", link)
            workers = min(len(homes), os.cpu_count() or 1)
            size = f"num-supernodes={len(homes)} init-args-num-cpus={workers}"
            options = "--federation-config", f"{size} client-resources-num-cpus=1"
            run_id = control.submit(job, out, *options, shards=shards)
            return with_realised_peak(control.result(run_id, out, job.patience_s, link), homes)


def _spare_ray_odd_paths(scratch: Path, environment: dict[str, str]) -> None:
    """Ray hands Python's path to a shell unquoted, so Flower's engine gets one without spaces."""
    if shlex.quote(sys.executable) == sys.executable:
        return
    (scratch / "python").symlink_to(sys.prefix)
    python = scratch / "python" / os.path.relpath(sys.executable, sys.prefix)
    script = Path(sysconfig.get_path("scripts"), "flwr-simulation")
    (scratch / "bin").mkdir()
    shim = scratch / "bin" / script.name
    shim.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, [python, script]))} "$@"\n')
    shim.chmod(0o700)
    environment["PATH"] = f"{shim.parent}{os.pathsep}{environment['PATH']}"


def check_days(scenario: Scenario, homes: list[Home]) -> None:
    """Bad input should fail before Flower starts."""
    played_days({home.id: home.meter.dates for home in homes}, scenario.data.held_out)


def with_realised_peak(result: Federated, homes: list[Home]) -> Federated:
    """Add what the centre cannot know, and a launcher that holds every shard can."""
    from stratfed.charging.schedule import mean_peak

    load_kw = np.zeros(result.feeder_charging_kw.shape[1:])
    for meter in (home.meter for home in homes if home.id not in result.summary["left_out"]):
        load_kw[np.isin(result.dates, meter.dates)] += meter.load_kw[
            np.isin(meter.dates, result.dates)
        ]
    peak_kw = mean_peak(load_kw + result.feeder_charging_kw)
    return replace(result, summary=result.summary | {"realised_peak_kw": peak_kw})
