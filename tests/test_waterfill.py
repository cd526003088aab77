import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stratfed.charging.schedulers.closed_forms import flatten
from stratfed.charging.waterfill import HUGE

bases = st.lists(st.floats(-20, 20).map(lambda x: round(x, 1)), min_size=1, max_size=48)


def filled(base, need, guess=HUGE):
    charging = np.empty(len(base))
    days = np.array([need], float), np.array([0]), np.array([base], float)
    flatten(*days, charging[None], np.array([guess], float))
    return charging


@pytest.mark.parametrize(
    ("base", "need", "expected"),
    [([1, 3], 1.0, [1, 0]), ([1, 3], 4.0, [3, 1]), ([2, 2], 0.0, [0, 0]), ([-4, 9], 2.0, [2, 0])],
)
def test_by_hand(base, need, expected):
    assert filled(base, need).tolist() == expected


@given(bases, st.floats(0, 100), st.floats(-30, 130).map(lambda x: round(x, 1)))
def test_no_guess_at_the_level_changes_the_answer(base, need, guess):
    np.testing.assert_allclose(filled(base, need, guess), filled(base, need), atol=1e-12)


@given(bases, st.floats(0.01, 100))
def test_reaches_the_convex_solver(base, need):
    ours, x = filled(base, need), cp.Variable(len(base), nonneg=True)
    assert ours.min() >= 0
    assert ours.sum() == pytest.approx(need)
    for objective in cp.max, cp.sum_squares:
        least = cp.Problem(cp.Minimize(objective(x + base)), [cp.sum(x) == need]).solve(cp.CLARABEL)
        assert objective(ours + base).value == pytest.approx(least, rel=1e-6, abs=1e-6)
