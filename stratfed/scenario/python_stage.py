"""A user's Python object inside a scenario, and how it reaches another process."""

import pickle
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from stratfed.scenario.errors import InputError

WRITTEN_AS = "<python>"
"""Stands for the file's name where a scenario with such an object is written down."""


class PythonStage:
    """A function, class or instance that stands in a scenario in place of "file.py:Name"."""

    def __init__(self, value: Any) -> None:
        self.value = value
        named = getattr(value, "__name__", None) or getattr(value, "name", None)
        self.name = named if isinstance(named, str) else type(value).__name__

    def __repr__(self) -> str:
        return f"{WRITTEN_AS}:{self.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _Arrived, (self.name, self.packed())

    def packed(self) -> bytes:
        """The object with its code, for a process that cannot import it."""
        import cloudpickle

        try:
            with _own_modules_by_value():
                return bytes(cloudpickle.dumps(self.value))
        except Exception as error:
            raise InputError(
                f"{self.name} cannot travel to another process: {error}. Define it in a file, "
                'and name it in the scenario as "file.py:Name".'
            ) from None


class _Arrived(PythonStage):
    """Unpacked at first use, so that a process which only passes it on runs none of its code."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name = name
        self.content = content

    @cached_property
    def value(self) -> Any:
        return pickle.loads(self.content)

    def packed(self) -> bytes:
        return self.content


@contextmanager
def _own_modules_by_value() -> Iterator[None]:
    """Have cloudpickle copy code from the user's own files, where it would only name it."""
    import cloudpickle

    already = cloudpickle.list_registry_pickle_by_value()
    modules = [module for module in _own_modules() if module.__name__ not in already]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _own_modules() -> Iterator[ModuleType]:
    """The imported modules that are not installed, so that no other process would find them."""
    libraries = (
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
        str(Path(__file__).parents[1]),
    )
    for name, module in list(sys.modules.items()):
        if type(module) is not ModuleType or module.__name__ != name:
            continue
        file = vars(module).get("__file__") or ""
        if file.endswith(".py") and not file.startswith(libraries):
            yield module
