"""Arrays in and out of messages, and errors that carry no reading."""

import logging
import traceback
from collections.abc import Callable
from pathlib import Path

import numpy as np
from flwr.app import Array, ArrayRecord, Context, Error, Message, RecordDict

from stratfed.scenario import InputError

HOME_FAILED = 100


def keep_errors_at_home(
    message: Message, context: Context, handle: Callable[[Message, Context], Message]
) -> Message:
    """An exception's text can hold a reading, and Flower would send it to the centre's log."""
    try:
        return handle(message, context)
    except InputError as error:  # ours, which never quote a reading
        reason = str(error)
    except Exception as error:
        reason = f"it raised {type(error).__name__}"
        frames = traceback.extract_tb(error.__traceback__)
        places = ", ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
        logging.getLogger("flwr").error("%s at %s", reason, places)
    return Message(Error(HOME_FAILED, reason), reply_to=message)


def packed(**values: object) -> ArrayRecord:
    return ArrayRecord({name: Array(np.asarray(value)) for name, value in values.items()})


def unpacked(records: RecordDict, name: str = "arrays") -> dict[str, np.ndarray]:
    return {key: array.numpy() for key, array in records.array_records.get(name, {}).items()}


def reply_to(message: Message, **values: object) -> Message:
    return Message(RecordDict({"arrays": packed(**values)}), reply_to=message)
