"""Who takes part: matching nodes to the roster, and replies to requests."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import NoReturn, TypeVar

import numpy as np
from flwr.app import Array, ArrayRecord, Message, RecordDict

from strategy.replies import BadReply, Report
from stratfed.protocol.job import Job, Member
from stratfed.scenario import RunError

Answer = TypeVar("Answer")


class Dropout(Exception):
    """A home failed after its report was used. The others must start again without it."""


class Roll:
    def __init__(self, nodes: list[int], job: Job) -> None:
        self.roster, self.quorum = job.roster or [], job.quorum or len(job.roster or nodes)
        self.member_of = {member.node: member for member in self.roster if member.node}
        self.authenticated = bool(self.member_of)
        self.nodes = [node for node in nodes if node in self.member_of or not self.authenticated]
        self.failed = dict.fromkeys(self.member_of.keys() - nodes, "it did not join in time")
        self.exchanges = 0
        self._check_quorum()

    @property
    def left_out(self) -> dict[str, str]:
        """Why, by id. Simulated nodes that fail before they name themselves share reasons."""
        unnamed = {why for node, why in self.failed.items() if node not in self.member_of}
        guess = "; ".join(sorted(unnamed)) or "no one node reported for it"
        node_of = {member.id: node for node, member in self.member_of.items()}
        return {
            member.id: self.failed.get(node_of.get(member.id, 0), guess)
            for member in self.roster
            if node_of.get(member.id) not in self.nodes
        } or {f"at node {node}": why for node, why in self.failed.items()}

    def ask(self, kind: str, arrays_for: Mapping[int, Mapping[str, object]]) -> list[Message]:
        self._asked, self.exchanges = list(arrays_for), self.exchanges + 1
        return [
            Message(RecordDict({"arrays": _record(arrays)}), dst_node_id=node, message_type=kind)
            for node, arrays in arrays_for.items()
        ]

    def answers(
        self, replies: Iterable[Message], read: Callable[[Message], Answer], restart: bool = True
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
                self.failed[node] = str(problem)
                self.nodes.remove(node)
        if restart and len(answers) < len(self._asked):
            self._check_quorum()
            raise Dropout
        return answers

    def drop(self, node: int, why: str) -> NoReturn:
        self.failed[node] = why
        self.nodes.remove(node)
        self._check_quorum()
        raise Dropout

    def identify(self, reports: dict[int, Report]) -> dict[int, Report]:
        """The reports in the roster's order, under its names, and with weights capped by it."""
        if not self.member_of:  # in simulation, nodes are anonymous until they report
            ordered = sorted(reports.values(), key=lambda report: report.place)
            self.roster = self.roster or [Member(id=r.id, max_days=r.days) for r in ordered]
            claims = Counter(report.id for report in ordered)
            node_of = {report.id: node for node, report in reports.items()}
            self.member_of = {node_of[m.id]: m for m in self.roster if claims[m.id] == 1}
        self.nodes = [node for node in self.member_of if node in reports]
        self._check_quorum()
        return {
            node: replace(reports[node], id=own.id, days=min(reports[node].days, own.max_days))
            for node, own in self.member_of.items()
            if node in reports
        }

    def places(self) -> list[int]:
        """Each remaining home's place in the roster."""
        place_of = {member.id: place for place, member in enumerate(self.roster)}
        return [place_of[self.member_of[node].id] for node in self.nodes]

    def _check_quorum(self) -> None:
        if len(self.nodes) < self.quorum:
            listed = [f"Home {home!r}: {why}." for home, why in self.left_out.items()]
            more = f" And {len(listed) - 5} more." if len(listed) > 5 else ""
            raise RunError(
                f"The federation fell below its quorum of {self.quorum}. "
                f"{' '.join(listed[:5])}{more}"
            )


def _record(arrays: Mapping[str, object]) -> ArrayRecord:
    return ArrayRecord({name: Array(np.asarray(value)) for name, value in arrays.items()})
