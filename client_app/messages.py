"""A home's replies, and errors that carry no reading."""

import logging
import traceback
from collections.abc import Callable
from pathlib import Path

from flwr.app import Context, Error, Message, RecordDict

from stratfed.protocol.messages import Values
from stratfed.protocol.records import packed
from stratfed.scenario import InputError
from stratfed.scenario.errors import safe_summary

HOME_FAILED = 100
"""An error code clear of Flower's own."""


def keep_errors_at_home(
    message: Message, context: Context, handle: Callable[[Message, Context], Message]
) -> Message:
    """Answer an exception without its text, which could hold a reading and reach the centre."""
    try:
        return handle(message, context)
    except Exception as error:
        return Message(Error(HOME_FAILED, _safe_reason(error)), reply_to=message)


def reply_to(message: Message, values: Values) -> Message:
    """The reply to a message, with an array for each named value."""
    return Message(RecordDict({"arrays": packed(values)}), reply_to=message)


def _safe_reason(error: Exception) -> str:
    summary = safe_summary(error)
    if summary:
        return summary
    if isinstance(error, InputError):  # ours, which never quote a reading
        return str(error)
    reason = f"it raised {type(error).__name__}"
    frames = traceback.extract_tb(error.__traceback__)
    places = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    logging.getLogger("flwr").error("%s at %s", reason, places)
    return reason
