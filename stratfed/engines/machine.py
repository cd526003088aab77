"""How much of this machine a command may use."""

ACTOR_BYTES = 470 * 10**6
"""One of the simulation's Ray actors, with the ClientApp and its libraries loaded, as measured."""


def usable_cpus() -> int:
    """The cores that this process may use, under its CPU affinity and any container's quota."""
    import joblib  # here, since it takes a tenth of a second

    return int(joblib.cpu_count())


def available_bytes() -> int:
    """The memory that is free now, under any container's limit. This imports Ray, which is slow."""
    from ray._private.utils import estimate_available_memory

    return int(estimate_available_memory())


def actors_for(homes: int) -> int:
    """How many Ray actors a simulation starts: one a usable core, as far as memory allows."""
    fit_in_memory = available_bytes() // ACTOR_BYTES
    return max(1, min(homes, usable_cpus(), fit_in_memory))
