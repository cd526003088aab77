"""The paper's findings and figures: as files, on one page, and as JSON."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from stratfed.report import paper_figures
from stratfed.report.page import Section, write_page
from stratfed.report.wording import setting
from stratfed.studies.paper.finding import Finding
from stratfed.studies.paper.lone_home import LoneHome
from stratfed.studies.paper.lone_home_findings import (
    day_alone_excess,
    mean_saving,
    variance_saving,
)
from stratfed.studies.paper.study import PaperStudy
from stratfed.studies.sweep.analysis import SweptGame

OURS = (
    "The parameters and the thresholds are ours: this checks the paper's findings, and does not "
    "reproduce its numbers."
)
SOURCE = (
    "Hassan, Zhang, Lasaulce, Varma, Debbah and Ghogho, Strategic Federated Learning: Application "
    "to Smart Meter Data Clustering, EUSIPCO 2024, arXiv:2408.02384."
)
PLAIN_CLAIMS = (
    "Lying makes a lone home's charging much cheaper",
    "Random noise adds little to a fixed lie",
    "A lie can lower the peak that the centre sees, yet the best one raises the real peak",
    "Two homes have several equilibria, all far cheaper than truth",
    "Lying gains less with 48 slots a day than with 2",
    "Lying about the daytime alone is nearly as good as the best lie",
)
"""In the order of `findings`. The page has each claim in full, with its thresholds."""
TO_NOTICE = {
    "2a": "Each point is a lie. Compare the cost at truth with the least (findings 1 and 6).",
    "2b": "Dots in a shaded corner would please both the home and the centre (finding 3).",
    "3a": "At each dot neither home gains by changing its lie alone (finding 4).",
    "4a": "The same game on half-hours, where each home chooses its lie's size (finding 5).",
    "variance": "A line that falls to the right is a gain from random noise (finding 2).",
    "bounds": "A saving below zero means that lying leaves the homes worse off than truth.",
}
"""By the figure's name."""
WORDS = (
    "A cost is a home's bill for charging its car, for a day. A lie, or noise mean, is the kW that "
    "it adds to the typical days that it reports. A bound is the most that it may add.",
    "A grid is the set of lies that were tried. A pure equilibrium is a pair of them from which "
    "neither home gains by moving alone, and a region is a patch of such pairs.",
    "The price of anarchy is the cost at the dearest equilibrium over the least on the grid.",
    "The paper's heuristic understates a home's busy hours, and overstates its quiet ones.",
    "With feeder scope the centre flattens all homes' total load, and with home scope each one's.",
)
PRINT_DPI = 300
"""What journals usually ask for."""
TRUETYPE_FONTS = 42
"""Matplotlib's code for them. Journals refuse its default, Type 3."""


@dataclass(frozen=True)
class _Plate:
    """A figure, with its name in the paper and the games that it shows."""

    name: str
    caption: str
    games: list[SweptGame]
    figure: Figure


def paper_lines(folder: Path, data: Path | None, findings: list[Finding]) -> list[str]:
    """What the command prints: where the figures are, and a line for each finding."""
    homes = f"the homes in {data.name}" if data else "synthetic homes (give --data for real ones)"
    return [
        f"Figures, as PNG and PDF: {folder}",
        f"The paper's findings, on {homes}:",
        *_verdict_lines(findings),
        OURS,
        f"Report, with the numbers and their limits: {folder / 'report.html'}",
    ]


def _verdict_lines(findings: list[Finding]) -> list[str]:
    numbered = enumerate(zip(PLAIN_CLAIMS, findings, strict=True), start=1)
    return [f"{number}. {claim}. {finding.verdict}." for number, (claim, finding) in numbered]


def paper_json(study: PaperStudy, findings: list[Finding]) -> dict[str, Any]:
    """What result.json holds beside the figures' paths."""
    return {
        "findings": [asdict(finding) for finding in findings],
        "homes": [_home_json(home) for home in study.lone_homes],
        "not_judged": study.not_judged,
        "bounds": {
            "paper-3": [asdict(found) for found in study.two_slots.by_bound],
            "paper-4": [asdict(found) for found in study.many_slots.by_bound],
        },
    }


def _home_json(home: LoneHome) -> dict[str, Any]:
    grid = home.means
    day, night = grid.smallest_best_lie
    return {
        "id": home.id,
        "truthful_cost": grid.truthful_cost,
        "least_cost": grid.least_cost,
        "smallest_best_lie_kw": [float(grid.day_kw[day]), float(grid.night_kw[night])],
        "mean_saving": mean_saving(home),
        "variance_saving": variance_saving(home),
        "day_alone_excess": day_alone_excess(home),
    }


def write_paper(folder: Path, study: PaperStudy, findings: list[Finding]) -> list[str]:
    """Write the page, and each figure as PNG and PDF. Returns the figures' file names."""
    sections = []
    file_names = []
    for plate in _plates(study):
        settings = [_setting(swept) for swept in plate.games]
        text = [TO_NOTICE[plate.name], *settings] if plate.name in TO_NOTICE else settings
        sections.append(Section(f"Figure {plate.name}: {plate.caption}", text, plate.figure))
        for suffix in "png", "pdf":
            file_name = f"figure-{plate.name}.{suffix}"
            with rc_context({"pdf.fonttype": TRUETYPE_FONTS}):
                plate.figure.savefig(folder / file_name, dpi=PRINT_DPI)
            file_names.append(file_name)
    for number, finding in enumerate(findings, start=1):
        heading = f"Finding {number}: {PLAIN_CLAIMS[number - 1]}"
        sections.append(Section(heading, [finding.claim, f"{finding.verdict}.", *finding.evidence]))
    reasons = [f"Home {home} is not judged: {why}" for home, why in study.not_judged.items()]
    sections.append(Section("Each home alone", reasons, table=_homes_table(study.lone_homes)))
    sections.append(Section("Words", list(WORDS)))
    sections.append(Section("The paper", [SOURCE]))
    summary = [OURS, *_verdict_lines(findings)]
    write_page(folder / "report.html", "The paper's findings", summary, sections)
    return file_names


def _setting(swept: SweptGame) -> str:
    game = swept.game
    text = setting(game.scenario, len(game.ids), len(game.calendar.dates))
    price = game.homes[0].price
    if price.shape == (1, 2):
        text += " A kWh costs {:g} by day and {:g} by night.".format(*price[0])
    return text


def _homes_table(homes: list[LoneHome]) -> list[list[str]]:
    header = ["Home", "Truthful cost", "Least cost", "Variance saves", "Day mean alone: excess"]
    table = [header]
    for home in homes:
        table.append(
            [
                home.id,
                f"{home.means.truthful_cost:.2f}",
                f"{home.means.least_cost:.2f}",
                f"{variance_saving(home):.1%}",
                f"{day_alone_excess(home):.1%}",
            ]
        )
    return table


def _plates(study: PaperStudy) -> list[_Plate]:
    home = study.lone_homes[0]
    alone = study.games["paper-2"]
    two_slots = study.games["paper-3"]
    many_slots = study.games["paper-4"]
    return [
        _Plate("2a", "one home's cost over its noise mean", [alone], paper_figures.means(home)),
        _Plate("2b", "the home's cost against the centre's", [alone], paper_figures.peaks(home)),
        *_two_homes("3", two_slots, "2 slots"),
        *_two_homes("4", many_slots, "48 slots, along the paper's heuristic"),
        _Plate(
            "variance",
            "one home's cost over its noise's deviation, at fixed means",
            [study.games["paper-variance"]],
            paper_figures.variance(home),
        ),
        _Plate(
            "bounds",
            "what the equilibria of figures 3 and 4 save, against the bound on lies",
            [two_slots, many_slots],
            paper_figures.bounds(study.two_slots, study.many_slots),
        ),
    ]


def _two_homes(name: str, swept: SweptGame, slots: str) -> list[_Plate]:
    first = paper_figures.equilibria(swept, player=0)
    second = paper_figures.equilibria(swept, player=1)
    return [
        _Plate(f"{name}a", f"the first of two homes at {slots}", [swept], first),
        _Plate(f"{name}b", f"the second of two homes at {slots}", [swept], second),
    ]
