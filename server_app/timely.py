"""A Grid whose exchanges end on time.

Flower's own blocks past its timeout on a half-uploaded reply, and sleeps 3 s between polls.
"""

import time
from collections.abc import Iterable
from contextlib import suppress
from threading import Thread

from flwr.app import Message
from flwr.serverapp import Grid

POLL_S_PER_HOME = 0.03
"""Each home's reply is polled separately. A pause that grows with their number keeps the
SuperLink's load under about 30 requests a second."""

BASE_POLL_S = 0.06
"""Added to every pause, so that a few homes are not polled faster than they can answer."""


class TimelyGrid:
    """Wraps Flower's Grid, and offers the two methods that the strategies use."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.get_node_ids = grid.get_node_ids

    def send_and_receive(self, messages: Iterable[Message], *, timeout: float) -> list[Message]:
        """Send `messages`, and return the replies that arrive within `timeout` seconds."""
        messages = list(messages)
        deadline_s = time.monotonic() + timeout
        pause_s = BASE_POLL_S + POLL_S_PER_HOME * len(messages)
        replies: list[Message] = []

        def exchange(message: Message) -> None:
            with suppress(Exception):  # a reply that cannot be read is no reply
                replies.extend(self._send_and_poll(message, deadline_s, pause_s))

        # One thread a message, so that a stuck reply holds up neither the others nor our exit.
        threads = [Thread(target=exchange, args=[message], daemon=True) for message in messages]
        for thread in threads:
            thread.start()
        for thread in threads:
            remaining_s = max(0, deadline_s - time.monotonic())
            thread.join(remaining_s)
        return list(replies)  # a copy, which a late thread cannot add to

    def _send_and_poll(self, message: Message, deadline_s: float, pause_s: float) -> list[Message]:
        """The reply to one message, or an empty list if none comes in time."""
        (message_id,) = self.grid.push_messages([message])
        if not message_id:  # the SuperLink did not take it
            return []
        while time.monotonic() < deadline_s:
            time.sleep(pause_s)
            pulled = list(self.grid.pull_messages([message_id]))
            if pulled:
                return pulled
        return []
