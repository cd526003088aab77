"""From a TOML file and overrides to a checked scenario, and back."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError

from stratfed.scenario.errors import InputError
from stratfed.scenario.problems import explain
from stratfed.scenario.schema import Scenario

MAX_BYTES = 64 * 2**20

Source = Scenario | str | Path | Mapping[str, Any]
"""Anything that `load_scenario` takes."""


def bundled() -> dict[str, Path]:
    """The scenarios that come with stratfed, by name."""
    # By path: an import would find a user's own scenarios.py first.
    folder = Path(__file__).parents[2] / "scenarios"
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_scenario(
    source: Source = "default", overrides: Mapping[str, Any] | None = None
) -> Scenario:
    """Make a checked `Scenario`.

    Args:
        source: A TOML file, a bundled scenario's name, a `Scenario`, or a dict of tables such as
            `{"model": {"clusters": 8}}`. Paths in a file are relative to it, and other paths to
            the working folder.
        overrides: Values by dotted key, such as `{"model.clusters": 8}`. They may be NumPy arrays
            and, for a stage, your own function, class or instance.

    Raises:
        InputError: A key is unknown, or its value is not allowed.
    """
    overrides = overrides or {}
    if isinstance(source, Scenario):
        return changed(source, overrides) if overrides else source
    if isinstance(source, Mapping):
        return _checked({}, {**source, **overrides}, "")
    if not isinstance(source, str | Path):
        raise InputError(
            f"A scenario is a file, a bundled name or a dict, not a {type(source).__name__}. "
            "Pass readings as Game(scenario, data=readings)."
        )
    path = Path(source) if Path(source).is_file() else bundled().get(str(source))
    if path is None:
        raise InputError(
            f"{source}: no such scenario file. Give a TOML file or one of: {', '.join(bundled())}."
        )
    if path.suffix.lower() in (".csv", ".xlsx", ".parquet", ".zip"):
        raise InputError(f"{source} is not a scenario. Give meter data with --data.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{source}: a scenario may hold at most {MAX_BYTES >> 20} MiB.")
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{source}: cannot be read as UTF-8 TOML: {error}.") from None
    return _checked(_anchored(tables, path.parent), overrides, f"{source}: ")


def changed(scenario: Scenario, overrides: Mapping[str, Any]) -> Scenario:
    """The scenario with other values for some dotted keys, checked."""
    return _checked(scenario.model_dump(exclude_unset=True), overrides, "")


def to_toml(scenario: Scenario) -> str:
    """Every key's value, as a scenario file."""
    return tomli_w.dumps(scenario.as_tables())


def parse_setting(text: str) -> tuple[str, Any]:
    """Split KEY=VALUE. The value is TOML, or else plain text."""
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {text}: write KEY=VALUE, such as model.clusters=8.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()


def _anchored(value: Any, folder: Path, key: str = "") -> Any:
    """`value` with every path in it made absolute, and NumPy's arrays and numbers made plain."""
    if hasattr(value, "tolist") and not callable(value):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {name: _anchored(item, folder, name) for name, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_anchored(item, folder, key) for item in value]
    if key == "path" and isinstance(value, str | Path):
        return str((folder / Path(value).expanduser()).resolve())
    if isinstance(value, str) and ".py:" in value:
        file, _, function = value.rpartition(":")
        return f"{_anchored(file, folder, 'path')}:{function}"
    return value


def _checked(tables: dict[str, Any], overrides: Mapping[str, Any], where: str) -> Scenario:
    for key, value in overrides.items():
        *parents, name = key.split(".")
        table = tables
        for parent in parents:
            if not isinstance(table.get(parent), dict):
                table[parent] = {}
            table = table[parent]
        table[name] = _anchored(value, Path.cwd(), name)
    try:
        return Scenario.model_validate(tables)
    except ValidationError as error:
        raise InputError(where + explain(error, tables)) from None
