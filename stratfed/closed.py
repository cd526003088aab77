"""Classes that are extended through stages, and not by overriding their methods."""


class Closed:
    """Refuses a subclass that overrides a public method.

    Compiled loops, Ray's workers and Flower's nodes would not call the override, and their numbers
    would be wrong without a sign.
    """

    def __init_subclass__(cls) -> None:
        for name in vars(cls):
            is_override = any(hasattr(base, name) for base in cls.__bases__)
            if is_override and not name.startswith("_"):
                raise TypeError(
                    f"{cls.__name__} overrides {name}, which searches, sweeps and Flower would "
                    "not call. Give your own stage in the scenario: see help(stratfed)."
                )
