"""Handing a simulation's messages to its actors, in a time that grows only with their number.

Flower's own loop searches every stored message once for each node, over and over. With hundreds of
homes that takes most of a run, and holds up the threads that feed the actors.
This leans on Flower's internals, which is why Flower's version is pinned.
"""

from datetime import UTC, datetime
from queue import Queue
from threading import Event
from unittest.mock import patch

from flwr.app import Message
from flwr.server.superlink.fleet.vce import vce_api
from flwr.server.superlink.linkstate.in_memory_linkstate import InMemoryLinkState

POLL_S = 0.02
"""Short beside an exchange, and long beside one look at the stored messages."""


def use_quick_delivery() -> None:
    """Make the simulations of this process, and of its forks, use `deliver`."""
    patch.object(vce_api, "add_messages_to_queue", deliver).start()


def deliver(
    state: InMemoryLinkState, queue: Queue[Message], partition_of: dict[int, int], stop: Event
) -> None:
    """Until `stop` is set, queue each new message to one of the nodes in `partition_of`."""
    while not stop.is_set():
        for message in _take_new_messages(state):
            if message.metadata.dst_node_id in partition_of:
                queue.put(message)
        stop.wait(POLL_S)


def _take_new_messages(state: InMemoryLinkState) -> list[Message]:
    """The messages that have yet to be delivered, now marked as delivered."""
    with state.lock:
        stored = state.message_ins_store.values()
        new = [message for message in stored if not message.metadata.delivered_at]
        for message in new:
            message.metadata.delivered_at = datetime.now(UTC).isoformat()
    return new
