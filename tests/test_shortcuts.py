"""Single calls and searches take shortcuts, which must change no answer."""

import threading
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stratfed
from stratfed.game import _fast
from stratfed.game._fast import nearby
from stratfed.game._fast.cases import Days
from stratfed.game.batches import in_threads
from stratfed.game.regret import FullSearch
from stratfed.models.labels import label_days, tiled
from tests.helpers import awkward_meters, game_of, write_meters
from tests.options import OPTIONS


@pytest.mark.parametrize("option", ["none", "guarantee", *OPTIONS])
def test_one_profile_plays_as_it_does_in_a_batch(option):
    keys = {"none": {}, "guarantee": {"centre__billing": "guarantee"}, **OPTIONS}[option]
    game = game_of(data__homes=3, data__slots=8, **keys | {"data__synthetic_days": 16})
    noise_kw = np.random.default_rng(0).uniform(-1, 1, (*game.noise_shape, 2))[..., 0]
    in_batch = game.play(noise_kw[None])
    for alone, batch in zip(astuple(game.play(noise_kw)), astuple(in_batch), strict=True):
        assert alone.shape == batch.shape[1:]
        np.testing.assert_allclose(alone, batch[0], rtol=1e-12)


def test_one_profile_of_the_plain_game_is_one_compiled_call(tmp_path, monkeypatch):
    game = game_of(data__path=write_meters(tmp_path / "m.csv", awkward_meters()), data__slots=8)
    noise_kw = np.random.default_rng(0).uniform(-2, 2, game.noise_shape)
    expected = game.detail(noise_kw).outcome
    monkeypatch.delattr(_fast.Path, "outcomes")
    np.testing.assert_allclose(game.play(noise_kw).cost, expected.cost)
    assert game.play(noise_kw).realised_peak_kw == pytest.approx(expected.realised_peak_kw)


@given(
    seed=st.integers(0, 10_000),
    clusters=st.integers(1, 6),
    move_kw=st.sampled_from([0, 1e-9, 0.01, 0.3, 1e6]),
    step_kw=st.sampled_from([1e-6, 0.5]),  # the coarse one makes ties, and rows that repeat
)
def test_counts_near_an_anchor_are_those_of_labelling_every_day(seed, clusters, move_kw, step_kw):
    rng = np.random.default_rng(seed)
    present = rng.random((5, 30)) < 0.9
    days_kw = np.round(rng.gamma(2, 0.3, (present.size, 3)) / step_kw) * step_kw
    model = days_kw[rng.choice(present.size, clusters)]
    moves_kw = move_kw * rng.normal(size=(8, clusters, 3))
    models = model + moves_kw * (rng.random(moves_kw.shape) < 0.5)
    models[1] = model + moves_kw[1, 0]  # all rows together
    models[2, -1] = models[2, 0]

    days = Days(present, np.zeros(30, int), *[None] * 4)
    counts = nearby.counted(nearby.anchor_at(model, tiled(days_kw), days), models).counts
    labels = label_days(days_kw, models).reshape(len(models), 1, *present.shape)
    expected = ((labels == np.arange(clusters)[:, None, None]) & present).sum(axis=2)
    np.testing.assert_array_equal(counts, expected)


def test_regrets_on_threads_are_those_of_one_thread_and_can_be_had():
    keys = {"data.homes": 26, "data.slots": 12, "data.synthetic_days": 420}
    keys["clients.price_mix"] = ["time-of-use", "paper"]
    alone, shared = (stratfed.Game(keys, threads=threads) for threads in (1, 2))
    truth = np.zeros(alone.noise_shape)
    assert shared.searches_at_once(shared.profile_of(truth)) == 2
    told_on = set()
    search = FullSearch(shared, progress=lambda text: told_on.add(threading.current_thread()))
    regrets = search.checked(shared.profile_of(truth))
    np.testing.assert_allclose(regrets.regret, stratfed.regret(alone, truth))
    assert told_on == {threading.current_thread()}

    reply = shared.best_response(3, truth)
    assert shared._path.anchor
    assert reply.gain > 0
    assert shared.detail(reply.profile).outcome.cost[3] == pytest.approx(reply.cost, rel=1e-12)


def test_threads_within_threads_do_not_wait_for_themselves():
    def doubled(numbers):
        return in_threads(lambda number: 2 * number, numbers, 2)

    assert in_threads(doubled, [[1, 2], [3, 4], [5, 6]], 2) == [[2, 4], [6, 8], [10, 12]]
