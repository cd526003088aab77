import json
import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stratfed.studies.sweep import finite

GAMES = "2x2", "2x2x2", "coord3", "nau2004_sec3", "nau2004_sec4", "pd", "shapley1974_fig3"
GAMES += "vonstengel1999_6x6_small", "winkels", "zero"


def read_nfg(path, shape):
    """Costs, from either of Gambit's layouts."""
    text = re.sub(r'"(\\.|[^"\\])*"', '"', path.read_text())
    words = text[max(text.rindex("}"), text.rindex('"')) + 1 :].split()
    outcomes = [body.replace(",", " ").split() for body in re.findall(r'{ " ([-\d][^}]*)}', text)]
    if outcomes:
        words = [word for n in words for word in [["0"] * len(shape), *outcomes][int(n)]]
    payoffs = np.array([float(Fraction(word)) for word in words]).reshape(-1, len(shape))
    return [-column.reshape(shape, order="F") for column in payoffs.T]


@pytest.mark.parametrize("name", GAMES)
def test_games_with_known_answers(real_data, name):
    known = json.loads((real_data / "games/expected.json").read_text())[f"{name}.nfg"]
    costs = read_nfg(real_data / f"games/{name}.nfg", known["shape"])
    found = np.argwhere(finite.pure_equilibria(costs, np.zeros(len(costs))))
    assert found.tolist() == sorted(known["pure_zero_based"])
    if len(costs) == 2:
        assert max(finite.mixed_regret(costs, *finite.mixed_equilibrium(costs))) < 1e-8


def test_unequal_pennies_have_only_a_mixed_equilibrium():
    first = np.array([[3.0, 0], [0, 1]])
    assert not finite.pure_equilibria([first, -first], [0, 0]).any()
    assert np.array(finite.mixed_equilibrium([first, -first])) == pytest.approx(
        np.array([[0.25, 0.75]] * 2)
    )


@pytest.mark.parametrize(("tolerance", "expected"), [(0.5, [True, True]), (0.499, [True, False])])
def test_tolerance_at_its_edge(tolerance, expected):
    assert finite.pure_equilibria([np.array([1, 1.5])], [tolerance]).tolist() == expected


@given(st.integers(0, 999))
def test_degenerate_games_get_a_mixed_equilibrium(seed):
    costs = list(np.random.default_rng(seed).integers(0, 3, (2, 7, 5)).astype(float))
    assert max(finite.mixed_regret(costs, *finite.mixed_equilibrium(costs))) < 1e-8


@given(st.integers(0, 999), st.integers(1, 3))
def test_pareto_front_by_brute_force(seed, players):
    costs = np.random.default_rng(seed).integers(0, 6, (40, players))
    front = {tuple(c) for c in costs if not ((costs <= c).all(1) & (costs < c).any(1)).any()}
    assert sorted(map(tuple, costs[finite.pareto_front(list(costs.T))])) == sorted(front)


def test_regret_interval_is_the_normal_one_for_a_clear_gain():
    gains = np.random.default_rng(0).normal(1, 1, 400)
    expected = gains.mean() + np.array([-1.96, 1.96]) * gains.std() / 20
    assert finite.regret_interval(gains, np.zeros((1, 400)), 0) == pytest.approx(
        expected, abs=0.015
    )
