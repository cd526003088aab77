"""The Python functions, as a notebook uses them."""

import json
import pickle
import pydoc
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import stratfed
from tests.helpers import awkward_meters, numbers, write_meters

DAYS_KW = np.random.default_rng(0).gamma(2, 0.3, (3, 40, 8))
STUDIES = {
    "solve": stratfed.solve,
    "sweep": lambda game: stratfed.sweep(game, [{"key": "data.slots", "values": np.array([4, 8])}]),
    "defend": lambda game: stratfed.defend(game.changed({"defend.remedies": ["median"]})),
}


@pytest.mark.parametrize("study", STUDIES)
def test_a_game_from_a_frame_keeps_its_homes(tmp_path, study):
    path = write_meters(tmp_path / "m.csv", awkward_meters())
    frame = pd.read_csv(path)
    game = stratfed.Game({"data": {"slots": 8}}, data=frame)
    frame.iloc[:, 2:] = 0.0
    result = STUDIES[study](game)
    from_file = STUDIES[study](stratfed.Game({"data": {"slots": 8, "path": path}}))
    pd.testing.assert_frame_equal(result.to_frame(), from_file.to_frame())

    assert result.plot().axes
    folder = result.save(tmp_path / "out")
    assert json.loads((folder / "provenance.json").read_text())["synthetic_data"] is False
    assert "synthetic home" not in (folder / "report.html").read_text()
    with pytest.raises(stratfed.InputError, match="readings given in Python"):
        stratfed.Game(folder / "scenario.resolved.toml")
    with pytest.raises(stratfed.InputError, match="already holds"):
        result.save(folder)


def test_an_array_brings_its_slots():
    game = stratfed.Game({"model": {"clusters": 1}}, data=DAYS_KW)
    assert game.representatives[:, 0] == pytest.approx(DAYS_KW.mean(axis=1))
    as_record = game.play(stratfed.Lie(np.zeros((3, 8))))
    assert (numbers(as_record) == numbers(game.truthful)).all()


def test_regret_is_the_gain_of_the_best_lie():
    game = stratfed.Game({"data": {"slots": 2}, "noise": {"bound_kw": 0.2}}, data=DAYS_KW)
    trials = np.zeros((81**2, 3, 2))
    trials[:, 0] = np.mgrid[-0.2:0.2:81j, -0.2:0.2:81j].reshape(2, -1).T
    by_brute_force = game.truthful.cost[0] - game.play(trials).cost[:, 0].min()
    assert stratfed.regret(game, np.zeros((3, 2)))[0] == pytest.approx(by_brute_force, rel=0.01)


def test_help_and_dir_show_the_way():
    assert {"Game", "solve", "regret", "run", "sweep", "defend"} <= set(dir(stratfed))
    text = pydoc.render_doc(stratfed, renderer=pydoc.plaintext)
    assert "Play one profile on Flower" in text


def test_a_users_own_scenarios_module_hides_nothing(tmp_path):
    (tmp_path / "scenarios.py").write_text("raise SystemExit('the wrong one')")
    code = "import stratfed; stratfed.load_scenario('default')"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_a_study_takes_a_scenario_in_place_of_a_game():
    tables = {"data": {"homes": 2, "slots": 4, "synthetic_days": 30}}
    for study in stratfed.solve, STUDIES["sweep"], stratfed.defend:
        assert study(tables).to_frame().equals(study(stratfed.Game(tables)).to_frame())


def test_a_sweep_tells_two_objects_of_one_class_apart():
    game = stratfed.Game({"data": {"slots": 8}, "search": {"starts": 1}}, data=DAYS_KW)
    kinds = [stratfed.KMeans(2), stratfed.KMeans(3), "kmeans"]
    frame = stratfed.sweep(game, [{"key": "model.kind", "values": kinds}]).to_frame()
    assert frame["model.kind"].tolist() == ["KMeans #1", "KMeans #2", "kmeans"]


def test_a_reply_is_replayed_by_its_profile_and_not_by_its_lie():
    game = stratfed.Game({}, data=DAYS_KW)
    reply = game.best_response(1, np.full(game.noise_shape, 0.1))
    assert game.play(reply.profile).cost[1] == pytest.approx(reply.cost)
    assert (reply.profile.noise_kw[[0, 2]] == 0.1).all()
    with pytest.raises(stratfed.InputError, match="one home's"):
        game.play(reply.lie)


@pytest.mark.parametrize("keys", [{}, {"centre.scope": "home", "centre.billing": "guarantee"}])
def test_a_result_and_its_played_game_can_be_pickled(keys):
    game = stratfed.Game(keys, data=DAYS_KW)
    result = stratfed.solve(game)
    game_again, result_again = pickle.loads(pickle.dumps((game, result)))
    noise = np.full(game.noise_shape, -0.2)
    np.testing.assert_array_equal(game_again.play(noise).cost, game.play(noise).cost)
    assert result_again.to_frame().equals(result.to_frame())
