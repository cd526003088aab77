"""A Grid that keeps few messages under way, for simulations of many homes.

Flower's simulation searches every unanswered message once for each node, over and over. With
hundreds of both, that holds up the threads that feed the homes.
"""

import time
from collections import deque
from collections.abc import Iterable

import joblib
from flwr.app import Message
from flwr.serverapp import Grid

UNDER_WAY_PER_CORE = 8
"""Enough to keep a core busy between two of Flower's searches, which are 0.1 s apart."""

POLL_S = 0.02


class PacedGrid:
    """Wraps Flower's Grid, and offers the two methods that the strategies use."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.get_node_ids = grid.get_node_ids
        self.most_under_way = UNDER_WAY_PER_CORE * joblib.cpu_count()

    def send_and_receive(self, messages: Iterable[Message], *, timeout: float) -> list[Message]:
        """Send `messages`, and return the replies that arrive within `timeout` seconds."""
        deadline_s = time.monotonic() + timeout
        unsent = deque(messages)
        awaited: set[str] = set()
        replies: list[Message] = []
        while (unsent or awaited) and time.monotonic() < deadline_s:
            while unsent and len(awaited) < self.most_under_way:
                awaited.update(self.grid.push_messages([unsent.popleft()]))
            time.sleep(POLL_S)
            for reply in self.grid.pull_messages(awaited):
                awaited.discard(reply.metadata.reply_to_message_id)
                replies.append(reply)
        return replies
