"""How much of this machine a command may use."""

import psutil

from stratfed.scenario.memory import allowed_bytes

ENGINE_BYTES = 600 * 10**6
"""The launcher, the SuperLink, the ServerApp and Ray's own processes, roughly."""
ACTOR_BYTES = 470 * 10**6
"""One of the simulation's Ray actors, with the ClientApp and its libraries loaded, as measured."""


def usable_cpus() -> int:
    """The cores that this process may use, under its CPU affinity and any container's quota."""
    import joblib  # here, since it takes a tenth of a second

    return int(joblib.cpu_count())


def available_bytes() -> int:
    """The memory that actors may take: what is free, and under a container's limit if any."""
    return min(psutil.virtual_memory().available, allowed_bytes() - ENGINE_BYTES)


def actors_for(homes: int) -> int:
    """How many Ray actors a simulation starts: one a usable core, as far as memory allows."""
    fit_in_memory = available_bytes() // ACTOR_BYTES
    return max(1, min(homes, usable_cpus(), fit_in_memory))
