"""Letting homes adapt to every remedy, in parallel on Ray, so that an interruption loses little."""

import shutil
from collections.abc import Callable
from pathlib import Path

from stratfed.engines.sweep import claimed
from stratfed.engines.tasks import Cluster, run_tasks
from stratfed.studies.defend.attacks import ATTACKS, Attack, Task, adapt
from stratfed.studies.defend.study import Study

PROFILES_PER_REMEDY = {"paper": 400_000, "rolling": 200}
"""Roughly, in the time of profiles under the paper's centre."""


def attacks_on_remedies(
    study: Study, parent: Path, cluster: Cluster, progress: Callable[[str], None]
) -> list[list[Attack]]:
    """Those on each remedy. Finished parts wait in a hidden folder in `parent` until all are in."""
    fingerprint = study.fingerprint
    folder = parent / f".defend-{fingerprint[:16]}"
    tasks = {}
    for number in reversed(range(len(study.games))):  # the slowest come last in the list
        scenario = study.games[number].scenario
        tasks[folder / f"{number}-together.json"] = Task(scenario, together=True)
        tasks[folder / f"{number}-alone.json"] = Task(scenario, together=False)
    profiles = PROFILES_PER_REMEDY[study.scenario.defend.game] * len(study.games)

    with claimed(folder, fingerprint):
        run_tasks(adapt, study.inputs, tasks, cluster, profiles * study.base.rules.work, progress)
        attacks = []
        for number in range(len(study.games)):
            parts = (folder / f"{number}-{who}.json" for who in ("alone", "together"))
            attacks.append(
                [one for path in parts for one in ATTACKS.validate_json(path.read_bytes())]
            )
        shutil.rmtree(folder)
    return attacks
