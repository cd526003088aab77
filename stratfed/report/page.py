"""A self-contained HTML page."""

import base64
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import jinja2
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Section:
    heading: str
    paragraphs: list[str] = field(default_factory=list)
    figure: Figure | None = None
    table: list[list[str]] = field(default_factory=list)
    """The first row is the header."""


def write_page(path: Path, title: str, summary: list[str], sections: list[Section]) -> None:
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    environment.filters["png"] = _png
    page = environment.get_template("page.html")
    path.write_text(page.render(title=title, summary=summary, sections=sections), encoding="utf-8")


def _png(figure: Figure) -> str:
    image = BytesIO()
    figure.savefig(image, format="png", dpi=130, metadata={"Software": None})
    return base64.b64encode(image.getvalue()).decode()
