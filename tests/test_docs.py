"""The manual's examples run. Blocks marked `console` need other hosts, or are tested elsewhere."""

import re
import runpy
import shlex
from pathlib import Path

import pytest

import stratfed
from tests.helpers import invoke

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [*sorted(DOCS.glob("*.md")), DOCS.parent / "README.md"]
EXAMPLE = re.compile(r"(?:as `(\S+)`:\s+)?```(sh|toml|python)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text = page.read_text()
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()
    monkeypatch.chdir(tmp_path)
    Path("docs").symlink_to(DOCS)
    for name, language, code in EXAMPLE.findall(text):
        if language == "toml":
            Path(name or "example.toml").write_text(code)
            stratfed.load_scenario(name or "example.toml")
        elif language == "python":
            exec(code, {})
        else:
            for line in code.replace("\\\n", "").strip().splitlines():
                invoke(*shlex.split(line)[1:])


def test_the_reference_is_current():
    generator = runpy.run_path(str(DOCS / "write_reference.py"))
    for file, page in generator["PAGES"].items():
        assert (DOCS / file).read_text() == page()
