"""Checking the profiles that a user gives."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from stratfed.arrays import Floats
from stratfed.home.lie import Lie
from stratfed.home.lie_kinds import LieKind
from stratfed.scenario import InputError


def checked_noise(noise: ArrayLike, noise_shape: tuple[int, ...]) -> Floats:
    """Noise means as an array of (..., *noise_shape)."""
    try:
        means = np.asarray(noise, dtype=float)
    except (TypeError, ValueError):
        raise InputError(
            f"The noise is a {type(noise).__name__}. Give an array of numbers, or a Lie such as an "
            "equilibrium's .lies."
        ) from None
    if means.shape[-len(noise_shape) :] != noise_shape:
        raise InputError(f"The noise's shape is {means.shape}; it must end in {noise_shape}.")
    return means


def checked_lies(
    lie: Lie, kinds: Iterable[LieKind], noise_shape: tuple[int, ...], slots: int
) -> Lie:
    """With a field for each kind, spread over the homes and over any leading axes of another."""
    homes, *one_homes = noise_shape
    given = dict(vars(lie))
    fields = {}
    shapes = {}
    for kind in kinds:
        values = np.asarray(given.pop(kind.field, kind.truth), dtype=float)
        fields[kind.field] = kind.checked(values)
        shapes[kind.field] = homes, *kind.shape(tuple(one_homes), slots)
    if given:
        raise InputError(
            f"No kind of lie has the field {min(given)}. Use one of {', '.join(fields)}, or add "
            "your own kind to clients.lies."
        )
    if homes > 1 and all(fields[n].shape == (1, *shapes[n][1:]) for n in fields):
        raise InputError(
            "This Lie is one home's, as a reply's .lie is. For everyone's, use its .profile."
        )
    try:
        batch = np.broadcast_shapes(*(fields[n].shape[: -len(shapes[n])] for n in fields))
        return Lie(**{n: np.broadcast_to(fields[n], batch + shapes[n]) for n in fields})
    except ValueError:
        wanted = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise InputError(f"A lie's fields must fit these shapes: {wanted}.") from None
