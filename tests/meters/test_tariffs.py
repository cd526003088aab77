import numpy as np
import pandas as pd
import pytest

import stratfed
from stratfed.meters import Meter
from tests.helpers import awkward_meters, game_of, game_on, numbers
from tests.local_grid import LocalGrid


def test_weekdays_seasons_and_flat_rates():
    periods = [
        {"price": 3, "hours": "14:00-20:00", "days": "weekdays", "months": [2]},
        {"price": 2, "hours": "12:00-07:00", "days": ["fri"]},
    ]
    game = game_of(data__slots=24, clients__price=[{"base": 1, "periods": periods}, {"base": 0.3}])
    price = game.homes[0].price  # 1 February 2013, day 31, is a Friday
    assert price[31].tolist() == [2] * 7 + [1] * 5 + [2] * 2 + [3] * 6 + [2] * 4
    assert price[[30, 32], 15].tolist() == [1, 1]
    assert game.truthful.cost[1] == pytest.approx(3)


def test_the_bundled_ausgrid_rates_have_no_weekend_peak():
    price = stratfed.Game(stratfed.load_scenario("ausgrid-tou", {"data.homes": 1})).homes[0].price
    assert price[[3, 4], 30].tolist() == [0.6039, 0.27456]


@pytest.mark.parametrize("keys", [{}, {"centre__scope": "home"}, {"centre__alpha": 3}])
def test_a_price_file_with_negative_prices_and_missing_days(tmp_path, keys):
    times = pd.date_range("2013-01-03", periods=20 * 24, freq="h")
    cents = np.random.default_rng(0).uniform(-20, 40, len(times))
    pd.DataFrame({"from": times, "Price (c/kWh)": cents}).to_csv(tmp_path / "p.csv", index=False)
    game = game_on(awkward_meters(), clients__price={"path": tmp_path / "p.csv"}, **keys)
    assert game.homes[0].meter.left_out == {"without prices": 9}
    charging = game.detail(np.zeros((3, 8))).charging_kw[0]
    bills = (charging.repeat(3, axis=1).ravel() * cents / 100).sum() / 20
    assert game.truthful.cost[0] == pytest.approx(bills)
    assert numbers(LocalGrid(game, tmp_path).run()) == pytest.approx(numbers(game.truthful))


def test_real_price_files_give_the_bills_of_pandas(real_data):
    agile = pd.read_csv(real_data / "prices/octopus-agile.csv")
    aemo = pd.read_csv(real_data / "prices/aemo-nsw-2011-07.csv")
    starts = pd.to_datetime(aemo.SETTLEMENTDATE) - pd.Timedelta("30min")
    for name, price in {
        "octopus-agile": agile.iloc[:, 2].set_axis(pd.to_datetime(agile.iloc[:, 0], dayfirst=True))
        / 100,
        "aemo-nsw-2011-07": aemo.RRP.set_axis(starts) / 1000,
    }.items():
        price = price.asfreq("30min").bfill()
        dates = np.unique(price.index.to_numpy().astype("M8[D]"))
        meter = Meter("a", dates, np.random.default_rng(0).random((len(dates), 48)))
        game = game_on([meter], clients__price={"path": real_data / f"prices/{name}.csv"})
        energy = game.detail(np.zeros((1, 48))).charging_kw.ravel() / 2
        assert game.truthful.cost[0] == pytest.approx((price * energy).resample("D").sum().mean())


@pytest.mark.parametrize(
    ("tariff", "message"),
    [
        (
            {"base": 1, "periods": [{"price": 1, "hours": "2pm-8pm"}]},
            r"periods\[0\].hours should look",
        ),
        ({"base": 1, "period": []}, "Did you mean clients.price.periods"),
        ({"path": "p.csv", "unit": "eggs"}, "clients.price.unit should be"),
    ],
)
def test_mistakes_are_named(tariff, message):
    with pytest.raises(stratfed.InputError, match=message):
        game_of(clients__price=tariff)
