"""From pydantic's list of problems to one sentence that names the key and the fix."""

import math
from typing import Any, NamedTuple

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from stratfed.scenario.keys import keys_of, nearest_key


class _Relevance(NamedTuple):
    """A key that takes several kinds of value fails once for each. These rank the failures."""

    is_unknown_key: bool
    depth: int
    """How far into the value the check got. The furthest is the kind that was meant."""
    is_right_kind: bool


def explain(error: ValidationError, tables: dict[str, Any]) -> str:
    """The most telling problem with a scenario's `tables`."""
    problem = max(error.errors(), key=lambda problem: _relevance(problem, tables))
    key = _place(problem["loc"], tables)
    if problem["type"] == "extra_forbidden":
        return f"unknown key {key}. Did you mean {nearest_key(key)}?"
    if problem["type"] == "missing":
        return f"{key} needs the key {problem['loc'][-1]}."
    return f"{key} {_reason(problem)}; it is {problem['input']!r:.60}."


def _reason(problem: ErrorDetails) -> str:
    if isinstance(problem["input"], float) and math.isnan(problem["input"]):
        return "should be a finite number"
    if problem["type"] == "string_pattern_mismatch":
        return 'should look like "18:00-07:00"'
    if problem["type"] == "list_type":
        return "should be a list, in square brackets"
    return problem["msg"].removeprefix("Input ").removeprefix("Value error, ")


def _relevance(problem: ErrorDetails, tables: dict[str, Any]) -> _Relevance:
    depth = len(_place(problem["loc"], tables))
    is_right_kind = not problem["type"].endswith(("_type", "_mismatch"))
    if problem["type"] != "extra_forbidden":
        return _Relevance(False, depth, is_right_kind)
    known_names = {key.rpartition(".")[2] for key in keys_of()}
    if problem["loc"][-1] in known_names:  # the key of another kind of tariff, say
        return _Relevance(False, 0, is_right_kind)
    return _Relevance(True, depth, is_right_kind)


def _place(location: tuple[int | str, ...], value: Any) -> str:
    """The dotted key of a problem, without the names pydantic gives to a union's alternatives."""
    place = ""
    for step in location:
        if isinstance(value, dict) and step in value:
            place += f".{step}"
            value = value[step]
        elif isinstance(value, list) and isinstance(step, int):
            place += f"[{step}]"
            value = value[step]
    return place.lstrip(".")
