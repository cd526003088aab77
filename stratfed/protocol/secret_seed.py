"""A home's own secret for its random noise, so that the centre cannot work out the draws.

A scenario's seed is public, and short enough to guess. In the seed of a home's noise, the secret
takes the digits above it. The home's model is made beforehand, and keeps the public seed.
"""

import hashlib
from pathlib import Path
from typing import NamedTuple

from stratfed.home.home import Home
from stratfed.scenario import InputError

SECRET_FILE = "noise.key"
"""In the folder of a home that joined with its own key."""

PUBLIC_SEEDS = 2**32
"""How many values a scenario's `seed` may take."""

LEAST_CHARACTERS = 32
"""128 bits in hexadecimal."""


class Seed(NamedTuple):
    """The two parts of the seed of a home's noise."""

    secret: int
    """0 if it has none."""
    public: int


def read_secret(folder: Path) -> int:
    """The secret in a home's folder, or 0 if it has none."""
    path = folder / SECRET_FILE
    if not path.exists():
        return 0
    text = path.read_bytes().strip()
    if len(text) < LEAST_CHARACTERS:
        raise InputError(f"{path} is too short. Put {LEAST_CHARACTERS} random characters in it.")
    return int.from_bytes(hashlib.sha256(text).digest())


def give_secret(home: Home, secret: int) -> None:
    """Make a new home draw its noise with this secret. 0 changes nothing."""
    seed = secret * PUBLIC_SEEDS + home.scenario.seed
    home.scenario = home.scenario.model_copy(update={"seed": seed})


def seed_of(home: Home) -> Seed:
    """What `give_secret` put together."""
    return Seed(*divmod(home.scenario.seed, PUBLIC_SEEDS))
