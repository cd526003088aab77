"""Checking the profiles that a user gives."""

import numpy as np
from numpy.typing import ArrayLike

from stratfed.arrays import Floats
from stratfed.game.training import LARGEST_KW
from stratfed.home.lie import Lie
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


def checked_lies(lie: Lie, noise_shape: tuple[int, ...]) -> Lie:
    """With every field spread over the homes, and over any leading axes that another field has."""
    homes = noise_shape[0]
    slots = noise_shape[-1]
    shape_of = {"noise_kw": noise_shape, "label_kw": (homes, slots)}
    given = lie.mapped(lambda field: np.asarray(field, dtype=float))
    sizes_kw = np.abs(given.noise_kw).max(initial=0), np.abs(given.label_kw).max(initial=0)
    if not all(size_kw <= LARGEST_KW for size_kw in sizes_kw):
        raise InputError(f"The noise must be finite, and within {LARGEST_KW:g} kW.")
    if not np.all((given.std_kw >= 0) & (given.std_kw <= LARGEST_KW)):
        raise InputError(f"A lie's std_kw must be from 0 to {LARGEST_KW:g} kW.")
    if not np.all((given.need_factor >= 1) & np.isfinite(given.need_factor)):
        raise InputError("A lie's need_factor must be 1 or more: less would leave the car short.")
    if not np.all((given.window_cut >= 0) & (given.window_cut <= 1)):
        raise InputError("A lie's window_cut must be from 0 to 1.")

    fields = vars(given) | {"timer": given.timer != 0}
    shapes = {name: shape_of.get(name, (homes,)) for name in fields}
    try:
        batch = np.broadcast_shapes(*(fields[n].shape[: -len(shapes[n])] for n in fields))
        return Lie(**{n: np.broadcast_to(fields[n], batch + shapes[n]) for n in fields})
    except ValueError:
        wanted = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise InputError(f"A lie's fields must fit these shapes: {wanted}.") from None
