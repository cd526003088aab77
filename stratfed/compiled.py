"""Numba compilation, cached once per install."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba


@cache
def _cache_folder() -> str:
    # Numba checks only a function's own file, and would keep stale copies of the ones it calls.
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    digest = hashlib.sha256(b"".join(text for text in sources if b"@compiled" in text))
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = os.environ.get("NUMBA_CACHE_DIR") or user_cache / "stratfed"
    return str(Path(root, digest.hexdigest()[:16]))


def compiled(reorder: bool = True) -> Callable[[Callable[..., Any]], Any]:
    """Compile without the GIL. `reorder` lets sums run in vector lanes; values must be finite."""
    flags = {"contract", "reassoc", "nnan", "nsz"} if reorder else {"contract"}
    options: dict[str, Any] = {"nogil": True, "fastmath": flags, "error_model": "numpy"}

    def decorate(function: Callable[..., Any]) -> Any:
        config: Any = numba.config
        theirs, config.CACHE_DIR = config.CACHE_DIR, _cache_folder()
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # no folder can be written: compile in every process
            return numba.njit(**options)(function)
        finally:
            config.CACHE_DIR = theirs

    return decorate
