"""Names from the operating system, on a machine whose locale is not UTF-8."""

import os
from pathlib import Path

from stratfed.scenario.errors import InputError


def as_typed(text: str) -> str:
    """An argument or a file's name, with the bytes that the locale could not read as UTF-8."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def check_path(path: Path) -> None:
    """Refuse a path that could not be both opened here and written to a scenario file."""
    try:
        os.fsencode(path)
        str(path).encode("utf-8")
    except UnicodeEncodeError:
        raise InputError(
            f"{as_typed(str(path))}: this locale cannot spell that path. Rename it, or set the "
            "environment variable PYTHONUTF8=1."
        ) from None
