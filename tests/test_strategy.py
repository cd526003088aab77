"""The real apps without the engine: every message can be read and altered."""

import logging
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
from flwr.app import Array

from server_app.paced import PacedGrid
from server_app.timely import TimelyGrid
from stratfed.home.client import Client
from stratfed.scenario import RunError
from tests.helpers import awkward_meters, game_on, numbers
from tests.local_grid import LocalGrid
from tests.options import LIES, OPTIONS

PLANTED = 77.123456


def played(game):
    return numbers(game.play(game.scenario_noise))


@pytest.mark.parametrize("option", OPTIONS)
def test_equals_the_game(tmp_path, option):
    game = game_on(awkward_meters(), **LIES | OPTIONS[option])
    assert numbers(LocalGrid(game, tmp_path).run()) == pytest.approx(played(game), 1e-9)
    assert numbers(game.detail(game.scenario_noise).outcome) == pytest.approx(played(game), 1e-9)
    assert played(game) != pytest.approx(played(game_on(awkward_meters(), **LIES)), 1e-6)


@pytest.mark.parametrize("alpha", [0, 1])
def test_prices_reach_the_centre_only_under_alpha(tmp_path, alpha):
    grid = LocalGrid(game_on(awkward_meters(), centre__alpha=alpha), tmp_path)
    grid.run()
    assert any("price" in reply.content["arrays"] for reply in grid.replies) == bool(alpha)


@pytest.mark.parametrize(
    "keys", [{"centre__alpha": [0, 1, 0]}, {"centre__billing": "guarantee", "cars": {}}]
)
def test_withheld_prices_are_not_taken_for_zero(tmp_path, keys):
    grid = LocalGrid(game_on(awkward_meters(), **keys), tmp_path)
    declining = game_on(awkward_meters(), **{"cars": {}} if "cars" in keys else {}).homes
    grid.deal(declining, [None] * len(declining))
    grid.deal = lambda homes, lies: None
    with pytest.raises(RunError, match="'h1': it withholds its prices"):
        grid.run()


def altering(name, change):
    def tamper(place, message, reply):
        arrays = reply.content["arrays"]
        if place == 1 and name in arrays:
            arrays[name] = Array(np.asarray(change(arrays[name].numpy())))
        return reply

    return tamper


def impersonating(place, message, reply):
    if place == 1 and "home" in reply.content:
        reply.content["home"]["id"] = "stranger"
    return reply


FAULTS = {
    "not finite": altering("reports", lambda x: x * np.nan),
    "wrong shape": altering("reports", lambda x: x[:, :, :1]),
    "weight": altering("days", lambda x: -x),
    "label that is out of range": altering("codes", lambda x: x + 4),
    "wrong type": altering("codes", lambda x: x + 0.5),
    "out of order": altering("dates", lambda x: x[::-1]),
    "cost that are not finite": altering("cost", lambda x: np.inf),
    "none of the days": altering("dates", lambda x: x + 1000),
    "in time": lambda place, message, reply: None if place == 1 else reply,
    "no one node": impersonating,
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_bad_reply_fails_the_run_by_name(tmp_path, cause):
    with pytest.raises(RunError, match=f"'h1'.*{cause}"):
        LocalGrid(game_on(awkward_meters()), tmp_path, FAULTS[cause]).run()


@pytest.mark.parametrize("cause", FAULTS)
def test_with_a_quorum_the_others_carry_on(tmp_path, cause):
    meters = awkward_meters()
    game = game_on(meters, federation__quorum=2, centre__alpha=[1, 7, 1])
    result = LocalGrid(game, tmp_path, FAULTS[cause]).run()
    assert cause in result["left_out"]["h1"]
    assert numbers(result) == pytest.approx(played(game_on(meters[::2], centre__alpha=1)), 1e-10)


def test_an_exchange_ends_on_time_when_a_pull_blocks():
    never = Event()
    grid = SimpleNamespace(
        get_node_ids=list,
        push_messages=lambda messages: messages,
        pull_messages=lambda ids: never.wait() if ids == ["half uploaded"] else ids,
    )
    assert TimelyGrid(grid).send_and_receive(["half uploaded", "whole"], timeout=1) == ["whole"]
    never.set()


def test_a_paced_exchange_reaches_every_home_though_one_is_silent():
    under_way = []

    def pull_messages(ids):
        under_way.append(len(ids))
        answered = ids - {"home 0"}
        return [SimpleNamespace(metadata=SimpleNamespace(reply_to_message_id=i)) for i in answered]

    grid = PacedGrid(
        SimpleNamespace(get_node_ids=list, push_messages=list, pull_messages=pull_messages)
    )
    grid.most_under_way = 4
    messages = [f"home {place}" for place in range(10)]
    replies = grid.send_and_receive(messages, timeout=2)
    assert sorted(reply.metadata.reply_to_message_id for reply in replies) == messages[1:]
    assert max(under_way) == 4


def test_an_inflated_weight_is_capped(tmp_path):
    game = game_on(awkward_meters())
    result = LocalGrid(game, tmp_path, altering("days", lambda x: 10**12), caps_weights=True).run()
    assert numbers(result) == pytest.approx(played(game), 1e-10)


def planted_grid(tmp_path, **keys):
    meters = awkward_meters()
    meters[1].load_kw[10, 3] = PLANTED  # an outlier, so K-means gives its day a cluster
    return LocalGrid(game_on(meters, **keys), tmp_path)


def leaks(grid, log=""):
    for reply in grid.replies:
        log += repr(reply.error if reply.has_error() else reply.content.config_records)
        for array in [] if reply.has_error() else reply.content["arrays"].values():
            if np.isclose(array.numpy(), PLANTED, rtol=0, atol=1e-4).any():
                return True
    return "77.123" in log


@pytest.mark.parametrize(("min_days", "expected"), [(3, False), (1, True)])
def test_an_outlier_reading_stays_home_unless_asked_for(tmp_path, caplog, min_days, expected):
    caplog.set_level(logging.DEBUG, "flwr")
    grid = planted_grid(tmp_path, model__min_days=min_days)
    grid.run()
    assert len(grid.replies) == 9
    assert "ROUND" in caplog.text
    assert leaks(grid, caplog.text) == expected


def test_an_exception_carries_no_reading(tmp_path, caplog, monkeypatch):
    def label(client, lie, models, with_past):
        raise ValueError(client.home.meter.load_kw.max())

    monkeypatch.setattr(Client, "codes", label)
    grid = planted_grid(tmp_path)
    with pytest.raises(RunError, match=r"'h1'.*ValueError") as failure:
        grid.run()
    assert not leaks(grid, caplog.text + str(failure.value))
