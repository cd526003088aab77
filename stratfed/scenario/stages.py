"""Finding a stage of the pipeline, and calling a user's own safely.

A scenario gives a stage as a built-in name, as "file.py:Name" or "module:Name", or as an object.
"""

import contextlib
import pickle
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from stratfed.scenario.errors import InputError, mark_as_users
from stratfed.scenario.python_stage import PythonStage
from stratfed.scenario.schema import Scenario
from stratfed.scenario.values import Stage

STAGE_KEYS = (
    "model.forecast",
    "model.kind",
    "clients.lies",
    "noise.function",
    "centre.aggregator",
    "centre.scheduler",
    "clients.cost",
    "centre.billing",
    "centre.payment",
)
"""The keys that can hold a user's own code. One of them holds a list."""

Shape = tuple[int | None, ...]
"""None is any length but zero."""

_shipped: dict[str, bytes] = {}


def is_users(stage: Stage | None) -> bool:
    """Whether a stage is the user's own code, and not built in."""
    return isinstance(stage, PythonStage) or ":" in (stage or "")


def users_stages(scenario: Scenario) -> dict[str, list[Stage]]:
    """The stages that are the user's own code, by dotted key."""
    stages: dict[str, list[Stage]] = {}
    for key in STAGE_KEYS:
        value = scenario.value_of(key)
        for stage in filter(is_users, value if isinstance(value, list) else [value]):
            stages.setdefault(key, []).append(stage)
    return stages


def name_of(stage: Stage) -> str:
    """What reports call a stage. It holds no folder's name."""
    return stage.name if isinstance(stage, PythonStage) else Path(stage).name


def load_stage(stage: Stage) -> Any:
    """The function, class or instance that a reference or a `PythonStage` stands for."""
    if isinstance(stage, PythonStage):
        return stage.value
    place, _, name = stage.rpartition(":")
    if place.endswith(".pickle"):  # an object that `packed_stages` wrote
        return _unpacked(_content_of(place))
    module = _module_at(place, stage)
    if not hasattr(module, name):
        raise InputError(f"{stage}: there is nothing named {name} in it.")
    return getattr(module, name)


def instance_of(stage: Stage) -> Any:
    """As `load_stage`, but a class is built with no arguments."""
    loaded = load_stage(stage)
    if not isinstance(loaded, type):
        return loaded
    with running_users_code(stage):
        return loaded()


class UsersFunction:
    """A user's function of arrays. It gets copies, and what it returns is checked."""

    def __init__(self, function: Any, name: str) -> None:
        if not callable(function):
            raise InputError(f"{name}: that is not a function. help(stratfed) lists the stages.")
        self.function = function
        self.name = name

    @classmethod
    def of(cls, stage: Stage) -> "UsersFunction":
        """The function that a scenario's key names."""
        return cls(instance_of(stage), name_of(stage))

    def __call__(self, *arrays: Any, shape: Shape | None, keep_whole: bool = False) -> np.ndarray:
        """Call it, and insist on finite numbers of `shape`.

        With no `shape`, any will do. They come back as floats, or whole with `keep_whole`.
        """
        with running_users_code(self.name):
            returned = self.function(*(array.copy() for array in arrays))
        return self.checked(returned, shape, keep_whole)

    def checked(self, returned: Any, shape: Shape | None, keep_whole: bool = False) -> np.ndarray:
        """What it returned, as an array."""
        try:
            result = np.array(returned, dtype=float)
        except (TypeError, ValueError):
            raise self._wrong(shape, f"a {type(returned).__name__} of something else") from None
        if returned is None:
            raise self._wrong(shape, "nothing")
        if shape is None:
            result = np.atleast_1d(result)
        if not has_shape(result, (None,) * result.ndim if shape is None else shape):
            raise self._wrong(shape, f"shape {result.shape}")
        if not np.isfinite(result).all():
            raise self._wrong(shape, "NaN or infinity")
        if keep_whole and np.asarray(returned).dtype.kind in "biu":
            return np.array(returned, dtype=np.int64)
        return result

    def _wrong(self, shape: Shape | None, got: str) -> InputError:
        wanted = "finite numbers"
        if shape is not None:
            wanted += f" of shape {shape}".replace("None", "any")
        return InputError(f"{self.name}: it must return {wanted}, but returned {got}.")


def has_shape(array: np.ndarray, shape: Shape) -> bool:
    """Whether the array has this shape."""
    if array.ndim != len(shape):
        return False
    lengths = zip(shape, array.shape, strict=True)
    return all(got > 0 if wanted is None else got == wanted for wanted, got in lengths)


@contextmanager
def running_users_code(stage: Stage) -> Iterator[None]:
    """Let an exception through whole, marked so that a command can leave out its text."""
    try:
        yield
    except Exception as error:
        ours = str(Path(__file__).parents[1]), contextlib.__file__
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
        if theirs:
            where = f" at line {theirs[0].lineno}."
        elif isinstance(error, SyntaxError):
            where = f" at line {error.lineno}."
        else:
            where = ". Check its arguments against help(stratfed)."
        mark_as_users(error, f"{name_of(stage)}: it raised {type(error).__name__}{where}")
        raise


def stage_files(scenario: Scenario) -> dict[str, bytes]:
    """The contents of the files that a scenario's stages are in, by path.

    Each stage is loaded too, so that a bad one fails early.
    """
    files = {}
    for stage in chain(*users_stages(scenario).values()):
        load_stage(stage)
        if isinstance(stage, str) and ".py:" in stage:
            path = stage.rpartition(":")[0]
            files[path] = _content_of(path)
    return files


@contextmanager
def shipped(files: dict[str, bytes]) -> Iterator[None]:
    """Use these files' contents, on a worker that has no disk in common with the user."""
    _shipped.update(files)
    try:
        yield
    finally:
        _shipped.clear()


def packed_stages(scenario: Scenario, folder: Path) -> dict[str, Any]:
    """Write the scenario's Python objects to files, for Flower's processes to read.

    Returns, by key, the value in which references stand for them.
    """

    def packed(value: Any, label: str) -> Any:
        if isinstance(value, list):
            return [packed(stage, f"{label}.{place}") for place, stage in enumerate(value)]
        if not isinstance(value, PythonStage):
            return value
        path = folder / f"{label}.pickle"
        path.write_bytes(value.packed())
        return f"{path}:{value.name if value.name.isidentifier() else 'stage'}"

    return {key: packed(scenario.value_of(key), key) for key in users_stages(scenario)}


def _module_at(place: str, stage: Stage) -> ModuleType:
    if place.endswith(".py"):
        source = _content_of(place)
        with running_users_code(stage):
            return _run(place, source)
    try:
        return import_module(place)
    except Exception as error:
        raise InputError(f"{stage}: cannot be loaded: {type(error).__name__}: {error}") from error


def _content_of(path: str) -> bytes:
    if path in _shipped:
        return _shipped[path]
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be loaded: {error.strerror}.") from None


@cache
def _unpacked(content: bytes) -> Any:
    return pickle.loads(content)


@cache
def _run(path: str, source: bytes) -> ModuleType:
    module = ModuleType(f"stratfed_plugin_{Path(path).stem}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    exec(compile(source, path, "exec"), vars(module))
    return module
