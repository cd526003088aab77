"""Who takes part: matching nodes to the roster, and replies to requests."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np
from flwr.app import Array, ArrayRecord, Message, RecordDict

from strategy.replies import BadReply, Report
from stratfed.centre.job import Member
from stratfed.scenario import RunError

Answer = TypeVar("Answer")


class Roll:
    def __init__(self, nodes: list[int], roster: list[Member] | None) -> None:
        self.nodes, self.roster = nodes, roster
        self.id_of: dict[int, str] = {}
        self._asked: list[int] = []
        self._failed: dict[int, str] = {}

    def ask(self, kind: str, arrays_for: Mapping[int, Mapping[str, np.ndarray]]) -> list[Message]:
        self._asked = list(arrays_for)
        return [
            Message(
                RecordDict({"arrays": ArrayRecord({k: Array(v) for k, v in arrays.items()})}),
                dst_node_id=node,
                message_type=kind,
            )
            for node, arrays in arrays_for.items()
        ]

    def answers(
        self, replies: Iterable[Message], read: Callable[[Message], Answer]
    ) -> dict[int, Answer]:
        """The checked answer of each node that was asked. Other senders are ignored."""
        reply_of = {reply.metadata.src_node_id: reply for reply in replies}
        answers = {}
        for node in self._asked:
            try:
                if node not in reply_of:
                    raise BadReply("it did not answer in time")
                answers[node] = read(reply_of[node])
            except BadReply as problem:
                self._failed[node] = str(problem)
        if named := {self.id_of[n]: why for n, why in self._failed.items() if n in self.id_of}:
            raise _failure(named)
        return answers

    def identify(self, reports: dict[int, Report]) -> dict[int, Report]:
        """The reports in the roster's order, with weights capped at what it allows."""
        claims = Counter(report.id for report in reports.values())
        node_of = {report.id: node for node, report in reports.items() if claims[report.id] == 1}
        roster = self.roster or [
            Member(id=report.id, max_days=report.days)
            for report in sorted(reports.values(), key=lambda report: report.place)
        ]
        missing = [member.id for member in roster if member.id not in node_of]
        if missing or self._failed:
            why = "; ".join(sorted(set(self._failed.values()))) or "no one node reported for it"
            raise _failure(dict.fromkeys(missing or [f"at node {n}" for n in self._failed], why))
        self.id_of = {node_of[member.id]: member.id for member in roster}
        return {
            node: replace(reports[node], days=min(reports[node].days, member.max_days))
            for node, member in zip(self.id_of, roster, strict=True)
        }


def _failure(reasons: dict[str, str]) -> RunError:
    listed = [f"Home {home!r}: {why}." for home, why in reasons.items()]
    more = f" And {len(listed) - 5} more." if len(listed) > 5 else ""
    return RunError("The federation failed. " + " ".join(listed[:5]) + more)
