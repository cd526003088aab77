"""Finding *idle* keys: those that are set, but have no effect for want of another key.

Only what a user wrote is judged. A scenario that a study derives from it may carry idle keys, as
the baseline of a comparison does. `together` has the rules that every scenario must keep.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from stratfed.scenario.errors import InputError
from stratfed.scenario.needs import NEEDS, Need
from stratfed.scenario.overrides import changed, table_key
from stratfed.scenario.schema import Scenario

OF_SEARCHES = "search.", "noise.bound", "clients.lies", "clients.honest", "clients.coalition"
"""How the keys begin that say which lies are looked for."""
OF_STUDIES = *OF_SEARCHES, "sweep.", "defend.", "federation."
"""How the keys begin that real charging has no use for."""


def idle_keys(scenario: Scenario, may_defend: bool = True) -> dict[str, str]:
    """The advice for each idle key. A key that a sweep's axis varies counts as set.

    With `may_defend`, a key that `defend` would use is not idle.
    """
    keys = scenario.keys_set() | swept_keys(scenario)
    idle: dict[str, str] = {}
    for need in NEEDS:
        in_question = [key for key in need.keys if key in keys]
        if in_question and not _is_met_anywhere(need, scenario, may_defend):
            idle |= dict.fromkeys(in_question, need.advice)
    return idle


def swept_keys(scenario: Scenario) -> set[str]:
    """The keys that a sweep's axes vary, down to "table.name"."""
    return {table_key(axis.key) for axis in scenario.sweep.axes if axis.key}


def refuse_keys_of_defend(scenario: Scenario) -> None:
    """For the other commands: refuse a key that `defend` alone would use.

    A scenario with a `[defend]` table is written for that command too, and may keep such keys.
    """
    if "defend" in scenario.model_fields_set:
        return
    idle_anyway = idle_keys(scenario)  # what loading has let pass, such as an overridden key
    for key, advice in idle_keys(scenario, may_defend=False).items():
        if key not in idle_anyway:
            raise InputError(f"{key} {advice} If it is for `defend`, add a [defend] table.")


def refuse_keys_of_studies(scenario: Scenario, command: str, asked: Iterable[str] = ()) -> None:
    """For `plan` and `serve`. The `asked` keys were given to this very command.

    A scenario with a `[defend]` table may keep the others, as in `refuse_keys_of_defend`.
    """
    refuse_keys_of_defend(scenario)
    refuse_resampling(scenario, command)
    keys = scenario.keys_set()
    if "defend" in scenario.model_fields_set:
        keys &= set(map(table_key, asked))
    if "cars.uptake" in keys and scenario.cars and (scenario.cars.path or command == "serve"):
        raise InputError(f"cars.uptake is for studies: `{command}` takes every real car. Omit it.")
    for key in sorted(keys):
        if key.startswith(OF_STUDIES):
            raise InputError(f"{key} has no effect on `{command}`. Omit it.")


def refuse_keys_of_searches(scenario: Scenario, asked: Iterable[str]) -> None:
    """For a sweep over noise, which searches for nothing. `asked` is as above."""
    if all(axis.key for axis in scenario.sweep.axes):
        return
    for key in sorted(map(table_key, asked)):
        if key.startswith(OF_SEARCHES) and key != "search.tolerance":
            raise InputError(
                f"{key} is for searches, and here the lies are those of a fixed grid. Omit it, or "
                "use `stratfed solve`."
            )


def refuse_resampling(scenario: Scenario, command: str) -> None:
    """For the commands that take homes as they are."""
    if scenario.data.resample:
        raise InputError(f"data.resample is not for `{command}`, which takes homes as they are.")


def _is_met_anywhere(need: Need, scenario: Scenario, may_defend: bool) -> bool:
    if may_defend and need.is_met_in_defend(scenario):
        return True
    return need.is_met(scenario) or any(need.is_met(cell) for cell in _along_axes(scenario))


def _along_axes(scenario: Scenario) -> Iterator[Scenario]:
    """The scenario at each value of each axis that sets a key; for spaced values, at both ends."""
    without_axes = changed(scenario, {"sweep.axes": []})
    for axis in scenario.sweep.axes:
        if axis.key is None:
            continue
        for value in axis.values or [axis.start, axis.stop]:
            with suppress(InputError):  # the sweep itself says what is wrong with an axis
                yield changed(without_axes, {axis.key: value})
