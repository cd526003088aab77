"""Lies in labels, needs and windows, and timers: by hand, in searches and on Flower."""

import numpy as np
import pytest

import stratfed
from stratfed import Lie
from stratfed.meters import Meter
from tests.helpers import START, awkward_meters, game_on, numbers
from tests.local_grid import LocalGrid
from tests.streets import street

PRICES = [0.1, 0.2, 0.4, 0.3]


def lies_for(slots):
    each = {
        "label": {"label_kw": np.linspace(-2, 2, slots)},
        "need": {"need_factor": [3, 1, 1.5]},
        "window": {"window_cut": [1, 0.5, 0]},
        "timer": {"timer": [False, True, False]},
    }
    together = {key: value for fields in each.values() for key, value in fields.items()}
    each["all"] = together | {"noise_kw": np.linspace(1, -1, slots)}
    return {kind: Lie(**fields) for kind, fields in each.items()}


@pytest.mark.parametrize("billing", ["as-drawn", "guarantee"])
@pytest.mark.parametrize("kind", lies_for(1))
@pytest.mark.parametrize("with_cars", [False, True])
def test_flower_plays_each_lie_as_the_game_does(tmp_path, with_cars, kind, billing):
    keys = {"centre__billing": billing, "clients__charger_kw": 3}
    game = street(tmp_path, **keys) if with_cars else game_on(awkward_meters(), **keys)
    lie = lies_for(game.scenario.data.slots)[kind]
    played = numbers(game.play(lie))
    assert numbers(LocalGrid(game, tmp_path).run(lie)) == pytest.approx(played, 1e-9)
    assert played != pytest.approx(numbers(game.truthful), 1e-6)


def flat_home(**keys):
    """It draws 1 kW, and its car needs 12 kWh from a 1 kW charger: two of four slots."""
    meter = Meter("h0", START + np.arange(30), np.ones((30, 4)))
    terms = {"clients__price": PRICES, "clients__charger_kw": 1, "model__clusters": 1}
    return game_on([meter], **terms | keys)


@pytest.mark.parametrize(
    ("lie", "kwh_by_slot"),
    [
        (Lie(), [3, 3, 3, 3]),
        (Lie(need_factor=1.5), [4.5, 4.5, 0, 3]),
        (Lie(need_factor=9), [6, 6, 0, 0]),
        (Lie(window_cut=1), [6, 6, 0, 0]),
        (Lie(timer=True), [6, 6, 0, 0]),
    ],
)
def test_in_the_papers_game_by_hand(lie, kwh_by_slot):
    outcome = flat_home(clients__energy_kwh=12).play(lie)
    assert outcome.cost == pytest.approx([np.dot(PRICES, kwh_by_slot)])
    assert outcome.realised_peak_kw == pytest.approx(1 + max(kwh_by_slot) / 6)


@pytest.mark.parametrize("kind", ["need", "window", "timer"])
def test_solve_finds_each_false_claim(kind):
    game = flat_home(clients__energy_kwh=12, clients__lies=[kind])
    (found,) = stratfed.solve(game).as_json()["equilibria"]
    assert found["homes"][0]["cost"] == pytest.approx(6 * 0.1 + 6 * 0.2)


def test_solve_finds_that_timers_pay_on_a_street_until_bills_are_guaranteed(tmp_path):
    game = street(tmp_path, clients__lies=["timer"])
    with_timers = numbers(game.play(Lie(timer=True)))
    assert numbers(stratfed.solve(game).as_json()["equilibria"][0]) == pytest.approx(with_timers)
    game = game.changed({"centre.billing": "guarantee"})
    (found,) = stratfed.solve(game).as_json()["equilibria"]
    assert numbers(found) == pytest.approx(numbers(game.truthful))
