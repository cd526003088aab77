"""Trying every remedy, in parallel on Ray."""

import pickle
from collections.abc import Callable
from typing import Any

from stratfed.engines.processes import scratch_folder
from stratfed.engines.tasks import Cluster, run_tasks
from stratfed.game.game import Game
from stratfed.scenario.loading import changed
from stratfed.scenario.plugins import plugin_files
from stratfed.studies.defend.attacks import adapt
from stratfed.studies.defend.remedies import Remedy
from stratfed.studies.defend.verdict import Judge

PROFILES_PER_REMEDY = 400_000
"""Of the paper's centre, in time: most remedies are several times slower than it."""


def try_remedies(
    paper: Game, remedies: list[Remedy], cluster: Cluster, progress: Callable[[str], None]
) -> dict[str, Any]:
    """`remedies` starts with the paper's centre."""
    scenarios = [changed(paper.scenario, remedy.keys) for remedy in remedies]
    plugins = {k: v for scenario in scenarios for k, v in plugin_files(scenario).items()}
    with scratch_folder() as scratch:
        tasks = {
            scratch / f"{number}-{together}": (scenario, together)
            for number, scenario in reversed(list(enumerate(scenarios)))  # the slowest first
            for together in (False, True)
        }
        work = PROFILES_PER_REMEDY * len(remedies) * paper.work
        run_tasks(adapt, (paper.steps.meters, plugins), tasks, cluster, work, progress)
        trials = []
        for number, remedy in enumerate(remedies):
            paths = (scratch / f"{number}-{together}" for together in (False, True))
            (truthful, alone), (_, coalitions) = (pickle.loads(p.read_bytes()) for p in paths)
            trials.append((remedy, truthful, alone + coalitions))
    return Judge(paper, trials[0][1]).verdict(trials)
