"""From a TOML file and overrides to a checked scenario, and back."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from stratfed.scenario.errors import InputError
from stratfed.scenario.idle import idle_keys, swept_keys
from stratfed.scenario.needs import NEEDS
from stratfed.scenario.overrides import (
    Tables,
    anchored,
    changed,
    checked,
    refuse_both_prices,
    table_key,
    with_values,
)
from stratfed.scenario.schema import Scenario
from stratfed.scenario.spelling import as_typed
from stratfed.scenario.stored import from_first_release, is_deployed, is_from_first_release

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
        InputError: A key is unknown, its value is not allowed, or it could have no effect.
    """
    overrides = overrides or {}
    if isinstance(source, Scenario):
        return _with_overrides(source, overrides) if overrides else source
    if isinstance(source, Mapping):
        return _from_tables(with_values({}, source), overrides, "")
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
    tables = anchored(tables, path.parent)
    where = "" if source == "default" else f"{source}: "  # users seldom name that one
    if is_from_first_release(tables):
        return _from_tables(from_first_release(tables), overrides, where, is_stored=True)
    return _from_tables(tables, overrides, where, is_stored=is_deployed(path))


def to_tables(scenario: Scenario) -> Tables:
    """Every key's value, but for idle keys, which loading would refuse."""
    tables = scenario.as_tables()
    for key in idle_keys(scenario):
        table, name = key.split(".")
        tables[table].pop(name, None)
    return tables


def to_toml(scenario: Scenario) -> str:
    """The same, as a scenario file."""
    return tomli_w.dumps(to_tables(scenario))


def parse_setting(text: str) -> tuple[str, Any]:
    """Split KEY=VALUE. The value is TOML, or else plain text."""
    key, equals, value = as_typed(text).partition("=")
    if not equals:
        raise InputError(f"--set {text}: write KEY=VALUE, such as model.clusters=8.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()


def _with_overrides(before: Scenario, overrides: Mapping[str, Any]) -> Scenario:
    scenario = changed(before, overrides)
    _refuse_idle(scenario, _keys_in(overrides, scenario), "")
    return scenario


def _from_tables(
    tables: Tables, overrides: Mapping[str, Any], where: str, is_stored: bool = False
) -> Scenario:
    """Tables that stratfed has stored are taken as they are, and only the overrides are judged."""
    refuse_both_prices(tables, where)
    copy = with_values({}, tables)  # the tables as written are needed below
    scenario = checked(copy, overrides, where)
    judged = _keys_in(overrides, scenario)
    if not is_stored and idle_keys(scenario):
        judged |= _idle_as_written(tables)
    _refuse_idle(scenario, judged, where)
    return scenario


def _idle_as_written(tables: Tables) -> set[str]:
    """Any other key of the tables was made idle by an override, as by `--data`, which wins."""
    try:
        return set(idle_keys(checked(tables, {}, "")))
    except InputError:  # only the overrides complete these tables
        return {key for need in NEEDS for key in need.keys}


def _keys_in(overrides: Mapping[str, Any], scenario: Scenario) -> set[str]:
    """The keys that the overrides set: by name, within a whole table, or as an axis."""
    named = {table_key(key) for key in overrides}
    keys = named | {key for key in scenario.keys_set() if key.partition(".")[0] in named}
    if "sweep.axes" in keys:
        keys |= swept_keys(scenario)
    return keys


def _refuse_idle(scenario: Scenario, judged: set[str], where: str) -> None:
    for key, advice in idle_keys(scenario).items():
        if key in judged:
            raise InputError(f"{where}{key} {advice}")
