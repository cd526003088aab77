import json
import pickle

import numpy as np
import pandas as pd
import pytest

import stratfed
from stratfed.report.sweep_figures import noise_figure
from stratfed.studies.sweep.analysis import swept_games
from stratfed.studies.sweep.table import Tabulator
from tests.helpers import awkward_meters, game_of, invoke, scenario_of, write_meters
from tests.streets import random_sessions
from tests.test_finite_games import read_nfg


def tabulated(*axes, **keys):
    tabulator = Tabulator(scenario_of(sweep__axes=list(axes), **{"data__slots": 2} | keys))
    table = tabulator.table()
    return table.to_pandas(), swept_games(tabulator, table)


def test_every_kind_of_axis_plays_what_it_names():
    rows, _ = tabulated(
        {"home": "synthetic-2", "slot": 1, "values": [0, -0.3]},
        {"key": "model.clusters", "values": [2, 3]},
        {"direction": [1, -2], "start": 0, "stop": 0.1, "count": 2},
        {"home": 0, "key": "noise.std_kw", "values": [0, 0.2]},
    )
    game = game_of(data__slots=2, model__clusters=3, noise__std_kw=[0.2, 0])
    expected = game.play([[0.1, -0.2], [0.1, -0.5]])
    assert len(rows) == 16
    assert rows.iloc[-1, :5].tolist() == [15, 3, 0.2, -0.3, 0.1]
    assert rows.iloc[-1]["realised_peak_kw"] == pytest.approx(expected.realised_peak_kw)


def test_scenario_axes_are_solved_and_absent_homes_are_null():
    rows, _ = tabulated(
        {"key": "data.homes", "values": [1, 2]}, {"key": "noise.bound_kw", "values": [0, 1]}
    )
    assert rows["cost_synthetic-2"].isna().tolist() == [True, True, False, False]
    assert (rows.solved_mean_cost < rows.mean_cost).tolist() == [False, True] * 2


def test_equilibria_regions_and_anarchy_by_brute_force():
    values = np.linspace(-5, 5, 11).tolist()
    axes = [{"home": home, "slot": 0, "values": values} for home in (1, 0)]
    keys = {"centre__scope": "home", "clients__price": [0.15, 0.45], "sweep__tolerance": 1e-6}
    rows, (swept,) = tabulated(*axes, **keys)
    regrets = [
        rows[cost] - rows.groupby(other)[cost].transform("min")
        for cost, other in [
            ("cost_synthetic-1", "home1.slot0_kw"),
            ("cost_synthetic-2", "home0.slot0_kw"),
        ]
    ]
    stable, summary = np.maximum(*regrets) <= 1e-6, swept.summary
    assert swept.stable.ravel().tolist() == stable.tolist()
    assert summary["price_of_anarchy"] == rows.mean_cost[stable].max() / rows.mean_cost.min() > 1.5
    assert summary["price_of_stability"] == 1
    assert [region["on_edge"] for region in summary["regions"]] == [True, True]
    assert sum(region["profiles"] for region in summary["regions"]) == stable.sum()


def test_no_price_of_anarchy_when_homes_are_paid():
    _, (swept,) = tabulated({"home": 0, "slot": 0, "values": [-1, 1]}, clients__price=[-1, -2])
    assert swept.summary["price_of_anarchy"] is None


AXES = "--set=sweep.axes=[{home=0,slot=0,values=[-1,0,1]},{home=1,slot=1,values=[0,1]}]"


def test_exports_and_a_changed_input(tmp_path):
    meters, out = awkward_meters(2), tmp_path / "out"
    data = write_meters(tmp_path / "m.csv", meters)
    command = "sweep", "default", AXES, "--set=data.slots=8", "--data", data, "--out", out
    result = json.loads(invoke(*command, "--json").stdout)
    table = pd.read_parquet(result["table"])
    assert result["profiles"] == len(table) == 6
    pd.testing.assert_frame_equal(pd.read_csv(out / "table.csv"), table, check_dtype=False)
    assert read_nfg(out / "game.nfg", (3, 2))[1].ravel() == pytest.approx(table.cost_h1.to_numpy())
    assert "already finished" in invoke(*command).stderr
    assert "another scenario" in invoke(*command, "--set=seed=1", status=2).stderr
    meters[0].load_kw[0, 0] += 0.001
    write_meters(data, meters)
    assert "other data" in invoke(*command, status=2).stderr


@pytest.mark.parametrize(
    ("axes", "expected"),
    [
        (
            "{slot=0,start=0,stop=1,count=99999},{slot=1,start=0,stop=1,count=99999}",
            "9,999,800,001",
        ),
        ("{key='model.clustrs',values=[1]}", "Did you mean model.clusters"),
        ("{key='model.clusters',values=[1,999]}", "only 365"),
        ("{key='seed',values=[1,-1]}", "seed"),
        ("{slot=48,values=[1]}", "at most 47"),
        ("{home=12,slot=0,values=[1]}", "names home 12"),
        ("{slot=0}", "needs either values"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(tmp_path, axes, expected):
    result = invoke("sweep", f"--set=sweep.axes=[{axes}]", "--out", tmp_path / "out", status=2)
    assert expected in result.stderr
    assert not (tmp_path / "out").exists()


def truth_marks(swept):
    panel = noise_figure(swept).axes[0]
    return [line.get_xydata()[0].tolist() for line in panel.lines if line.get_label() == "Truth"]


def test_deviations_listed_per_home_are_drawn_in_their_order(tmp_path):
    lists = {"key": "noise.std_kw", "values": [[0.5, 0], [0, 0], [0, 0.5]]}
    _, (line,) = tabulated(lists)
    _, (heat_map,) = tabulated(lists, {"home": 0, "slot": 0, "values": [-1, 0, 1]})
    assert truth_marks(line) == [[1, pytest.approx(line.column("mean_cost")[1])]]
    assert truth_marks(heat_map) == [[1, 0]]
    axes = "--set=sweep.axes=[{key='noise.std_kw',values=[[0.5,0],[0,0]]}]"
    invoke("sweep", "default", axes, "--set=data.homes=2", "--set=data.slots=2", "--out", tmp_path)


@pytest.mark.parametrize(("hidden", "marks"), [([0, 3], [[0, 0]]), ([-1, 3], [])])
def test_truth_is_marked_only_if_hidden_axes_are_held_at_zero(hidden, marks):
    shown = [{"home": home, "slot": 0, "values": [-0.1, 0, 0.1]} for home in (0, 1)]
    third = {"direction": [1, -1], "values": hidden}
    _, (swept,) = tabulated(*shown, third, clients__price=[0.15, 0.45])
    assert truth_marks(swept) == marks


def test_one_homes_lists_of_deviations_are_a_game(tmp_path):
    axes = [{"key": "noise.std_kw", "values": [[0.5], [0]]}]
    result = stratfed.sweep(game_of(data__homes=1, data__slots=2), axes)
    (region, *_) = result.as_json()["games"][0]["regions"]
    assert set(region["spans"]["noise.std_kw"]) <= {"[0.5]", "[0]"}
    assert (result.save(tmp_path) / "report.html").exists()


def write_inputs(folder):
    """A file of every kind that a scenario can name."""
    folder.mkdir()
    write_meters(folder / "homes.csv", awkward_meters(2, days=40))
    for seed in 0, 1:
        write_meters(folder / f"feeder-{seed}.csv", awkward_meters(1, days=40, seed=seed))
    random_sessions(0, homes=2, days=40).to_csv(folder / "sessions.csv", index=False)
    times = pd.date_range("2013-01-01", periods=40 * 24, freq="h")
    prices = pd.DataFrame({"time": times, "price": 0.1 + times.hour / 100})
    prices.to_csv(folder / "prices.csv", index=False)
    return folder


def test_the_fingerprint_covers_every_file(tmp_path):
    inputs = write_inputs(tmp_path / "inputs")
    feeders = [str(inputs / f"feeder-{seed}.csv") for seed in (0, 1)]
    scenario = scenario_of(
        data={"path": inputs / "homes.csv", "slots": 8},
        clients__price={"path": inputs / "prices.csv"},
        cars={"path": inputs / "sessions.csv", "uptake": 0.5},
        centre__calibrate=True,
        sweep__axes=[{"key": "centre.substation.path", "values": feeders}],
    )
    fingerprints = [Tabulator(scenario).fingerprint]
    assert Tabulator(scenario).fingerprint == fingerprints[0]
    for path in inputs.iterdir():
        table = pd.read_csv(path)
        table.iloc[20, -1] += 0.01
        table.to_csv(path, index=False)
        fingerprints.append(Tabulator(scenario).fingerprint)
    assert len(set(fingerprints)) == 1 + 5


def test_seeds_are_built_when_needed_and_then_let_go(monkeypatch):
    built = []

    def counted(scenario, *arguments):
        built.append(scenario.seed)
        return stratfed.Game(scenario, *arguments)

    monkeypatch.setattr("stratfed.studies.sweep.table.Game", counted)
    monkeypatch.setattr("stratfed.meters.source.SYNTHETIC_STREETS_KEPT", 2)
    axes = [
        {"key": "seed", "values": list(range(500))},
        {"key": "data.homes", "values": [1, 2]},
        {"home": 0, "slot": 0, "values": [0]},
    ]
    tabulator = Tabulator(scenario_of(sweep__axes=axes))
    assert built == [0, 0]
    sizes = []
    for chunk in list(tabulator.chunks())[:12]:
        tabulator.game_of(chunk.cell)
        sizes.append(len(pickle.dumps(tabulator)))
    assert sizes[11] < 1.1 * sizes[3]


def test_chunks_fit_around_those_that_are_stored():
    axes = [{"key": "seed", "values": [0, 1]}, {"slot": 0, "start": 0, "stop": 1, "count": 5}]
    chunks = Tabulator(scenario_of(sweep__axes=axes)).chunks(stored=[range(2, 4), range(5, 6)])
    assert [chunk.stop for chunk in chunks] == [2, 4, 5, 6, 10]


def test_a_sweep_that_memory_cannot_hold_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("stratfed.studies.sweep.footprint.allowed_bytes", lambda: 10**9)
    span = "start=0,stop=1,count=5000"
    axes = f"--set=sweep.axes=[{{slot=0,{span}}},{{slot=1,{span}}}]"
    error = invoke("sweep", axes, "--out", tmp_path / "out", status=2).stderr
    assert "at least 3.2 GB" in error
    assert "Use fewer values in sweep.axes" in error
