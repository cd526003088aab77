"""Whose a folder is: one command's at a time, and an unfinished one's until it finishes."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stratfed.atomic import NO_ROOM, remove_drafts
from stratfed.scenario import InputError

SWEEP_MANIFEST = "sweep.json"
DEFEND_PARTS = ".defend-"
"""How the name starts of the folder in which `defend` keeps its finished parts."""
MARKS_OF_COMMAND = {"sweep": SWEEP_MANIFEST, "defend": f"{DEFEND_PARTS}*"}
"""The commands that resume, and what each leaves in its folder from the start."""

RESUMES = "run the same command again: it resumes"


@contextmanager
def held(folder: Path, mode: int = 0o777) -> Iterator[None]:
    """Make `folder` if need be, and keep other commands out. A killed command's hold ends too."""
    try:
        folder.mkdir(mode, parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as error:
        if error.errno in NO_ROOM:
            raise
        raise InputError(f"{folder}: {error.strerror}. Choose another --out.") from None
    try:
        if not _lock(descriptor, folder):
            raise InputError(
                f"{folder} is in use by a running command. Wait for it, or choose another --out."
            )
        remove_drafts(folder)
        yield
    finally:
        os.close(descriptor)


def refuse_others_work(folder: Path, command: str | None) -> None:
    """Refuse a folder that any command but `command` could resume in."""
    for owner, mark in MARKS_OF_COMMAND.items():
        if owner != command and any(folder.glob(mark)):
            raise InputError(
                f"{folder} holds an unfinished `{owner}`. Run that command again to finish it, "
                "and choose another --out for this one."
            )


def _lock(descriptor: int, folder: Path) -> bool:
    """Whether we now hold the folder that has this name."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # A command that fails removes its empty folder, perhaps just after we opened it.
        return os.path.samestat(os.fstat(descriptor), folder.stat())
    except (BlockingIOError, FileNotFoundError):
        return False
