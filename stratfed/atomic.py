"""Writing a file whole or not at all, and saying so when the disk is full."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stratfed.scenario.errors import RunError

DRAFT = ".stratfed-draft-"
"""How the name of every draft starts, so that those of a killed command can be found."""

NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
"""A full disk, a spent quota, and a limit on the size of files."""


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A hidden file to write, which then takes the place of `path`. A failed draft is removed."""
    draft = path.with_name(f"{DRAFT}{os.getpid()}-{path.name}")
    try:
        yield draft
        publish(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def store(path: Path, content: bytes) -> None:
    """Write `content` to `path`, even if the machine stops midway, or leave `path` as it was."""
    with drafted(path) as draft:
        draft.write_bytes(content)


@contextmanager
def folder_of_drafts(folder: Path) -> Iterator[Path]:
    """A hidden folder in `folder`, for files to `publish`. The others are removed with it."""
    with tempfile.TemporaryDirectory(prefix=DRAFT, dir=folder) as drafts:
        yield Path(drafts)


def publish(draft: Path, path: Path) -> None:
    """Give a finished draft the name `path`, in one step."""
    descriptor = os.open(draft, os.O_RDONLY)
    try:
        os.fsync(descriptor)  # or a crash could leave the new name on an empty file
    finally:
        os.close(descriptor)
    draft.replace(path)


def remove_drafts(folder: Path) -> None:
    """Remove those that a killed command left. Nothing else may be writing to `folder`."""
    for draft in folder.glob(f"{DRAFT}*"):
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink()


@contextmanager
def naming_a_full_disk(folder: Path, advice: str) -> Iterator[None]:
    """Turn a lack of room into a RunError. `advice` is what to do once there is room."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise RunError(f"{folder}: no room left on its disk. Free some, then {advice}.") from None
