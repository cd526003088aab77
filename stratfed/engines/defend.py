"""Trying every remedy, in parallel on Ray."""

import pickle
from collections.abc import Callable

from stratfed.engines.processes import scratch_folder
from stratfed.engines.tasks import Cluster, run_tasks
from stratfed.game.game import Game
from stratfed.scenario.loading import changed
from stratfed.scenario.stages import stage_files
from stratfed.studies.defend.attacks import Inputs, Task, Trial, adapt
from stratfed.studies.defend.remedy import Remedy

PROFILES_PER_REMEDY = 400_000
"""Of the paper's centre, in time: most remedies are several times slower than it."""


def try_remedies(
    paper: Game, remedies: list[Remedy], cluster: Cluster, progress: Callable[[str], None]
) -> list[Trial]:
    """Let the homes of the game with the paper's centre adapt to each remedy."""
    scenarios = [changed(paper.scenario, remedy.keys) for remedy in remedies]
    inputs = Inputs(paper.source, {})
    for scenario in scenarios:
        paper.source.meters_for(scenario)  # read here, since a worker may have no such file
        inputs.stage_files.update(stage_files(scenario))

    with scratch_folder() as scratch:
        tasks = {}
        for number in reversed(range(len(remedies))):  # the slowest come last in the list
            tasks[scratch / f"{number}-alone"] = Task(scenarios[number], together=False)
            tasks[scratch / f"{number}-together"] = Task(scenarios[number], together=True)
        work = PROFILES_PER_REMEDY * len(remedies) * paper.rules.work
        run_tasks(adapt, inputs, tasks, cluster, work, progress)

        trials = []
        for number in range(len(remedies)):
            alone = pickle.loads((scratch / f"{number}-alone").read_bytes())
            together = pickle.loads((scratch / f"{number}-together").read_bytes())
            trials.append(Trial(alone.truthful, alone.attacks + together.attacks))
    return trials
