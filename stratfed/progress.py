"""How long work says what it has got to."""

from collections.abc import Callable

Progress = Callable[[str], None]
"""Is told, in a few words, what the work has got to."""


def silent(text: str) -> None:
    """A `Progress` that shows nothing."""
