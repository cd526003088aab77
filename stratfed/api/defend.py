"""Which remedy to run."""

from typing import TYPE_CHECKING, Any

from stratfed.api.result import Result
from stratfed.engines.defend import try_remedies
from stratfed.engines.tasks import Cluster
from stratfed.game.dynamics import Progress, silent
from stratfed.game.game import Game
from stratfed.report.folder import ResultFolder
from stratfed.scenario import Scenario
from stratfed.scenario.loading import changed, to_toml
from stratfed.studies.defend.remedy import Remedy, paper_centre, remedies_for
from stratfed.studies.defend.verdict import Judge

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class DefendResult(Result):
    """The remedies, ranked after homes adapt to each. docs/remedies.md describes the figures.

    Attributes:
        recommendation: The name of the remedy to run.
        remedies: Each `Remedy` that was tried.
    """

    command = "defend"

    def __init__(
        self, scenario: Scenario, paper: Game, remedies: list[Remedy], verdict: dict[str, Any]
    ) -> None:
        self.scenario = scenario
        self.paper = paper
        self.remedies = remedies
        self.recommendation: str = verdict["recommendation"]
        self._verdict = verdict

    def to_frame(self) -> "DataFrame":
        """A row for each remedy, best first: its peaks, and what lying gains a home in a year."""
        from pandas import DataFrame

        return DataFrame(
            {
                "remedy": defence["name"],
                "truthful_peak_kw": defence["truthful"]["realised_peak_kw"],
                "adapted_peak_kw": defence["adapted"]["realised_peak_kw"],
                "gain_per_year": defence["gain_per_year"]["mean"],
                "fails_at_share": defence["fails_at_share"],
            }
            for defence in self._verdict["defences"]
        )

    def plot(self) -> "Figure":
        """Each remedy's peak, with honest homes and after they adapt."""
        from stratfed.report.verdict import ranking

        return ranking(self._verdict)

    def as_json(self) -> dict[str, Any]:
        """See `Result.as_json`."""
        return self._verdict

    def write(self, folder: ResultFolder) -> list[str]:
        """See `Result.write`."""
        from stratfed.report.verdict import write_verdict

        (folder.draft / "remedies").mkdir()
        full_search = {"search": self.scenario.search.model_dump()}
        for remedy in self.remedies:
            usable = changed(self.paper.scenario, remedy.keys | full_search)
            (folder.draft / f"remedies/{remedy.name}.toml").write_text(to_toml(usable), "utf-8")
        lines = write_verdict(folder.draft / "report.html", self.paper.scenario, self._verdict)
        folder.finish(self.scenario, self.paper.evaluator.meters, self._verdict)
        return lines


def defend(
    game: Game,
    *,
    workers: int | None = None,
    address: str | None = None,
    progress: Progress = silent,
) -> DefendResult:
    """Try each remedy of `defend.remedies`, let the homes adapt to it, and rank the remedies.

    Args:
        game: The homes, their tariffs and their model.
        workers: How many Ray workers to use.
        address: The HOST:PORT of your own Ray cluster.
        progress: Is called with a few words now and then.
    """
    paper = Game(paper_centre(game.scenario), game.source, game.threads)
    remedies, skipped = remedies_for(game.scenario, paper)
    trials = try_remedies(paper, remedies, Cluster(address, workers), progress)
    honest = trials[0].truthful  # the paper's centre comes first
    verdict = Judge(paper, honest).verdict(remedies, trials) | {"skipped": skipped}
    return DefendResult(game.scenario, paper, remedies, verdict)
