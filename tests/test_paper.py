import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from stratfed import load_scenario
from stratfed.readers.meters import read
from stratfed.report import paper_figures
from stratfed.studies.paper import lone_home_findings as alone
from stratfed.studies.paper.findings import findings
from stratfed.studies.paper.lone_home import LoneHome, MeanGrid, VarianceGrid
from stratfed.studies.paper.study import play_paper
from stratfed.studies.paper.two_home_findings import far_cheaper, smaller_gain
from stratfed.studies.paper.two_homes import Equilibria, TwoHomes
from tests.helpers import awkward_meters, invoke, write_meters

MEANS_KW = np.arange(-2.0, 3.0)


def grid(usual, changes):
    """`changes` maps a (day, night) mean in kW to its value."""
    values = np.full((5, 5), float(usual))
    for (day_kw, night_kw), value in changes.items():
        values[day_kw + 2, night_kw + 2] = value
    return values


def home(cost=None, believed=None, realised=None, variance=(3, 3, 3), name="h"):
    """Truth costs 3 and peaks at 1 kW. `variance` is the cost at zero mean, by deviation."""
    peaks_kw = grid(1, believed or {}), grid(1, realised or {})
    means = MeanGrid(MEANS_KW, MEANS_KW, grid(3, cost or {}), *peaks_kw, tolerance=0.001)
    at_two_means = np.column_stack([variance, [1, 1, 1]])
    fixed = VarianceGrid(np.arange(3.0), np.array([0.0, -1.0]), at_two_means, draws=1)
    return LoneHome(name, means, fixed)


def judged(finding):
    says_edge = any("grid's edge" in sentence for sentence in finding.evidence)
    assert says_edge == bool(finding.on_edge)
    return finding.holds, says_edge


@pytest.mark.parametrize(
    ("cost", "holds", "on_edge"),
    [
        ({(-1, 1): 2}, True, False),
        ({(-1, 1): 2.1}, False, False),
        ({(-2, 1): 2}, True, True),
        ({(-2, 1): 2, (-1, 1): 2}, True, False),
    ],
)
def test_a_mean_pays(cost, holds, on_edge):
    assert judged(alone.mean_pays([home(cost)])) == (holds, on_edge)


@pytest.mark.parametrize(
    ("costs", "holds", "on_edge"),
    [((3, 2.98, 3.5), True, False), ((3, 2.9, 3), False, False), ((3, 3, 2.9), False, True)],
)
def test_variance_is_judged_at_fixed_means_and_not_at_the_best(costs, holds, on_edge):
    assert judged(alone.variance_saves_little([home(variance=costs)])) == (holds, on_edge)


LOOKS_LOWER = {(-1, 1): 0.9, (-2, -2): 0.5, (-1, -1): 0.5}


@pytest.mark.parametrize(
    ("believed", "realised_kw", "holds", "on_edge"),
    [
        (LOOKS_LOWER, 1.2, True, False),
        (LOOKS_LOWER, 1.0, False, False),
        (LOOKS_LOWER | {(-1, 1): 1}, 1.2, False, False),
        ({(-1, 1): 0.9}, 1.2, False, False),
        (LOOKS_LOWER | {(-2, -2): 0.4}, 1.2, True, True),
    ],
)
def test_each_part_of_the_centres_finding_is_needed(believed, realised_kw, holds, on_edge):
    one = home({(-1, 1): 2}, believed, {(-1, 1): realised_kw})
    assert judged(alone.centre_and_home([one])) == (holds, on_edge)


@pytest.mark.parametrize(
    ("day_alone", "holds", "on_edge"),
    [({(-1, 0): 2.05}, True, False), ({(0, 1): 2}, False, False), ({(-2, 0): 2.5}, False, True)],
)
def test_the_first_component_alone(day_alone, holds, on_edge):
    one = home({(-1, 1): 2} | day_alone)
    assert judged(alone.first_component_is_enough([one])) == (holds, on_edge)


def test_a_finding_holds_only_if_it_does_for_every_home():
    finding = alone.mean_pays([home({(1, 1): 1}, name="a"), home(name="b")])
    assert (finding.holds, finding.holds_for, finding.fails_for) == (False, ["a"], ["b"])
    assert finding.verdict == "Holds for 1 of 2 homes"


GOOD = Equilibria(1.0, 3, 1, on_edge=0, least_saving=0.3, most_saving=0.3, price_of_anarchy=1.0)
NONE = Equilibria(1.0, 0, 0, on_edge=0, least_saving=None, most_saving=None, price_of_anarchy=None)


@pytest.mark.parametrize(
    ("found", "holds", "on_edge"),
    [
        (GOOD, True, False),
        (replace(GOOD, on_edge=1), True, True),
        (replace(GOOD, count=1), False, False),
        (replace(GOOD, least_saving=0.19), False, False),
        (replace(GOOD, price_of_anarchy=1.2), False, False),
        (NONE, False, False),
    ],
)
def test_two_homes_at_two_slots(found, holds, on_edge):
    assert judged(far_cheaper(TwoHomes(found, [found]))) == (holds, on_edge)


def test_the_smaller_gain_says_at_which_bounds_it_holds():
    nothing = replace(GOOD, bound_kw=0.5, least_saving=0.0)
    smaller = replace(GOOD, least_saving=0.1)
    larger = replace(GOOD, bound_kw=2.0, least_saving=0.4, on_edge=3)
    by_bound = [nothing, smaller, larger, replace(NONE, bound_kw=4.0)]
    finding = smaller_gain(TwoHomes(smaller, by_bound), GOOD)
    assert judged(finding) == (True, True)
    assert (finding.holds_for, finding.fails_for, finding.on_edge) == ([1], [0.5, 2, 4], [2])
    assert not smaller_gain(TwoHomes(larger, by_bound), GOOD).holds
    assert smaller_gain(TwoHomes(smaller, by_bound), NONE).holds_for == []


def test_figure_2_marks_truth_and_the_smallest_best_lie():
    one = home({(-2, 2): 1, (-1, 1): 1.0005, (0, 1): 1.1}, realised={(-1, 1): 2})
    marks = {line.get_label(): line.get_xydata() for line in paper_figures.means(one).axes[0].lines}
    assert marks["Truth"].tolist() == [[0, 0]]
    assert marks["Smallest best lie"].tolist() == [[-1, 1]]
    realised = paper_figures.peaks(one).axes[1]
    assert realised.lines[1].get_xydata().tolist() == [[1.0005, 2]]
    (quadrant,) = realised.collections
    assert quadrant.get_paths()[0].vertices.max(axis=0).tolist() == [3, 1]


def test_the_command_reads_a_file_once_and_judges_each_home(tmp_path, monkeypatch):
    meters = awkward_meters(homes=4, days=12, slots=48)
    meters[2] = replace(meters[2], dates=meters[2].dates[:2], load_kw=meters[2].load_kw[:2])
    data = write_meters(tmp_path / "m.csv", meters)
    readings = []
    read_meters = read.read_meters
    monkeypatch.setattr(read, "read_meters", lambda *both: readings.append(1) or read_meters(*both))
    result = json.loads(invoke("paper", "--data", data, "--out", tmp_path / "out", "--json").stdout)
    assert len(readings) == 1
    assert [one["id"] for one in result["homes"]] == ["h0", "h1", "h3"]
    assert list(result["not_judged"]) == ["h2"]
    assert len(result["findings"]) == 6
    assert sum(Path(path).is_file() for path in result["figures"]) == 16
    assert load_scenario(tmp_path / "out" / "paper-3.toml").data.homes == ["h0", "h1"]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("data.homes=1", "need two homes"),
        ("sweep.axes=[{slot=0,values=[1]}]", "axes are fixed"),
        ("noise.bound_kw=0.5", "noise.bound_kw is for searches"),
    ],
)
def test_what_the_command_refuses(tmp_path, setting, expected):
    assert expected in invoke("paper", "--set", setting, "--out", tmp_path, status=2).stderr


def play(keys):
    return play_paper(lambda name: load_scenario(name, keys), progress=lambda text: None)


def test_named_homes_with_nothing_to_gain():
    homes = ["synthetic-3", "synthetic-1"]
    study = play({"data.homes": homes, "data.synthetic_days": 10, "clients.energy_kwh": 0})
    assert [one.id for one in study.lone_homes] == study.games["paper-4"].game.ids == homes
    assert [finding.holds for finding in findings(study)] == [
        False,
        True,
        False,
        False,
        False,
        True,
    ]


def test_the_ausgrid_homes(real_data):
    study = play({"data.path": real_data / "ausgrid" / "two-homes-2011-2012.csv"})
    holds_for = [finding.holds_for for finding in findings(study)]
    assert holds_for == [["12"], ["1"], ["1", "12"], [1, 2], [0.25, 0.5, 1, 2, 3], ["1"]]
    savings = {found.bound_kw: found.least_saving for found in study.many_slots.by_bound}
    assert [savings[1], savings[2], savings[4]] == pytest.approx([0.09, 0.20, 0.39], abs=0.005)
    assert study.many_slots.shown.on_edge == study.many_slots.shown.count
