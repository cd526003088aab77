"""The two ways a command fails."""


class InputError(ValueError):
    """Bad input: exit status 2. The message names the file, the place and the fix."""


class RunError(RuntimeError):
    """A run that started and failed: exit status 1."""
