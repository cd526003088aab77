"""Filling a sweep's folder, chunk by chunk, so that an interrupted sweep resumes."""

import fcntl
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pyarrow import parquet

from stratfed.engines.processes import store
from stratfed.engines.tasks import Cluster, run_tasks
from stratfed.scenario import InputError
from stratfed.studies.sweep.table import FORMAT, Tabulator

OUR_FILES: tuple[str, ...] = (
    "chunks",
    "table.parquet",
    "table.csv",
    "report.html",
    "result.json",
    "provenance.json",
)
OUR_FILES += "equilibria.parquet", "game.nfg", "scenario.resolved.toml"


@contextmanager
def claimed(folder: Path, fingerprint: str) -> Iterator[None]:
    """Hold `folder` for this sweep alone."""
    manifest = folder / "sweep.json"
    if not manifest.exists():
        if any((folder / name).exists() for name in OUR_FILES):
            raise InputError(f"{folder} already holds a result. Choose another --out.")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            store(manifest, json.dumps({"format": FORMAT, "fingerprint": fingerprint}).encode())
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}. Choose another --out.") from None
    with manifest.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            same = json.load(file) == {"format": FORMAT, "fingerprint": fingerprint}
        except BlockingIOError:
            raise InputError(f"{folder} is in use by a running sweep. Wait for it.") from None
        except ValueError:
            same = False
        if not same:
            raise InputError(
                f"{folder} holds a sweep of another scenario or other data. Choose another --out."
            )
        yield


def fill_table(
    tabulator: Tabulator, folder: Path, cluster: Cluster, progress: Callable[[str], None]
) -> Path:
    table, chunks = folder / "table.parquet", folder / "chunks"
    if not table.exists():
        chunks.mkdir(exist_ok=True)
        tasks = {chunks / f"{c.start:09}-{c.stop:09}.parquet": c for c in tabulator.chunks}
        run_tasks(Tabulator.parquet, tabulator, tasks, cluster, tabulator.work, progress)
        schema = parquet.read_schema(next(iter(tasks)))
        with parquet.ParquetWriter(chunks / ".table", schema, use_dictionary=False) as writer:
            for path in tasks:
                with parquet.ParquetFile(path) as part:
                    writer.write_table(part.read())
        (chunks / ".table").replace(table)
    shutil.rmtree(chunks, ignore_errors=True)
    return table
