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
LIBRARIES = "stratfed", "flwr", "ray", "numpy", "numba", "scipy", "scikit-learn", "pandas"
MARKS = "result.json", "report.html", "provenance.json", "scenario.resolved.toml", "schedules.csv"


class ResultFolder:
    """Files are drafted out of sight, and `finish` moves them into place."""

    def __init__(self, out: Path | None, command: str, resuming: bool = False) -> None:
        """When `resuming`, the caller owns the folder, and an unfinished report may go."""
        self.path = (
            out or _unused(Path("results", command + time.strftime("-%Y%m%d-%H%M%S")))
        ).resolve()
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
        provenance = {
            "format": FORMAT,
            "data_sha256": data_digest(meters) if meters else None,
            "synthetic_data": scenario.data.path is None if meters else None,
            "versions": {"python": platform.python_version()} | {n: version(n) for n in LIBRARIES},
        }
        (self.draft / "scenario.resolved.toml").write_text(to_toml(scenario), encoding="utf-8")
        (self.draft / "provenance.json").write_text(json.dumps(provenance, indent=1))
        (self.draft / "result.json").write_text(json.dumps({"format": FORMAT} | result, indent=1))
        # result.json goes last: it marks the folder as finished.
        names = sorted((path.name for path in self.draft.iterdir()), key="result.json".__eq__)
        self._refuse_existing(names)
        for name in names:
            (self.draft / name).rename(self.path / name)

    def _refuse_existing(self, names: tuple[str, ...] | list[str]) -> None:
        for name in names:
            if (self.path / name).exists() and not self.resuming:
                raise InputError(f"{self.path} already holds {name}. Choose another --out.")


def _unused(path: Path) -> Path:
    candidate, number = path, 1
    while candidate.exists():
        number += 1
        candidate = path.with_name(f"{path.name}-{number}")
    return candidate
