import subprocess
import sys

import numpy as np
import pytest

from stratfed.meters import load_meters
from stratfed.meters.slots import to_slots
from stratfed.meters.synthetic import synthetic_meter
from stratfed.scenario import InputError
from stratfed.scenario.schema import Data


def test_the_default_is_eight_homes_for_2013():
    meters = load_meters(Data(), seed=0)
    assert [meter.id for meter in meters] == [f"synthetic-{n}" for n in range(1, 9)]
    assert meters[0].dates[[0, -1]].astype(str).tolist() == ["2013-01-01", "2013-12-31"]
    assert all(meter.load_kw.shape == (365, 48) and meter.load_kw.min() > 0 for meter in meters)


def test_a_home_depends_on_its_seed_and_number_alone():
    third = load_meters(Data(homes=5), seed=1)[2].load_kw
    listed = load_meters(Data(homes=["synthetic-3", "synthetic-1"]), seed=1)
    np.testing.assert_array_equal(listed[0].load_kw, third)
    assert not np.allclose(listed[1].load_kw, third)
    assert not np.allclose(synthetic_meter(3, 365, 48, seed=2).load_kw, third)


@pytest.mark.parametrize("slots", [1, 5, 24, 32, 96, 1440])
def test_slots_keep_each_days_energy(slots):
    load_kw, half_hours = (synthetic_meter(1, 3, n, seed=0).load_kw for n in (slots, 48))
    assert load_kw.shape == (3, slots)
    np.testing.assert_allclose(load_kw.mean(axis=1), half_hours.mean(axis=1))


@pytest.mark.parametrize("slots", [2, 96])
def test_slots_agree_with_the_half_hours(slots):
    load_kw, half_hours = (synthetic_meter(1, 3, n, seed=0).load_kw for n in (slots, 48))
    coarse = min(slots, 48)
    actual = load_kw if slots == coarse else to_slots(load_kw, coarse)
    np.testing.assert_allclose(actual, to_slots(half_hours, coarse))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"slots": 7}, "divisor of 1440"),
        ({"homes": ["12"]}, "synthetic-1 to"),
        ({"homes": ["synthetic-0"]}, "synthetic-1 to"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(InputError, match=message):
        load_meters(Data(**keys), seed=0)


def test_homes_resemble_sydney_households():
    """The targets were measured on 32 homes of the Smart Grid Smart City trial."""
    meters = load_meters(Data(homes=200), seed=0)
    load_kw, dates = np.array([meter.load_kw for meter in meters]), meters[0].dates
    daily_kwh = 24 * load_kw.mean(axis=2)
    home_kwh = daily_kwh.mean(axis=1)
    assert home_kwh.mean() == pytest.approx(10.3, rel=0.15)
    assert home_kwh.std() / home_kwh.mean() == pytest.approx(0.53, rel=0.2)
    assert np.median(daily_kwh.std(axis=1) / home_kwh) == pytest.approx(0.39, rel=0.2)
    assert np.median(load_kw.max(axis=2) / load_kw.mean(axis=2)) == pytest.approx(6.05, rel=0.25)
    assert daily_kwh[:, 151:243].mean() > 1.1 * daily_kwh[:, :59].mean()  # winter, summer

    weekday = np.is_busday(dates)
    assert load_kw[:, weekday, 14].mean() > 1.2 * load_kw[:, ~weekday, 14].mean()  # 07:00
    changes = np.diff(daily_kwh)
    assert np.corrcoef(changes[::2].sum(axis=0), changes[1::2].sum(axis=0))[0, 1] > 0.5


def test_synthetic_homes_need_no_pandas():
    script = (
        "import sys; from stratfed.meters import load_meters;"
        "from stratfed.scenario.schema import Data; load_meters(Data(), 0);"
        "sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
