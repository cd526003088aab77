"""The ports on which our own servers start."""

import socket
from contextlib import ExitStack

import pytest

from stratfed.engines import processes
from stratfed.scenario import RunError


def test_a_free_port_stays_free_while_other_programs_open_theirs():
    ours = {processes.free_port() for _ in range(300)}
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(500)]
        theirs = {server.getsockname()[1] for server in servers}
    assert not ours & theirs


def test_a_port_in_use_is_passed_over(monkeypatch):
    free = processes.free_port()
    with socket.create_server(("127.0.0.1", 0)) as server:
        taken = server.getsockname()[1]
        monkeypatch.setattr(processes, "QUIET_PORTS", [taken, free])
        assert {processes.free_port() for _ in range(20)} == {free}

        monkeypatch.setattr(processes, "QUIET_PORTS", [taken])
        with pytest.raises(RunError, match="Cannot listen"):
            processes.free_port()
