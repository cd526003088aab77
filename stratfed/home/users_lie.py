"""A user's kind of lie, held to what a home could really say and do."""

from typing import Any

import numpy as np

from stratfed.arrays import Floats
from stratfed.charging.cheapest import fill_cheapest
from stratfed.charging.sessions import Sessions
from stratfed.home.car import Car
from stratfed.home.lie_kinds import BUILT_IN, LieKind
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.built_in import LIES_OF_DRIVERS, USUAL_LIES
from stratfed.scenario.stages import (
    UsersFunction,
    instance_of,
    is_users,
    name_of,
    running_users_code,
)
from stratfed.scenario.values import Stage

CHANGES = "train", "weight", "report", "forecast", "claim", "draw"
"""The methods by which a kind changes something: see `lie_kinds`."""
ROUNDING_KW = 1e-6


def kinds_of(scenario: Scenario) -> dict[str, LieKind]:
    """By name: the built-in kinds, and then the user's own in `clients.lies`."""
    kinds: dict[str, LieKind] = {kind.name: kind for kind in BUILT_IN}
    for stage in filter(is_users, scenario.clients.lies):
        kind = UsersLie(stage)
        taken = {"combined", *kinds, *(other.field for other in kinds.values())}
        if kind.name in taken or not kind.name.isidentifier():
            raise InputError(
                f"clients.lies has a lie named {kind.name!r}. Give it a `name` of its own, in "
                "letters, digits and _."
            )
        kinds[kind.name] = kind
    return kinds


def searched_kinds(scenario: Scenario) -> list[LieKind]:
    """Those of `clients.lies`, in its order."""
    kinds = kinds_of(scenario)
    lies = scenario.clients.lies
    return [UsersLie(stage) if is_users(stage) else kinds[str(stage)] for stage in lies]


def tried_kinds(scenario: Scenario) -> list[LieKind]:
    """Those that `defend` tries: the usual ones, and any others of `clients.lies`."""
    names = {*USUAL_LIES, *(kind.name for kind in searched_kinds(scenario))}
    if not scenario.cars:
        names -= set(LIES_OF_DRIVERS)
    return [kind for kind in kinds_of(scenario).values() if kind.name in names]


class UsersLie(LieKind):
    """Has a checked method for each of CHANGES that the user's object has."""

    def __init__(self, stage: Stage) -> None:
        self._own = instance_of(stage)
        self._label = name_of(stage)
        self.name = self.field = str(getattr(self._own, "name", type(self._own).__name__))
        self.sizes = self._checked_sizes()
        changes = [change for change in CHANGES if hasattr(self._own, change)]
        if not changes:
            raise InputError(
                f"{self._label}: a lie must change something. Give it one of the methods "
                f"{', '.join(CHANGES)}."
            )
        checked = {"weight": self._weight, "claim": self._claim, "draw": self._draw}
        for change in changes:
            setattr(self, change, checked.get(change) or self._of_one_shape(change))
        if "claim" in changes:  # which may be for more than the car can take
            self.draw = self._draw

    def _checked_sizes(self) -> tuple[float, ...]:
        sizes = getattr(self._own, "sizes", ())
        try:
            sizes = tuple(sorted({float(size) for size in sizes} - {0.0}))
        except (TypeError, ValueError):
            sizes = ()
        if not sizes or not np.isfinite(sizes).all():
            raise InputError(
                f"{self._label}: give it `sizes` to search, such as (0.5, 1.0). 0 is the truth."
            )
        return sizes

    def _of_one_shape(self, change: str) -> Any:
        """The user's method, which must return an array shaped as the one that it is given."""
        function = UsersFunction(getattr(self._own, change), f"{self._label}.{change}")

        def method(values: Floats, size: float, *more: Any) -> Floats:
            with running_users_code(function.name):
                returned = function.function(values.copy(), float(size), *more)
            return function.checked(returned, values.shape)

        return method

    def _weight(self, days: float, size: float, car: Car) -> float:
        said = float(self._of_one_shape("weight")(np.float64(days), size, car))
        if said <= 0:
            raise InputError(f'{self._label}.weight: it must be above 0. See the lie "absent".')
        return said

    def _claim(self, sessions: Sessions, size: float, car: Car) -> Sessions:
        with running_users_code(f"{self._label}.claim"):
            said = self._own.claim(sessions.copy(), float(size), car)
        true = car.stated
        if not _is_well_formed(said, len(true)):
            raise InputError(
                f"{self._label}.claim: it must return the sessions that it is given, changed by "
                "their `replaced` or `between`."
            )
        if (said.start < true.start).any() or (said.stop > true.stop).any():
            raise InputError(f"{self._label}.claim: it offers hours in which the car is away.")
        if (said.limit_kw > true.laid_on(said, true.limit_kw)).any():
            raise InputError(f"{self._label}.claim: it offers more power than the charger has.")
        if (np.minimum(said.need, said.sums(said.limit_kw)) < true.need - ROUNDING_KW).any():
            raise InputError(f"{self._label}.claim: it would leave the car short.")
        return car.as_claimed(said)

    def _draw(self, power_kw: Floats, size: float, car: Car, claimed: Sessions) -> Floats:
        owed = np.minimum(claimed.sums(power_kw), car.sessions.need)
        if hasattr(self._own, "draw"):
            power_kw = self._of_one_shape("draw")(power_kw, size, car, claimed.copy())
        if (np.abs(power_kw) > claimed.limit_kw + ROUNDING_KW).any():
            raise InputError(f"{self._label}.draw: it draws more than claimed.limit_kw.")
        excess = claimed.sums(power_kw) - car.sessions.need
        if (claimed.sums(power_kw) < owed - ROUNDING_KW).any():
            raise InputError(f"{self._label}.draw: it would leave the car short.")
        in_order_of_time = np.zeros(len(power_kw))
        until_full_kw = fill_cheapest(claimed.edges, in_order_of_time, power_kw, car.sessions.need)
        return np.where(claimed.spread(excess > ROUNDING_KW), until_full_kw, power_kw)


def _is_well_formed(said: Any, count: int) -> bool:
    if not isinstance(said, Sessions):
        return False
    if any(np.shape(values) != (count,) for values in (said.start, said.stop, said.need)):
        return False
    if said.start.dtype.kind != "i" or said.stop.dtype.kind != "i":
        return False
    if (said.stop <= said.start).any() or np.shape(said.limit_kw) != (said.edges[-1],):
        return False
    return bool(np.isfinite(said.need).all() and (said.limit_kw >= 0).all())
