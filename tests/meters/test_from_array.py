"""Homes given as an array of shape (homes, days, slots)."""

import numpy as np
import pytest

from stratfed.meters import load_meters
from stratfed.scenario import InputError
from stratfed.scenario.schema import MAX_DAYS, MAX_HOMES, Data


def load(array, slots=4, **keys):
    return load_meters(Data(slots=slots, **keys), seed=0, frame=array)


@pytest.fixture
def load_kw():
    return np.arange(24.0).reshape(3, 2, 4)


@pytest.mark.parametrize(
    "spell", [np.array, np.ndarray.tolist, np.asfortranarray, np.int32, np.float32]
)
def test_ids_dates_and_load(load_kw, spell):
    meters = load(spell(load_kw))
    assert [meter.id for meter in meters] == ["home-1", "home-2", "home-3"]
    for meter, own_kw in zip(meters, load_kw, strict=True):
        assert meter.dates.astype(str).tolist() == ["2013-01-01", "2013-01-02"]
        assert meter.load_kw.tolist() == own_kw.tolist()
        assert meter.load_kw.dtype == np.float64
        assert meter.load_kw.flags.c_contiguous
        assert meter.left_out == {}


def test_the_array_is_copied(load_kw):
    assert not any(np.shares_memory(meter.load_kw, load_kw) for meter in load(load_kw))


def test_a_day_with_nan_is_left_out_and_one_of_zeros_is_kept():
    (meter,) = load([[[1, np.nan, 1, 1], [0, 0, 0, 0]]])
    assert meter.dates.astype(str).tolist() == ["2013-01-02"]
    assert meter.load_kw.tolist() == [[0, 0, 0, 0]]
    assert meter.left_out == {"incomplete": 1}


def test_a_masked_reading_is_missing(load_kw):
    assert load(np.ma.masked_equal(load_kw, 1))[0].left_out == {"incomplete": 1}


def test_a_home_with_no_day_is_refused_only_if_chosen(load_kw):
    load_kw[2] = np.nan
    with pytest.raises(InputError, match=r"the array: home 'home-3' has no usable day \(2 incomp"):
        load(load_kw, slots=2)
    assert len(load(load_kw, homes=2)) == 2


def test_homes_are_chosen_as_from_a_file(load_kw):
    assert [meter.id for meter in load(load_kw, homes=["home-3", "home-1"])] == ["home-3", "home-1"]
    with pytest.raises(InputError, match="the array has only 3"):
        load(load_kw, homes=4)
    with pytest.raises(InputError, match="not in the array"):
        load(load_kw, homes=["home-4"])


def test_slots():
    assert load([[[1, 2, 4, 8]]], slots=2)[0].load_kw.tolist() == [[3, 4.5]]
    assert load([[[1, 2]]], slots=2)[0].load_kw.tolist() == [[1, 2]]
    with pytest.raises(InputError, match="Use one of 1, 2, 4"):
        load([[[1, 2, 4, 8]]], slots=48)
    with pytest.raises(InputError, match="whole minutes"):
        load(np.ones((1, 1, 7)), slots=7)


def test_the_path_is_overridden(load_kw, tmp_path):
    assert len(load(load_kw, path=tmp_path / "absent.csv")) == 3


@pytest.mark.parametrize(
    ("array", "message"),
    [
        ([[[1, 1, 1, 1], [1, np.nan, -np.inf, 1]]], "infinite value for home-1 on day 2"),
        (np.ones((2, 4)), r"has the shape \(2, 4\)"),
        (np.ones((1, 1, 1, 4)), r"has the shape \(1, 1, 1, 4\)"),
        ([[[1, 2], [1]]], "differ in length"),
        ([[["1", "2"]]], "not numbers"),
        ([[[1, None]]], "not numbers"),
        (np.ones((1, 1, 4), bool), "not numbers"),
        (np.ones((1, 1, 4), complex), "not numbers"),
        ([], "empty"),
        (np.ones((2, 0, 4)), "empty"),
        (np.ones((MAX_HOMES + 1, 1, 4)), "10,001 homes"),
        (np.ones((1, MAX_DAYS + 1, 4)), "15,001 days"),
    ],
)
def test_bad_arrays(array, message):
    with pytest.raises(InputError, match=message):
        load(array)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("unit", "kW"),
        ("columns", {"home": "id"}),
        ("date_order", "day-first"),
        ("stamps", "end"),
        ("timezone", "Europe/Dublin"),
        ("controlled_load", True),
        ("net_of_solar", True),
    ],
)
def test_keys_for_files_are_refused(load_kw, key, value):
    with pytest.raises(InputError, match=f"data.{key} is for files"):
        load(load_kw, **{key: value})
