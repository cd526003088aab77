"""From a TOML file and overrides to a checked scenario, and back."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, get_args

import tomli_w
from pydantic import BaseModel, ValidationError

from stratfed.scenario.errors import InputError
from stratfed.scenario.schema import Scenario

MAX_BYTES = 64 * 2**20


def bundled() -> dict[str, Path]:
    folder = Path(str(files("scenarios")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def load_scenario(
    source: str | Path = "default", overrides: Mapping[str, Any] | None = None
) -> Scenario:
    """Read a TOML file or a bundled scenario. `overrides` maps dotted keys to values.

    Paths in the file are relative to it; paths in overrides to the working directory.
    """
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
    return _checked(_anchored(tables, path.parent), overrides or {}, f"{source}: ")


def changed(scenario: Scenario, overrides: Mapping[str, Any]) -> Scenario:
    return _checked(scenario.model_dump(exclude_none=True), overrides, "")


def to_toml(scenario: Scenario) -> str:
    return tomli_w.dumps(scenario.model_dump(mode="json", exclude_none=True))


def parse_setting(text: str) -> tuple[str, Any]:
    """Split KEY=VALUE. The value is TOML, or else plain text."""
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {text}: write KEY=VALUE, such as model.clusters=8.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()


def keys_of(table: type[BaseModel] = Scenario) -> Iterator[str]:
    """Every dotted key, tables included."""
    for name, field in table.model_fields.items():
        yield name
        for inner in tables_in(field.annotation):
            yield from (f"{name}.{key}" for key in keys_of(inner))


def tables_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return list(dict.fromkeys(table for part in get_args(annotation) for table in tables_in(part)))


def _anchored(value: Any, folder: Path, key: str = "") -> Any:
    """`value` with every path in it made absolute."""
    if isinstance(value, dict):
        return {name: _anchored(item, folder, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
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
        raise InputError(where + _explain(error, tables)) from None


def _explain(error: ValidationError, tables: dict[str, Any]) -> str:
    names = {key.rpartition(".")[2] for key in keys_of()}

    # A union reports a problem per alternative: the one that got furthest is what was meant.
    def depth(problem: Any) -> tuple[bool, int, bool]:
        wrong_kind = problem["type"].endswith(("_type", "_mismatch"))
        place = _place(problem["loc"], tables)
        strange = problem["type"] == "extra_forbidden" and problem["loc"][-1] not in names
        foreign = problem["type"] == "extra_forbidden" and not strange  # another tariff's key
        return strange, len(place) * (not foreign), not wrong_kind

    problem = max(error.errors(), key=depth)
    key = _place(problem["loc"], tables)
    if problem["type"] == "extra_forbidden":
        return f"unknown key {key}. Did you mean {nearest_key(key)}?"
    reason = problem["msg"].removeprefix("Input ").removeprefix("Value error, ")
    if problem["type"] == "missing":
        return f"{key} needs the key {problem['loc'][-1]}."
    if problem["type"] == "string_pattern_mismatch":
        reason = "should look like " + (
            '"18:00-07:00"' if key.endswith("hours") or "window" in key else '"file.py:function"'
        )
    if key == "centre.aggregator":
        reason += ', or "file.py:function"' * (problem["type"] == "literal_error")
    if problem["type"] == "list_type":
        reason = "should be a list, in square brackets"
    if problem["input"] != problem["input"]:
        reason = "should be a finite number"
    return f"{key} {reason}; it is {problem['input']!r:.60}."


def nearest_key(key: str) -> str:
    def likeness(known: str) -> float:
        pairs = (key.lower(), known), (key.lower().split(".")[-1], known.split(".")[-1])
        return sum(difflib.SequenceMatcher(None, *pair).ratio() for pair in pairs)

    return max(keys_of(), key=likeness)


def _place(location: tuple[int | str, ...], value: Any) -> str:
    """The dotted key of a problem, without the names pydantic gives to a union's alternatives."""
    place = ""
    for step in location:
        if isinstance(value, dict) and step in value:
            place, value = f"{place}.{step}", value[step]
        elif isinstance(value, list) and isinstance(step, int):
            place, value = f"{place}[{step}]", value[step]
    return place.lstrip(".")
