"""The ways a command fails."""


class InputError(ValueError):
    """Bad input: exit status 2. The message names the file, the place and the fix."""


class RunError(RuntimeError):
    """A run that started and failed: exit status 1."""


def mark_as_users(error: BaseException, summary: str) -> None:
    """Note that an exception came from a user's own stage, with a summary that quotes no data."""
    vars(error).setdefault("stratfed_summary", summary)


def safe_summary(error: BaseException) -> str | None:
    """The summary of an exception from a user's own stage, whose text may hold a reading."""
    return vars(error).get("stratfed_summary")
