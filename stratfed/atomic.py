"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A hidden file to write, which then takes the place of `path`. A failed draft is removed."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())  # or a crash could leave the new name on an empty file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def store(path: Path, content: bytes) -> None:
    """Write `content` to `path`, even if the machine stops midway, or leave `path` as it was."""
    with drafted(path) as draft:
        draft.write_bytes(content)
