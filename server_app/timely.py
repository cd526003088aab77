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


class TimelyGrid:
    def __init__(self, grid: Grid) -> None:
        self.grid, self.get_node_ids = grid, grid.get_node_ids

    def send_and_receive(self, messages: Iterable[Message], *, timeout: float) -> list[Message]:
        messages, deadline = list(messages), time.monotonic() + timeout
        replies: list[Message] = []

        def exchange(message: Message) -> None:
            with suppress(Exception):  # a reply that cannot be read is no reply
                (sent,) = self.grid.push_messages([message])
                while sent and time.monotonic() < deadline:
                    time.sleep(POLL_S_PER_HOME * (2 + len(messages)))
                    if pulled := list(self.grid.pull_messages([sent])):
                        return replies.extend(pulled)

        threads = [Thread(target=exchange, args=[message], daemon=True) for message in messages]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))
        return list(replies)
