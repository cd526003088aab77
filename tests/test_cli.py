import json
import subprocess
from dataclasses import replace
from importlib.metadata import version

import pandas as pd
import pytest

import stratfed
from tests.helpers import awkward_meters, invoke, numbers, write_meters

SMALL = "--set", "data.homes=2", "--set", "data.synthetic_days=30", "--no-confirm"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", ["solve", "run"])
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["absent.toml"], "absent.toml: no such scenario"),
        (["--data", "absent.csv"], "absent.csv"),
        (["--set", "model.cluster=3"], "Did you mean model.clusters?"),
        (["--set", "clients.price=[1,2,3]"], "clients.price has 3 prices, but data.slots is 48"),
        (["--set", "noise.mean_kw=[0,nan]"], "noise.mean_kw[1] should be a finite number"),
        (["--set", "clients.energy_kwh=-1"], "energy_kwh should be greater than or equal to 0"),
        (["--set", "clients.energy_kwh=[1,2]"], "2 entries for 8 homes"),
        (["--set", "model.clusters=400"], "only 365 complete days"),
        (["--set", "data.slots=7"], "data.slots = 7"),
        (["--set", "seed"], "KEY=VALUE"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, command, arguments, expected):
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: pytest.fail("Flower was started"))
    result = invoke(command, *arguments, status=2)
    assert expected in result.stderr
    assert len(result.output.splitlines()) == 1
    assert list(tmp_path.iterdir()) == []


def test_the_folder_reproduces_the_result_and_is_never_overwritten(tmp_path):
    result = json.loads(invoke("solve", *SMALL, "--out", "out", "--json").stdout)
    found, out = result["equilibria"][0], tmp_path / "out"
    game = stratfed.Game(stratfed.load_scenario(out / "scenario.resolved.toml"))
    assert numbers(game.play(found["noise_kw"])) == pytest.approx(numbers(found))
    schedules = pd.read_csv(out / "schedules.csv", index_col=["home", "date"])
    assert schedules.sum(axis=1).to_numpy() / 2 == pytest.approx([10] * 60)
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert "already holds" in invoke("solve", *SMALL, "--out", "out", status=2).stderr
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_solve_prints_three_lines_and_leaves_the_rest_to_the_page(tmp_path):
    verdict, cost, peak, report = invoke("solve", *SMALL, "--out", "out").stdout.splitlines()
    assert "2 synthetic homes, days known in advance" in verdict
    assert "daily peak" in peak
    assert report.endswith("report.html")
    page = (tmp_path / "out/report.html").read_text()
    for said in cost, "Believed peak:", "No home was found to gain more than", "Starts:":
        assert said in page


def test_solve_says_first_that_it_found_no_equilibrium(monkeypatch):
    solve = stratfed.solve

    def unsettled(*given, **keys):
        found = solve(*given, **keys)
        return replace(found, equilibria=[], least_regret=found.shown)

    monkeypatch.setattr(stratfed, "solve", unsettled)
    printed = invoke("solve", *SMALL).stdout
    assert printed.startswith("The search did not converge.")
    assert "at the equilibrium" not in printed


def test_ids_stay_text(tmp_path):
    names = ["<script>x</script>", "=1+1", r"../$\bad$"]
    meters = [replace(m, id=name) for m, name in zip(awkward_meters(), names, strict=True)]
    write_meters(tmp_path / "m.csv", meters)
    invoke("solve", "--data", "m.csv", "--set", "data.slots=8", "--no-confirm", "--out", "out")
    page = (tmp_path / "out/report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "'=1+1" in set(pd.read_csv(tmp_path / "out/schedules.csv")["home"])


@pytest.mark.parametrize("file", ["ausgrid/two-homes-2011-2012.csv", "sgsc/32-homes-2013.csv"])
def test_lying_pays_on_real_homes(real_data, file):
    options = "--set=search.starts=1", "--no-confirm", "--json"
    result = json.loads(invoke("solve", "--data", real_data / file, *options).stdout)
    truthful, found = numbers(result["truthful"]), numbers(result["equilibria"][0])
    assert (found[:-2] < 0.7 * truthful[:-2]).all()
    assert found[-1] > truthful[-1]


def test_the_version_is_shown():
    assert invoke("--version").stdout == f"stratfed {version('stratfed')}\n"
