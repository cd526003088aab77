"""Filling a sweep's folder, chunk by chunk, so that an interrupted sweep resumes."""

import fcntl
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pyarrow import parquet

from stratfed.atomic import store
from stratfed.engines.tasks import Cluster, run_tasks
from stratfed.scenario import InputError
from stratfed.studies.sweep.table import FORMAT, Tabulator

OUR_FILES = (
    "chunks",
    "table.parquet",
    "table.csv",
    "report.html",
    "result.json",
    "provenance.json",
    "equilibria.parquet",
    "game.nfg",
    "scenario.resolved.toml",
)
"""What a sweep writes, and so would overwrite in a folder that holds another result."""


@contextmanager
def claimed(folder: Path, fingerprint: str) -> Iterator[None]:
    """Hold `folder` for this sweep alone. `fingerprint` identifies its scenario and data."""
    manifest = folder / "sweep.json"
    identity = {"format": FORMAT, "fingerprint": fingerprint}
    if not manifest.exists():
        _start_folder(folder, manifest, json.dumps(identity))
    with manifest.open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{folder} is in use by a running command. Wait for it.") from None
        try:
            is_same_sweep = json.load(file) == identity
        except ValueError:
            is_same_sweep = False
        if not is_same_sweep:
            raise InputError(
                f"{folder} holds a sweep of another scenario or other data. Choose another --out."
            )
        yield


def fill_table(
    tabulator: Tabulator, folder: Path, cluster: Cluster, progress: Callable[[str], None]
) -> Path:
    """Compute the chunks that `folder` lacks, join them into one table, and return its path."""
    table = folder / "table.parquet"
    chunks_folder = folder / "chunks"
    if not table.exists():
        chunks_folder.mkdir(exist_ok=True)
        # Rows that an earlier release solved by another rule are not mixed with these.
        rule = "-checked" if tabulator.grid.solves else ""
        chunk_of_file = {
            chunks_folder / f"{chunk.start:09}-{chunk.stop:09}{rule}.parquet": chunk
            for chunk in tabulator.chunks
        }
        run_tasks(Tabulator.parquet, tabulator, chunk_of_file, cluster, tabulator.work, progress)
        # The table gets its name only when whole, since its presence marks the sweep as done.
        partial_table = chunks_folder / ".table"
        _concatenate(list(chunk_of_file), partial_table)
        partial_table.replace(table)
    shutil.rmtree(chunks_folder, ignore_errors=True)
    return table


def _start_folder(folder: Path, manifest: Path, manifest_text: str) -> None:
    if any((folder / name).exists() for name in OUR_FILES):
        raise InputError(f"{folder} already holds a result. Choose another --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        store(manifest, manifest_text.encode())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Choose another --out.") from None


def _concatenate(parts: list[Path], whole: Path) -> None:
    """Join Parquet files, holding only one in memory at a time."""
    schema = parquet.read_schema(parts[0])
    with parquet.ParquetWriter(whole, schema, use_dictionary=False) as writer:
        for path in parts:
            with parquet.ParquetFile(path) as part:
                writer.write_table(part.read())
