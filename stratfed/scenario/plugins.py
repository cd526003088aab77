"""A user's own functions, named in a scenario as "file.py:function" or "module:function"."""

import sys
import traceback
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
        module = _run(place, _source(place)) if place.endswith(".py") else import_module(place)
    except Exception as error:
        raise InputError(
            f"{reference}: cannot be loaded: {type(error).__name__}: {error}"
        ) from None
    if not callable(function := getattr(module, name, None)):
        raise InputError(f"{reference}: there is no function named {name} in it.")

    def checked(shape: tuple[int, ...], *arrays: np.ndarray) -> np.ndarray:
        try:
            returned = function(*(array.copy() for array in arrays))
            result = np.asarray(returned, dtype=float)
        except Exception as error:  # its text might quote a reading
            inside = traceback.extract_tb(error.__traceback__)[1:]
            where = f" at line {inside[0].lineno}" if inside else f". It gets {len(arrays)} arrays"
            raise InputError(f"{reference}: it raised {type(error).__name__}{where}.") from error
        if result.shape != shape or not np.isfinite(result).all():
            got = "NaN or infinity" if result.shape == shape else f"shape {result.shape}"
            raise InputError(
                f"{reference}: it must return finite numbers of shape {shape}, but returned "
                f"{'nothing' if returned is None else got}."
            )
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
