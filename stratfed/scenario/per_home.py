"""Keys that take one value for all homes, or a list with one for each."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

from stratfed.scenario.errors import InputError
from stratfed.scenario.players import players_of
from stratfed.scenario.schema import Scenario


def _is_list(value: Any) -> bool:
    return isinstance(value, list)


def _is_nested(value: Any) -> bool:
    return _is_list(value) and any(not isinstance(item, float) for item in value)


_LISTS_HOMES: dict[str, Callable[[Any], bool]] = {
    "clients.energy_kwh": _is_list,
    "clients.price": _is_nested,
    "clients.charger_kw": _is_list,
    "clients.window": _is_list,
    "clients.norm": _is_list,
    "clients.delta": _is_list,
    "clients.weights": _is_nested,
    "centre.alpha": _is_list,
    "noise.covariance_kw2": lambda value: _is_nested(value) and _is_nested(value[0]),
    "noise.mean_kw": _is_nested,
    "noise.std_kw": _is_list,
}


PER_HOME_KEYS = tuple(_LISTS_HOMES)


def per_home(scenario: Scenario, key: str, homes: int) -> list[Any]:
    value = attrgetter(key)(scenario)
    if key == "clients.price" and (mix := scenario.clients.price_mix):
        return [mix[home % len(mix)] for home in range(homes)]
    if not _LISTS_HOMES[key](value):
        return [value] * homes
    if len(value) != homes:
        raise InputError(
            f"{key} has {len(value)} entries for {homes} homes. Give one for all, or one per home."
        )
    return list(value)


def per_slot(value: Any, key: str, slots: int) -> Any:
    if _is_list(value) and len(value) != slots:
        raise InputError(
            f"{key} has {len(value)} values, but data.slots is {slots}. Give one per slot."
        )
    return value if _is_list(value) else [value] * slots


def narrowed(scenario: Scenario, ids: list[str]) -> list[Scenario]:
    """A scenario for each home that holds its own values and nobody else's."""
    values = {key: per_home(scenario, key, len(ids)) for key in _LISTS_HOMES}
    scenarios, lying = [], {home for player in players_of(scenario, ids) for home in player}
    for index, home in enumerate(ids):
        updates: dict[str, dict[str, Any]] = {
            "data": {"homes": [home]},
            "centre": {"leave_one_out": False},
            "clients": {"price_mix": [], "honest": [] if index in lying else [0], "coalition": []},
        }
        for key, column in values.items():
            table, name = key.split(".")
            value = column[index]
            # One home's matrix of means would read as a list of homes.
            updates.setdefault(table, {})[name] = [value] if _LISTS_HOMES[key](value) else value
        tables = {t: getattr(scenario, t).model_copy(update=u) for t, u in updates.items()}
        scenarios.append(scenario.model_copy(update=tables))
    return scenarios
