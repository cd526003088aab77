"""A result's folder: complete or absent, and never written over."""

import json
import platform
import shutil
import tempfile
import time
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from stratfed.meters.meter import Meter, data_digest
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.loading import to_toml

FORMAT = 1
"""The version of the layout of result.json and provenance.json."""
LIBRARIES = "stratfed", "flwr", "ray", "numpy", "numba", "scipy", "scikit-learn", "pandas"
MARKS = "result.json", "report.html", "provenance.json", "scenario.resolved.toml", "schedules.csv"
"""A folder that holds any of these belongs to an earlier result."""


class ResultFolder:
    """Files are drafted out of sight, and `finish` moves them into place."""

    def __init__(self, out: str | Path | None, command: str, resuming: bool = False) -> None:
        """When `resuming`, the caller owns the folder, and an unfinished report may go."""
        if out is None:
            out = _unused(Path("results", command + time.strftime("-%Y%m%d-%H%M%S")))
        self.path = Path(out).resolve()
        self.resuming = resuming
        self._refuse_existing(MARKS)

    def __enter__(self) -> "ResultFolder":
        self._made = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self.draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=self.path))
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}. Choose another --out.") from None
        return self

    def __exit__(self, *exception: object) -> None:
        shutil.rmtree(self.draft)
        with suppress(OSError):  # only the empty ones go
            for folder in self._made:
                folder.rmdir()

    def finish(
        self, scenario: Scenario, meters: list[Meter] | None, result: dict[str, Any]
    ) -> None:
        """Add the scenario, the provenance and `result`, and move the draft into place.

        `meters` is None or empty where the readings stayed with the homes.
        """
        provenance = _provenance(scenario, meters)
        (self.draft / "scenario.resolved.toml").write_text(to_toml(scenario), encoding="utf-8")
        (self.draft / "provenance.json").write_text(json.dumps(provenance, indent=1))
        (self.draft / "result.json").write_text(json.dumps({"format": FORMAT} | result, indent=1))
        names = [path.name for path in self.draft.iterdir() if path.name != "result.json"]
        names.append("result.json")  # last, since it marks the folder as finished
        self._refuse_existing(names)
        for name in names:
            (self.draft / name).rename(self.path / name)

    def _refuse_existing(self, names: tuple[str, ...] | list[str]) -> None:
        for name in names:
            if (self.path / name).exists() and not self.resuming:
                raise InputError(f"{self.path} already holds {name}. Choose another --out.")


def _provenance(scenario: Scenario, meters: list[Meter] | None) -> dict[str, Any]:
    digest = None
    is_synthetic = None
    if meters:
        digest = data_digest(meters)
        is_synthetic = scenario.data.path is None
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        versions[library] = version(library)
    return {
        "format": FORMAT,
        "data_sha256": digest,
        "synthetic_data": is_synthetic,
        "versions": versions,
    }


def _unused(path: Path) -> Path:
    """The first of `path`, `path`-2, `path`-3 and so on that does not exist."""
    candidate = path
    number = 1
    while candidate.exists():
        number += 1
        candidate = path.with_name(f"{path.name}-{number}")
    return candidate
