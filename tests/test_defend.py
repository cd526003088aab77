"""`stratfed defend` as a whole: on Ray, interrupted, deployed, and on real streets."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import stratfed
from stratfed.meters.calendar import played_days
from tests.helpers import Launch, awkward_meters, game_of, invoke, numbers, write_meters
from tests.streets import street

SMALL = [f"--set={key}" for key in ("data.homes=4", "data.slots=12", "data.synthetic_days=80")]
ON_PAPER = [*SMALL, "--set=defend.game=paper"]
EXACT = [*SMALL, "--set=cars.mistakes=0"]


def by_name(verdict):
    return {defence["name"]: defence for defence in verdict["defences"]}


@pytest.mark.slow
def test_one_verdict_in_process_and_on_ray(tmp_path):
    result = json.loads(invoke("defend", *EXACT, "--json", "--out", tmp_path / "a").stdout)
    on_ray = Launch("defend", *EXACT, "--json", "--workers=2", cwd=tmp_path).json()
    for ours, theirs in zip(result["defences"], on_ray["defences"], strict=True):
        assert numbers(ours["adapted"]) == pytest.approx(numbers(theirs["adapted"]), 1e-9)
    defences = by_name(result)
    assert defences["fedavg"]["lies"]["timer"]["result"] == "pays"
    results = {kind: own["result"] for kind, own in defences["guarantee"]["lies"].items()}
    assert results["report"] == results["label"] == "breaks even"
    assert results["need"] == results["window"] == results["timer"] == "loses"
    page = (tmp_path / "a/report.html").read_text()
    assert "synthetic sessions" in page
    assert "synthetic-1" not in page
    assert not list(tmp_path.rglob(".defend-*"))


def test_the_papers_game_ranks_and_advises_no_deployment(tmp_path):
    output = invoke("defend", *ON_PAPER, "--out", tmp_path).stdout
    assert output.startswith("This is a ranking in the paper's game, and no advice to deploy.")
    result = json.loads((tmp_path / "result.json").read_text())
    peaks = {name: own["adapted"]["realised_peak_kw"] for name, own in by_name(result).items()}
    assert list(peaks.values()) == sorted(peaks.values())
    assert peaks["calibration"] < 0.9 * peaks["fedavg"]
    benchmarks = result["benchmarks"]
    assert benchmarks["perfect"]["realised_peak_kw"] < min(peaks.values())
    assert benchmarks["on-arrival"]["homes"][0]["cost"] == pytest.approx(10 * 0.6039)
    assert benchmarks["cheapest-price"]["homes"][0]["cost"] == pytest.approx(10 * 0.16764)


def test_on_paper_the_mean_day_wins_when_nothing_beats_it():
    game = game_of(data__homes=4, data__slots=12, defend__game="paper", defend__remedies=["median"])
    assert stratfed.defend(game).recommendation == "mean-day"


def test_an_interrupted_study_resumes(tmp_path, monkeypatch):
    game = street(tmp_path, defend__remedies=["guarantee"])
    whole = stratfed.defend(game).as_json()
    adapt = stratfed.engines.defend.adapt
    started = []

    def stopping_at_the_third(inputs, task, threads):
        started.append(task)
        if len(started) == 3:
            raise KeyboardInterrupt
        return adapt(inputs, task, threads)

    monkeypatch.setattr("stratfed.engines.defend.adapt", stopping_at_the_third)
    with pytest.raises(KeyboardInterrupt):
        stratfed.defend(game, resume_in=tmp_path / "parts")
    assert stratfed.defend(game, resume_in=tmp_path / "parts").as_json() == whole
    assert len(started) == 4 + 1  # only the interrupted part is begun twice


def test_the_price_weight_is_chosen_without_the_days_that_judge_it(tmp_path):
    def weight(meters):
        game = street(tmp_path, meters=meters, defend__remedies=["guarantee"])
        return by_name(stratfed.defend(game).as_json())["guarantee"]["price_weight"]

    meters = awkward_meters(days=70, slots=24)
    chosen = weight(meters)
    for meter in meters:
        meter.load_kw[23:, :6] += 20
    assert weight(meters) == chosen > 0


@pytest.mark.parametrize("game", ["rolling", "paper"])
def test_a_new_tariff_is_judged_on_the_days_that_a_price_file_covers(tmp_path, game):
    starts = pd.date_range("2013-01-01", periods=60 * 24, freq="h")
    prices = pd.DataFrame({"start": starts, "price": 0.1 + starts.hour / 100})
    prices.to_csv(tmp_path / "prices.csv", index=False)
    keys = {"clients.price": {"path": tmp_path / "prices.csv"}, "defend.game": game}
    days_kw = np.random.default_rng(0).gamma(2, 0.3, (3, 80, 24))
    verdict = stratfed.defend(
        stratfed.Game(keys | {"defend.remedies": ["aligned-tariff"]}, days_kw)
    )
    assert verdict.games["aligned-tariff"].calendar.dates.max() <= np.datetime64("2013-03-01")


@pytest.mark.parametrize("game", ["rolling", "paper"])
def test_exported_scenarios_deploy_and_schedule_every_day(tmp_path, game):
    meters = awkward_meters(days=70, slots=24)
    if game == "rolling":  # so that nothing is estimated
        meters = [replace(meter, dates=meters[0].dates[0] + np.arange(69)) for meter in meters]
    path = write_meters(tmp_path / "meters.csv", meters)
    keys = {"data.path": path, "data.slots": 24, "defend.game": game}
    verdict = stratfed.defend(stratfed.Game(keys | {"defend.remedies": ["calibration"]}))
    exported = verdict.save(tmp_path / "out") / "remedies/calibration.toml"

    replayed = stratfed.Game(exported)
    assert replayed.scenario.centre.metering_error == 0
    if game == "paper":
        every_day = played_days({meter.id: meter.dates for meter in meters}).dates
        assert np.array_equal(replayed.calendar.dates, every_day)
    judged = verdict.games["calibration"]
    judged = judged.changed({"cars.mistakes": 0}) if game == "rolling" else judged
    without_trial = judged.changed({"data.held_out": 0.0, "centre.metering_error": 0.0})
    assert numbers(replayed.truthful) == pytest.approx(numbers(without_trial.truthful), 1e-6)
    invoke("deploy", "init", exported, "--address=127.0.0.1:9443", "--out", tmp_path / "site")


def test_all_cars_fit_under_a_scheme_that_works():
    """Here a lie that pays the eight drivers together leaves the first of them 4% short."""
    verdict = stratfed.defend({"defend.remedies": ["live-limit"]}).as_json()
    assert verdict["recommendation"] == "live-limit"
    assert verdict["uptake"]["cars_that_fit"]["scheme"] == verdict["cars"] == 8


@pytest.mark.slow
def test_the_sgsc_street(real_data, monkeypatch):
    keys = {
        "data.path": real_data / "sgsc/32-homes-2013.csv",
        "cars.path": real_data / "sessions/sgsc-street.csv",
        "cars.mistakes": 0,
        "defend.remedies": ["guarantee"],
        "defend.shares": [1.0],
    }
    monkeypatch.setattr("stratfed.studies.defend.operation.HARMFUL_SHARES", [1.0])  # for speed
    verdict = stratfed.defend(stratfed.Game(keys)).as_json()
    lies = by_name(verdict)["fedavg"]["lies"]
    assert lies["window"]["realised_peak_kw"] == pytest.approx(70, rel=0.05)
    assert lies["need"]["realised_peak_kw"] == pytest.approx(48, rel=0.05)
    scheme = by_name(verdict)[verdict["scheme"]]
    assert scheme["adapted"]["realised_peak_kw"] <= 34.5
    assert scheme["operator_cost_per_year"] <= 60
    assert scheme["most_harmful"][0]["highest_kw"] >= 92
