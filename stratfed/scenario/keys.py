"""The names of the scenario's keys."""

import difflib
from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel

from stratfed.scenario.schema import Scenario


def keys_of(table: type[BaseModel] = Scenario) -> Iterator[str]:
    """Every dotted key, tables included."""
    for name, field in table.model_fields.items():
        yield name
        for inner in tables_in(field.annotation):
            yield from (f"{name}.{key}" for key in keys_of(inner))


def tables_in(annotation: Any) -> list[type[BaseModel]]:
    """The kinds of table that a key with this annotation can hold."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return list(dict.fromkeys(table for part in get_args(annotation) for table in tables_in(part)))


def nearest_key(key: str) -> str:
    """The known key that a misspelt one is most like, as a whole and in its last part."""
    key = key.lower()

    def likeness(known: str) -> float:
        whole = difflib.SequenceMatcher(None, key, known)
        last = difflib.SequenceMatcher(None, key.split(".")[-1], known.split(".")[-1])
        return whole.ratio() + last.ratio()

    return max(keys_of(), key=likeness)
