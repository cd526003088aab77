"""A user's own functions, named in a scenario as "file.py:function" or "module:function"."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from stratfed.scenario.errors import InputError
from stratfed.scenario.schema import Scenario

_shipped: dict[str, bytes] = {}


@contextmanager
def shipped(files: dict[str, bytes]) -> Iterator[None]:
    """Use these files' contents, on a worker that has no disk in common with the user."""
    _shipped.update(files)
    try:
        yield
    finally:
        _shipped.clear()


def load_plugin(reference: str) -> Callable[..., Any]:
    """The function, wrapped to take its result's shape first and to check that result."""
    place, _, name = reference.rpartition(":")
    try:
        is_file = place.endswith(".py")
        function = getattr(_run(place, _source(place)) if is_file else import_module(place), name)
    except Exception as error:
        raise InputError(f"{reference}: cannot be loaded: {error!r}.") from None

    def checked(shape: tuple[int, ...], *arrays: np.ndarray) -> np.ndarray:
        try:
            result = np.asarray(function(*(array.copy() for array in arrays)), dtype=float)
        except Exception as error:  # its text might quote a reading
            raise InputError(f"{reference}: it raised {type(error).__name__}.") from error
        if result.shape != shape or not np.isfinite(result).all():
            raise InputError(f"{reference}: it must return finite numbers of shape {shape}.")
        return result

    return checked


def plugin_files(scenario: Scenario) -> dict[str, bytes]:
    """The plug-in files that a scenario names. Each is loaded, so that a bad one fails early."""
    named = scenario.noise.function, scenario.centre.aggregator, scenario.clients.cost
    references = [reference for reference in named if reference and ":" in reference]
    for reference in references:
        load_plugin(reference)
    places = (reference.rpartition(":")[0] for reference in references)
    return {place: _source(place) for place in places if place.endswith(".py")}


def _source(path: str) -> bytes:
    return _shipped.get(path) or Path(path).read_bytes()


@cache
def _run(path: str, source: bytes) -> ModuleType:
    module = ModuleType(f"stratfed_plugin_{Path(path).stem}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    exec(compile(source, path, "exec"), vars(module))
    return module
