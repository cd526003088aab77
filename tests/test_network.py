"""`defend` on many transformers at once."""

import json
from contextlib import ExitStack

import pandas as pd
import pytest
from pytest import approx

import stratfed
from stratfed.api import network
from stratfed.engines.processes import private_environment, scratch_folder
from stratfed.readers.transformers import read_transformers
from tests.helpers import Launch, invoke
from tests.test_ray import free_port, start_node

RATINGS_KW = {"roomy": 200, "=tight<b>": 14, "../overloaded": 1}
KEYS = {"data.slots": 12, "data.synthetic_days": 42, "defend.remedies": ["guarantee", "live-limit"]}


def write_network(folder, more=""):
    rows = [
        f"{name},synthetic-{4 * place + home},{kw}\n"
        for place, (name, kw) in enumerate(RATINGS_KW.items())
        for home in (1, 2, 3, 4)
    ]
    (folder / "transformers.csv").write_text("transformer,home,rating_kw\n" + "".join(rows) + more)
    return KEYS | {"defend.transformers": folder / "transformers.csv"}


def settings(keys):
    return [f"--set={key}={value}" for key, value in keys.items()]


def assert_equals_its_street_alone(row, scenario):
    alone = stratfed.defend(scenario).as_json()
    assert row["recommendation"] == alone["recommendation"]
    assert row["cost_per_year"] == approx(alone["cost_per_year"])
    assert row["cars_that_fit"] == alone["uptake"]["cars_that_fit"]["timers"]
    assert row["timers_kw"] == approx(alone["benchmarks"]["timers"]["highest_kw"])


def test_one_table_ranks_them_and_bad_streets_stop_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr("stratfed.studies.defend.operation.HARMFUL_SHARES", [1.0])  # for speed
    bad = "unsure,synthetic-13,10\nunsure,synthetic-14,20\nunread,elsewhere,10\n"
    keys = write_network(tmp_path, bad) | {"data.homes": 15}
    out = tmp_path / "out"
    said = invoke("defend", *settings(keys), "--out", out).stdout
    result = json.loads((out / "result.json").read_text())
    rows = result["transformers"]
    assert [row["id"] for row in rows] == list(reversed(RATINGS_KW))
    assert (rows[0]["recommendation"], rows[2]["recommendation"]) == ("upgrade", "none")
    assert result["cost_per_year"] == approx(sum(row["cost_per_year"] for row in rows))
    assert "unsure was not judged. Its rows need one rating_kw" in said
    assert "unread was not judged" in said and "left out: 1 home" in said

    table = pd.read_csv(out / "transformers.csv")
    assert table.id.tolist() == ["../overloaded", "'=tight<b>", "roomy", "unsure", "unread"]
    page = (out / "report.html").read_text()
    assert (
        "<b>" not in page and "synthetic-1" not in page and 'href="transformers/roomy.html"' in page
    )
    assert len(list(out.glob("transformers/*.html"))) == 3
    assert_equals_its_street_alone(rows[1], out / "transformers/%3Dtight%3Cb%3E.toml")


def test_an_interrupted_network_resumes(tmp_path, monkeypatch):
    keys = write_network(tmp_path)
    judge_street = network.judge_street
    started = []

    def stopping_at_the_second(inputs, street, threads):
        started.append(street.transformer.id)
        if len(started) == 2:
            raise KeyboardInterrupt
        return judge_street(inputs, street, threads)

    monkeypatch.setattr("stratfed.api.network.judge_street", stopping_at_the_second)
    with pytest.raises(KeyboardInterrupt):
        stratfed.defend(keys, resume_in=tmp_path / "parts")
    assert len(stratfed.defend(keys, resume_in=tmp_path / "parts").to_frame()) == 3
    assert started.count("roomy") == 1


@pytest.mark.slow
def test_on_a_cluster_of_two_nodes(tmp_path):
    keys = write_network(tmp_path)
    with scratch_folder() as scratch, ExitStack() as stack:
        port, environment = free_port(), private_environment(scratch)
        environment |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"}
        del environment["RAY_ADDRESS"]
        address = f"127.0.0.2:{port}"
        head = "--head", f"--port={port}", "--include-dashboard=false", "--num-cpus=1"
        start_node(stack, environment, scratch / "head.log", "127.0.0.2", *head)
        worker = f"--address={address}", "--num-cpus=1"
        start_node(stack, environment, scratch / "worker.log", "127.0.0.3", *worker)
        token = {key: environment[key] for key in ("RAY_AUTH_MODE", "RAY_AUTH_TOKEN")}
        command = "defend", *settings(keys), "--json", "--address", address
        on_ray = Launch(*command, cwd=tmp_path, **token).json()
    here = stratfed.defend(keys).to_frame()
    pd.testing.assert_frame_equal(pd.DataFrame(on_ray["transformers"]), here)


@pytest.mark.slow
def test_the_swiss_network(real_data, tmp_path):
    readings = pd.read_csv(real_data / "network/swiss-537-homes.csv.xz")
    readings.to_csv(tmp_path / "meters.csv", index=False)
    path = real_data / "network/swiss-transformers.csv"
    keys = {"data.path": tmp_path / "meters.csv", "defend.transformers": path}
    result = stratfed.defend(keys | {"defend.remedies": ["live-limit"]})
    assert [row["id"] for row in result.as_json()["not_judged"]] == ["T42"]  # all its days are zero

    slots = readings.columns[2:]
    joined = readings.merge(pd.read_csv(path)).groupby(["transformer", "date"])[slots].sum()
    expected_kw = 2 * joined.abs().max(axis=1).groupby("transformer").max()
    for row in result.as_json()["transformers"]:
        if row["estimated_home_days"]:
            assert row["no_cars_kw"] >= expected_kw[row["id"]] - 1e-9
        else:
            assert row["no_cars_kw"] == approx(expected_kw[row["id"]])


@pytest.mark.parametrize(
    "text",
    [
        "transformer,home,rating_kva\nA,1,12.5\nA,2,12.5\n",
        "Our network\n\nTransformer;Home;Rating (kVA)\r\nA;1;12,5\r\n;;\r\nA; 2;\r\nA;1;12,5\r\n",
    ],
)
def test_the_file_as_people_save_it(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    assert read_transformers(tmp_path / "t.csv") == [("A", ["1", "2"], "rating_kva", [12.5])]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("transformer,home,rating_kw\nA,1,5\nB,1,5\n", "line 3, column 'home': on two"),
        ("transformer,home,rating\nA,1,5\n", "one column of ratings"),
        ("transformer,home,rating_kw\nA,1,big\n", "line 2, column 'rating_kw': not a number"),
        ('transformer,home,rating_kw\nA,1,"1,000"\n', "thousands"),
        ("home,rating_kw\n1,5\n", "Begin with transformer"),
    ],
)
def test_a_bad_file_says_where(tmp_path, text, words):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(stratfed.InputError, match=words):
        read_transformers(tmp_path / "t.csv")


def test_the_path_is_relative_to_its_scenario_and_replaces_the_rating(tmp_path):
    (tmp_path / "s.toml").write_text('defend.transformers = "t.csv"')
    scenario = stratfed.load_scenario(tmp_path / "s.toml")
    assert scenario.defend.transformers == tmp_path / "t.csv"
    with pytest.raises(stratfed.InputError, match=r"replaced by defend\.transformers"):
        stratfed.load_scenario(scenario, {"defend.rating_kw": 5})
