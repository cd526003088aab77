"""`stratfed defend`."""

from pathlib import Path

import numpy as np

from stratfed.cli.terminal import Terminal
from stratfed.engines.defend import try_remedies
from stratfed.engines.tasks import Cluster
from stratfed.game.game import Game
from stratfed.report.folder import ResultFolder
from stratfed.scenario import Scenario
from stratfed.scenario.loading import changed, to_toml
from stratfed.studies.defend.remedies import paper_centre, remedies_for

DEAR = 3


def defend(scenario: Scenario, out: Path | None, cluster: Cluster, terminal: Terminal) -> None:
    with ResultFolder(out, "defend") as folder:
        paper = Game(paper_centre(scenario))
        terminal.left_out(paper.steps.meters)
        if (price := np.median([home.price.mean() for home in paper.homes])) > DEAR:
            terminal.say(f"A kWh costs about {price:.3g} here. If that is cents, so are the bills.")
        remedies, skipped = remedies_for(scenario, paper)
        result = try_remedies(paper, remedies, cluster, terminal.progress) | {"skipped": skipped}
        (folder.draft / "remedies").mkdir()
        for remedy in remedies:
            usable = changed(paper.scenario, remedy.keys | {"search": scenario.search.model_dump()})
            (folder.draft / f"remedies/{remedy.name}.toml").write_text(to_toml(usable), "utf-8")

        from stratfed.report.verdict import write_verdict

        lines = write_verdict(folder.draft / "report.html", paper.scenario, result)
        folder.finish(scenario, paper.steps.meters, result)
    terminal.finish([*lines, f"Report: {folder.path / 'report.html'}"], result)
