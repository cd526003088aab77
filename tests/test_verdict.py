"""Every figure on the page of `defend`, against a case that is worked out by hand."""

import html
import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from pytest import approx

import stratfed
from stratfed.game.outcome import Outcome
from stratfed.meters import Meter
from stratfed.report import verdict_figures
from stratfed.report.paper_ranking import write_ranking
from stratfed.report.verdict_sections import lies_sections
from stratfed.scenario.schema import Defend
from stratfed.studies.defend.advice import advice_for_operation, ranking_on_paper
from stratfed.studies.defend.attacks import Attack
from stratfed.studies.defend.observed import Observed
from stratfed.studies.defend.rating import Rating
from stratfed.studies.defend.trial import Trial
from stratfed.studies.defend.uptake import cars_that_fit
from stratfed.studies.defend.verdict import Judge
from tests.helpers import START, game_on, scenario_of

# The judge, on two days of two steps. Of five homes, the last has no car.

IDS = ["house-a", "house-b", "house-c", "house-d", "house-e"]
OWNERS = [0, 1, 2, 3]


def played(days_kw, bills=(2, 2, 2, 2, 0), operator_cost=0.0):
    """From the load, ([draws,] days, steps), and each home's bill, (homes[, days])."""
    days_kw = np.array(days_kw, float, ndmin=3)
    draws, days, steps = days_kw.shape
    daily_cost = np.broadcast_to(np.reshape(bills, (len(IDS), -1)), (len(IDS), days))
    peak_kw = days_kw.max(axis=2).mean()
    return Observed(
        outcome=Outcome(np.nanmean(daily_cost, axis=1), peak_kw, peak_kw),
        daily_cost=daily_cost,
        total_kw=days_kw.reshape(draws, -1),
        times=START.astype("M8[m]") + np.arange(days * steps) * (24 * 60 // steps),
        day_starts=steps * np.arange(days),
        operator_cost=operator_cost,
    )


def attack(lie="report", liars=4, result="pays", gain=1.0, peak_kw=15.0):
    return Attack(lie, OWNERS[:liars], True, result, gain, peak_kw)


def trial(name, truthful, adapted, attacks=()):
    paying = [one for one in attacks if one.result == "pays"]
    worst = max(paying, key=lambda one: one.peak_kw, default=None)
    return Trial(stratfed.Remedy(name), truthful, list(attacks), paying, worst, adapted)


HONEST = played([[4, 9], [11, 5]])
MEAN_DAY = played([[4, 12], [12, 5]])
PERFECT = played([[7, 7], [7, 7]])
PAPER = trial("fedavg", HONEST, played([[4, 12], [18, 5]], [1, 1, 1, 1, 0]), [attack()])
REMEDY = trial(
    "remedy",
    truthful=played([[4, 10], [11, 5]], [2.2, 2.2, 2.4, 2.4, 0]),
    adapted=played([[4, 11], [11, 5]], [2.0, 1.8, 2.5, 2.5, 0], operator_cost=0.8),
    attacks=[attack(liars=2, peak_kw=11)],
)


def judge(mean_day=MEAN_DAY, perfect=PERFECT, honest=HONEST):
    return Judge(
        IDS, OWNERS, honest, {"mean-day": mean_day, "perfect": perfect}, Rating(10, 10), seed=0
    )


def judged(own):
    defences = judge().figures([PAPER, own])["defences"]
    return next(defence for defence in defences if defence["name"] == own.remedy.name)


def exactly(value):
    return approx({"mean": value, "low": value, "high": value})


def test_the_mean_daily_peak_and_the_highest_load():
    outcome = judge().outcome(played([[4, 9], [5, 13]]))
    # A quarter of all resamples are the first day twice, and a quarter the second.
    assert outcome["peak_interval_kw"] == approx({"mean": (9 + 13) / 2, "low": 9, "high": 13})
    assert outcome["highest_kw"] == 13
    assert outcome["highest_at"] == "2013-01-02 12:00"


def test_draws_are_averaged_but_the_highest_load_is_that_of_any_draw():
    outcome = judge().outcome(played([[[4, 9], [5, 13]], [[15, 9], [5, 11]]]))
    assert outcome["peak_interval_kw"] == exactly((9 + 15) / 2)
    assert outcome["highest_kw"] == 15
    assert outcome["highest_at"] == "2013-01-01 00:00"
    assert outcome["hours_over_rating_per_year"] == approx(365 * 24 * 3 / 8)


@pytest.mark.parametrize(
    ("days_kw", "hours_a_day"),
    [
        ([[10, 10], [10, 10]], 0),
        ([[10, 10.01], [10, 10]], 12 / 2),
        ([[11, 12], [13, 4]], 36 / 2),
        ([[4, 4, 4, 11], [4, 4, 4, 4]], 6 / 2),
    ],
)
def test_hours_over_a_rating_of_10_kw(days_kw, hours_a_day):
    outcome = judge().outcome(played(days_kw))
    assert outcome["hours_over_rating_per_year"] == approx(365 * hours_a_day)


def test_a_home_without_a_car_does_not_dilute_the_bill():
    outcome = judge().outcome(played([[4, 9], [11, 5]], [1, 2, 3, 6, 0]))
    assert outcome["bill_per_year"] == approx(365 * (1 + 2 + 3 + 6) / 4)


@pytest.mark.parametrize(("peak_kw", "share"), [(12, 0), (10, 2 / 5), (7, 1), (15, -3 / 5)])
def test_gap_closed_runs_from_the_mean_day_at_12_kw_to_perfect_at_7(peak_kw, share):
    outcome = judge().outcome(played([[4, peak_kw], [peak_kw, 5]]))
    assert outcome["gap_closed"] == approx(share)


def test_no_gap_can_be_closed_where_the_mean_day_is_perfect():
    assert judge(perfect=MEAN_DAY).outcome(HONEST)["gap_closed"] is None


def test_remedies_are_ranked_by_their_peak_after_lying():
    figures = judge().figures([PAPER, REMEDY])
    assert [defence["name"] for defence in figures["defences"]] == ["remedy", "fedavg"]
    assert (figures["cars"], figures["days_played"]) == (4, 2)


def test_the_added_peak_is_over_the_remedys_own_honest_days():
    first, second = 11 - 10, 11 - 11
    expected = {"mean": (first + second) / 2, "low": second, "high": first, "worst_day": first}
    assert judged(REMEDY)["added_peak_kw"] == approx(expected)


def test_an_interval_collapses_when_every_day_adds_the_same():
    own = trial("steady", HONEST, played([[4, 9 + 2], [11 + 2, 5]]))
    assert judged(own)["added_peak_kw"] == approx({"mean": 2, "low": 2, "high": 2, "worst_day": 2})


def test_an_interval_of_many_days_is_as_wide_as_the_binomial_says():
    days = played([[10]] * 2 + [[18]] * 6)
    interval = judge(days, days, days).outcome(days)["peak_interval_kw"]
    # Of 8 days drawn, at most 2 are high with a chance of 0.4%, at most 4 with 11%, all with 10%.
    assert interval["mean"] == approx(10 + 6)
    assert 10 + 3 <= interval["low"] <= 10 + 4
    assert interval["high"] == approx(10 + 8)


def test_the_share_of_the_added_peak_that_a_remedy_removes():
    added_under_paper_kw = (12 + 18) / 2 - (9 + 11) / 2
    left_kw = 11 - (9 + 11) / 2
    assert judged(REMEDY)["added_peak_removed"] == approx(1 - left_kw / added_under_paper_kw)
    assert judged(PAPER)["added_peak_removed"] == approx(0)


def test_nothing_is_removed_where_lying_adds_nothing():
    defences = judge().figures([trial("fedavg", HONEST, HONEST), REMEDY])["defences"]
    assert [defence["added_peak_removed"] for defence in defences] == [None, None]


def test_the_peak_against_the_mean_day():
    assert judged(REMEDY)["against_mean_day_kw"] == exactly(11 - 12)
    expected = {"mean": (12 + 18) / 2 - 12, "low": 12 - 12, "high": 18 - 12}
    assert judged(PAPER)["against_mean_day_kw"] == approx(expected)


def test_the_gain_is_that_of_the_liars_alone():
    assert judged(REMEDY)["gain_per_year"] == exactly(365 * ((2.2 - 2.0) + (2.2 - 1.8)) / 2)


def test_a_liars_absent_day_counts_as_its_mean_day():
    bills = [[1, np.nan], [2, 1], [2, 2], [2, 2], [0, 0]]
    own = trial("absent", HONEST, played([[4, 9], [11, 5]], bills), [attack(liars=2)])
    first, second = 365 * (1 + 0) / 2, 365 * (1 + 1) / 2
    expected = {"mean": (first + second) / 2, "low": first, "high": second}
    assert judged(own)["gain_per_year"] == approx(expected)


def test_what_a_remedy_costs_an_honest_home_and_the_operator():
    defence = judged(REMEDY)
    assert defence["honest_cost_per_year"] == exactly(365 * (0.2 + 0.2 + 0.4 + 0.4) / 4)
    assert defence["operator_cost_per_year"] == approx(365 * 0.8 / 4)


@pytest.mark.parametrize(
    ("honest_kw", "peaks_kw", "share"),
    [
        (10, [10.19, 10.21, 11, 12], 2 / 4),  # above 1.02 * 10
        (10, [10.21, 10, 10, 10], 1 / 4),
        (10, [10, 10, 10, 10.19], None),
        (20, [20, 20.39, 20.41, 21], 3 / 4),  # above 1.02 * 20, its own honest peak
        (8, [9, 10, 10.19, 10.21], 4 / 4),  # above 1.02 * 10, the paper's
    ],
)
def test_a_remedy_fails_at_the_least_share_that_adds_two_percent(honest_kw, peaks_kw, share):
    truthful = played([[4, honest_kw], [honest_kw, 5]])
    attacks = [attack(liars=liars, peak_kw=kw) for liars, kw in enumerate(peaks_kw, start=1)]
    attacks.append(attack(liars=1, result="loses", peak_kw=99))
    assert judged(trial("own", truthful, truthful, attacks))["fails_at_share"] == share


def test_the_table_of_lies_shows_the_most_harmful_of_the_best_for_liars():
    attacks = [
        attack("report", result="pays", gain=0.4, peak_kw=11),
        attack("report", result="pays", gain=0.2, peak_kw=12),
        attack("report", result="breaks even", gain=0, peak_kw=30),
        attack("label", result="loses", gain=-1, peak_kw=40),
        attack("label", result="breaks even", gain=0, peak_kw=13),
        attack("need", result="loses", gain=-1, peak_kw=14),
        attack("timer", result="pays", gain=4, peak_kw=16),
        attack("combined", result="breaks even", gain=0, peak_kw=10),
    ]
    gains, peaks = lies_sections({"defences": [judged(trial("own", HONEST, HONEST, attacks))]})
    assert gains.table[1][1:] == [
        "Pays 73",
        "Breaks even",
        "Loses",
        "Pays 1,460",
        "No better than one",
    ]
    assert peaks.table[1][1:] == ["12.0", "13.0", "14.0", "16.0", "10.0"]


def test_the_peak_if_indifferent_homes_lie_anyway_is_kept_apart():
    defence = judged(replace(REMEDY, if_indifferent=played([[4, 20], [24, 5]])))
    assert defence["if_indifferent"]["highest_kw"] == 24
    assert defence["if_indifferent"]["peak_interval_kw"]["mean"] == approx((20 + 24) / 2)
    assert defence["adapted"]["highest_kw"] == 11
    assert judged(REMEDY)["if_indifferent"] is None


# The advice.


def outcome(holds=True, operator=0, bill=500, short=0.0):
    return {
        "holds": holds,
        "highest_kw": 50 if holds else 100,
        "realised_peak_kw": 50,
        "short_share": short,
        "operator_cost_per_year": operator,
        "bill_per_year": bill,
        "short_cost_per_year": 1000 * short,
    }


def remedy(name, peak_kw=0, effort=0, excess_kw=(0, 0), adapted=None, **figures):
    mean_kw, high_kw = excess_kw
    return {
        "name": name,
        "title": name,
        "effort": effort,
        "billing": "guarantee",
        "needs_substation": False,
        "truthful": outcome(**figures),
        "adapted": adapted or outcome(**figures),
        "against_mean_day_kw": {"mean": mean_kw, "high": high_kw},
    }


NAMES = "timers", "on-arrival", "evenly", "equal-shares", "no-cars", "mean-day"


def figures_of(defences, overloading=NAMES[:4], days=10, evenly=30):
    benchmarks = {name: outcome(name not in overloading) for name in NAMES}
    benchmarks["evenly"] |= {"operator_cost_per_year": evenly, "bill_per_year": 500 + evenly}
    return {"defences": defences, "benchmarks": benchmarks, "days_played": days, "cars": 10}


def advised(defences, *arguments, upgrade=2000, **keys):
    costs = Defend(upgrade_cost=upgrade, upgrade_cost_per_kw=2, meter_cost=300, car_cost=10)
    advice = advice_for_operation(figures_of(defences, *arguments, **keys), costs)
    return advice["recommendation"], approx(advice["cost_per_year"])


@pytest.mark.parametrize(
    ("overloading", "advice"),
    [
        ([], ("none", 0)),
        (["timers"], ("evenly", 10 * (10 + 25))),
        (["on-arrival"], ("evenly", 10 * (10 + 25))),
        (["timers", "evenly"], ("equal-shares", 10 * 10 + 300)),
        (NAMES[:4], ("scheme", 10 * (10 + 60 - 15))),
        (NAMES[:5], ("upgrade", 2000 + 2 * 100)),
    ],
)
def test_the_cheapest_option_that_holds_is_advised(overloading, advice):
    assert advised([remedy("scheme", operator=60, bill=485)], overloading, evenly=25) == advice


def test_a_transformer_that_costs_less_than_a_scheme_is_advised():
    assert advised([remedy("scheme", operator=60)], upgrade=400) == ("upgrade", 400 + 2 * 100)


def test_where_no_scheme_holds_the_advice_is_an_upgrade():
    assert advised([remedy("over", holds=False)])[0] == "upgrade"
    assert advised([remedy("over after lies", adapted=outcome(holds=False))])[0] == "upgrade"
    assert advised([remedy("starves the cars", short=0.03)])[0] == "upgrade"


def test_a_central_scheme_no_better_than_even_charging_is_not_advised():
    assert advised([remedy("central", operator=29)], ["timers"])[0] == "evenly"
    assert advised([remedy("central", operator=20)], ["timers"])[0] == "central"


def test_an_option_at_43_a_car_beats_a_simpler_one_at_162():
    defences = [remedy("simple", operator=162), remedy("better", operator=43, effort=3)]
    assert advised(defences) == ("better", 10 * (10 + 43))


def test_shortfall_and_households_bills_are_costs():
    tariff = remedy("tariff") | {"prices": {"own_load_rises": 900, "own_load_falls": 100}}
    assert advised([tariff]) == ("tariff", 10 * 10 + 900 + 100)
    assert advised([tariff, remedy("short", short=0.015)]) == ("short", 10 * (10 + 15))


@pytest.mark.parametrize(
    ("highest_kw", "half_hours", "holds"),
    [
        (100.6, 1, True),
        (100.6, 500, True),
        (104, 8, True),
        (104, 9, False),
        (106, 1, False),
        (-106, 1, False),
    ],
)
def test_a_trivial_excess_does_not_decide(highest_kw, half_hours, holds):
    total_kw = np.full(365 * 48, 50.0)
    total_kw[:half_hours] = highest_kw
    times = START.astype("M8[m]") + 30 * np.arange(len(total_kw))
    assert Rating(100, 100).holds(total_kw, times) == holds


@pytest.mark.parametrize(("rest_kw", "holds"), [(80, True), (95, False)])
def test_a_cyclic_rating_needs_time_to_cool(rest_kw, holds):
    total_kw = np.array([130.0] * 6 + [rest_kw] * 18)  # root mean squares of 95 and 105
    times = START.astype("M8[m]") + 60 * np.arange(24)
    assert Rating(130, 100).holds(total_kw, times) == holds


def test_on_paper_a_remedy_must_surely_beat_the_mean_day_by_two_percent():
    defences = [
        remedy("unsure", 45, excess_kw=(-5, 0.1)),
        remedy("best", 47, excess_kw=(-3, -2)),
        remedy("enough", 48.9, excess_kw=(-1.1, -0.1)),
        remedy("slight", 49.1, excess_kw=(-0.9, -0.8)),  # less than 0.02 * 50
    ]
    ranking = ranking_on_paper(figures_of(defences, days=10))
    assert ranking == {"recommendation": "best", "beat_the_mean_day": ["best", "enough"]}
    too_few_days = ranking_on_paper(figures_of(defences, days=9))
    assert too_few_days == {"recommendation": "mean-day", "beat_the_mean_day": []}


@pytest.mark.parametrize(
    ("rating_kw", "cars"),
    [(19, 0), (22, 0), (23, 1), (50, 10), (70.9, 16), (71, 17), (109, 29), (110, 30), (500, 30)],
)
def test_cars_of_3_kw_that_fit_on_top_of_20_kw(rating_kw, cars):
    assert cars_that_fit([0, 10, 20, 30], lambda count: 20 + 3 * count <= rating_kw) == cars


def test_cars_stop_fitting_at_the_first_overload():
    highest_kw = [5, 6, 11, 9, 9]
    assert cars_that_fit([0, 2, 4], lambda count: highest_kw[count] <= 10) == 1


# The pages.


class Page(NamedTuple):
    text: str
    summary: list
    tables: list
    """For each table, its rows by their first cell."""


def page_at(path):
    text = html.unescape(re.sub(r'src="data:[^"]*"', "", path.read_text(encoding="utf-8")))
    summary = re.findall("<p>(.*?)</p>", re.search('class="summary">(.*?)</div>', text)[1])
    tables = []
    for table in re.findall("<table>(.*?)</table>", text, re.DOTALL):
        rows = [re.findall("<td[^>]*>(.*?)</td>", row) for row in table.split("<tr>")[2:]]
        tables.append({row[0]: row[1:] for row in rows})
    return Page(text, summary, tables)


def paper_page(folder, **keys):
    figures = judge().figures([PAPER, REMEDY])
    result = figures | ranking_on_paper(figures) | {"skipped": {}}
    scenario = scenario_of(defend__game="paper", clients__currency="EUR", **keys)
    write_ranking(folder / "report.html", scenario, result)
    return page_at(folder / "report.html")


def test_the_ranking_on_paper_shows_the_judges_figures(tmp_path):
    page = paper_page(tmp_path, defend__rating_kw=10)
    remedies, _, _, yardsticks, _ = page.tables
    assert "gives a peak of 12.0 kW. Under 10 held-out days are too few" in page.summary[1]
    assert page.summary[2] == (
        "With no remedy (fedavg), lying takes 365 (365 to 365) EUR off a home's yearly charging "
        "bill. It adds 5.0 (3.0 to 7.0) kW to a mean daily peak of 10.0 kW, and 7.0 kW on the "
        "worst day. Hours a year above 10 kW go from 2,190 to 4,380."
    )
    assert "The rating of 10 kW is given." in page.summary[3]
    assert remedies["fedavg"] == [
        "10.0",
        "15.0 (12.0 to 18.0)",
        "7.0",  # 18 - 11
        "4,380",  # 365 * 12
        "365 (365 to 365)",
        "+0",
        "100%",
    ]
    assert (remedies["remedy"][0], remedies["remedy"][-1]) == ("10.5", "50%")
    assert yardsticks["The feeder's mean day alone"] == ["12.0 (12.0 to 12.0)", "4,380", "730"]
    assert "house-" not in page.text


def test_the_ranking_on_paper_knows_that_a_rating_in_kva_is_given(tmp_path):
    page = paper_page(tmp_path, defend__rating_kva=12.5, defend__power_factor=0.8)
    assert "assumed" not in page.summary[3]


# A whole street, over 10 days that train and 20 that are played.
#
# Four homes draw 1 kW each. Two of them draw 3 kW from 18:00 to 20:00, so the street draws 4 kW,
# and 8 kW in the evening. At 23:00 on the last day, the first home draws 0.5 kW more.
# Each car stays from 18:00 to 06:00, and needs 12 kWh from a 6 kW charger.
# A kWh costs 0.1 from 22:00 to 04:00, and 0.3 otherwise.

HOURS = np.arange(24)
IS_EVENING = np.isin(HOURS, [18, 19])
PRICE = np.where((HOURS >= 22) | (HOURS < 4), 0.1, 0.3)
RATING = {"defend__rating_kva": 13.75, "defend__power_factor": 0.8}

TIMER_BILL = 12 * 0.1
EVEN_BILL = 6 * 0.1 + 6 * 0.3
# The reward is for the share of the 12 h * 6 kW that the car does not need.
GUARANTEED_BILL = TIMER_BILL - 0.012 * 12 * (1 - 12 / 72)

# The scheme pours 48 kWh into the ten hours after the evening: six cheap ones and four dear ones.
# Its price weight is 0.05 kW over the prices' deviation of 0.0866. That adds 2.1% to the flat
# 8.8 kW, and the next weight would add 4.4%, where 4% is allowed.
LEAN_KW = 0.58 * 4 * (0.3 - 0.1)
CHEAP_HOUR_KW = 48 / 10 + LEAN_KW * 4 / 10
DEAR_HOUR_KW = 48 / 10 - LEAN_KW * 6 / 10


class Verdict(NamedTuple):
    result: object
    figures: dict
    page: Page

    def of(self, name):
        return next(own for own in self.figures["defences"] if own["name"] == name)


def defended(folder, **keys):
    meters = []
    for home, evening_kw in zip(IDS, [1.0, 1.0, 3.0, 3.0], strict=False):
        load_kw = np.tile(np.where(IS_EVENING, evening_kw, 1.0), (30, 1))
        meters.append(Meter(home, START + np.arange(30), load_kw))
    meters[0].load_kw[-1, 23] += 0.5
    usual = {
        "model__clusters": 1,
        "cars__min_kw": 0,
        "cars__mistakes": 0,
        "clients__window": "18:00-06:00",
        "clients__energy_kwh": 12,
        "clients__charger_kw": 6,
        "clients__price": PRICE,
        "clients__currency": "EUR",
        "centre__reward": 0.012,
        "defend__shares": [0.25, 1],
        "defend__upgrade_cost": 5000,
        "defend__meter_cost": 3000,
        "defend__remedies": ["guarantee"],
    }
    result = stratfed.defend(game_on(meters, **usual | keys))
    return Verdict(result, result.as_json(), page_at(result.save(folder / "out") / "report.html"))


@pytest.fixture(scope="module")
def four_cars(tmp_path_factory):
    remedies = ["guarantee", "aligned-tariff"]
    return defended(tmp_path_factory.mktemp("four"), defend__remedies=remedies, **RATING)


@pytest.fixture(scope="module")
def two_cars(tmp_path_factory):
    return defended(tmp_path_factory.mktemp("two"), cars__uptake=0.5, **RATING)


def test_the_rating_is_kva_times_the_power_factor(four_cars):
    assert four_cars.figures["rating_kw"] == approx(13.75 * 0.8)


@pytest.mark.parametrize(
    ("name", "highest_kw", "peak_kw", "hours_a_day", "bill"),
    [
        ("no-cars", 8, 8, 0, 0),
        ("timers", 4.5 + 4 * 6, 4 + 4 * 6 + 0.5 / 20, 2, TIMER_BILL),
        ("on-arrival", 8 + 4 * 6, 8 + 4 * 6, 2, 12 * 0.3),
        ("evenly", 8 + 4 * 1, 8 + 4 * 1, 2, EVEN_BILL),
    ],
)
def test_charging_without_a_centre(four_cars, name, highest_kw, peak_kw, hours_a_day, bill):
    outcome = four_cars.figures["benchmarks"][name]
    assert outcome["highest_kw"] == approx(highest_kw)
    assert outcome["peak_interval_kw"]["mean"] == approx(peak_kw)
    assert outcome["hours_over_rating_per_year"] == approx(365 * hours_a_day)
    assert outcome["bill_per_year"] == approx(365 * bill)


def test_the_flattest_load_in_hindsight(four_cars):
    flattest_kw = (2 * 8 + 10 * 4 + 48) / 12
    assert four_cars.figures["benchmarks"]["perfect"]["highest_kw"] == approx(flattest_kw, abs=0.01)


def test_the_load_and_the_money_under_the_guarantee(four_cars):
    scheme = four_cars.of("guarantee")
    tariff_cost = (6 * CHEAP_HOUR_KW * 0.1 + 4 * DEAR_HOUR_KW * 0.3) / 4
    assert four_cars.result.recommendation == "guarantee"
    assert scheme["price_weight"] == 0.58
    assert scheme["adapted"]["highest_kw"] == approx(4.5 + CHEAP_HOUR_KW)
    assert scheme["adapted"]["highest_at"] == "2013-01-30 23:00"
    assert scheme["adapted"]["bill_per_year"] == approx(365 * GUARANTEED_BILL)
    assert scheme["operator_cost_per_year"] == approx(365 * (tariff_cost - GUARANTEED_BILL))
    assert scheme["fails_at_share"] is None


def test_without_a_remedy_homes_go_back_to_timers(four_cars):
    paper = four_cars.of("fedavg")
    flat_bill = 48 / 10 / 4 * (6 * 0.1 + 4 * 0.3)
    assert paper["truthful"]["highest_kw"] == approx(4.5 + 48 / 10)
    assert paper["adapted"]["highest_kw"] == approx(4.5 + 4 * 6)
    assert paper["added_peak_kw"]["mean"] == approx(4 * 6 - 48 / 10)
    assert paper["gain_per_year"] == exactly(365 * (flat_bill - TIMER_BILL))
    assert paper["fails_at_share"] == 1 / 4
    assert four_cars.page.tables[3]["Scheduling alone"][4] == "Pays 350"


def test_the_bars_of_the_highest_loads(four_cars):
    (panel,) = four_cars.result.plot().axes
    without_a_centre_kw = [8, 4.5 + 4 * 6, 8 + 4 * 6, 8 + 4 * 1, 11]
    schemes_kw = [4.5 + 4 * 6, 4.5 + CHEAP_HOUR_KW, 4.5 + 48 / 10]
    assert [bar.get_width() for bar in panel.patches] == approx(without_a_centre_kw + schemes_kw)
    assert panel.texts[6].get_text() == "9.5 kW, 2013-01-30 23:00"
    assert panel.lines[0].get_xdata() == approx([11, 11])


def test_the_curves_of_the_highest_day(four_cars):
    own_kw = np.array([4] * 18 + [8, 8, 4, 4, 4, 4.5])
    timers_kw = [0] * 22 + [4 * 6] * 2
    cheap, dear = [CHEAP_HOUR_KW], [DEAR_HOUR_KW]
    scheme_kw = cheap * 4 + dear * 2 + [0] * 14 + dear * 2 + cheap * 2
    (panel,) = verdict_figures.highest_day(four_cars.figures).axes
    curves = {curve.get_label(): curve.get_data().values for curve in panel.patches}
    assert curves["No cars"] == approx(own_kw)
    assert curves["Timers"] == approx(own_kw + timers_kw)
    assert curves["Guaranteed bills"] == approx(own_kw + scheme_kw)
    assert "The scheme's highest day: 2013-01-30" in four_cars.page.text


def test_the_chart_by_uptake_and_the_cars_that_fit(four_cars):
    (panel,) = verdict_figures.by_uptake(four_cars.figures).axes
    curves = {line.get_label(): line.get_ydata() for line in panel.lines}
    # With fewer cars the evening sets the peak, which leaves room for a larger price weight.
    two_cars_kw = 4.5 + 24 / 6
    three_cars_kw = 4.5 + 36 / 10 + 1.6 * 4 * (0.3 - 0.1) * 4 / 10
    assert panel.lines[0].get_xdata().tolist() == [0, 1, 2, 3, 4]
    assert curves["Timers"] == approx([8, 4.5 + 6, 4.5 + 12, 4.5 + 18, 4.5 + 24])
    assert curves["Even charging"] == approx([8, 8 + 1, 8 + 2, 8 + 3, 8 + 4])
    assert curves["Guaranteed bills"] == approx(
        [8, 8, two_cars_kw, three_cars_kw, 4.5 + CHEAP_HOUR_KW]
    )
    assert four_cars.figures["uptake"]["cars_that_fit"] == {"timers": 1, "evenly": 3, "scheme": 4}


def test_household_bills_before_and_after_a_new_tariff(four_cars):
    # The evening is dearer by its height over the filled valley, as a share of the mean load.
    valley_kw = 4 + 48 / 22
    dearer = 1 + (8 - valley_kw) / ((22 * 4 + 2 * 8 + 48) / 24)
    # The homes' own load costs as much in all as before.
    small_load = 6 * 0.1 + 18 * 0.3
    large_load = small_load + 2 * 2 * 0.3
    price = 2 * (small_load + large_load) / (22 * 4 + 2 * 8 * dearer)
    # The first home's extra 0.5 kWh is spread over the 20 played days.
    before = 365 * np.array([small_load + 0.5 / 20 * 0.1, small_load, large_load, large_load])
    before += 365 * TIMER_BILL
    after = 365 * price * (22 + 2 * dearer * np.array([1, 1, 3, 3]) + [0.5 / 20, 0, 0, 0] + 12)

    change = four_cars.of("aligned-tariff")["prices"]
    assert change["price_before"] == approx(PRICE)
    assert change["price_after"] == approx(np.where(IS_EVENING, price * dearer, price), abs=1e-6)
    assert change["household_bill_before"] == approx(before.mean())
    assert change["household_bill_after"] == approx(after.mean(), abs=0.01)
    assert change["least_change"] == approx((after - before).min(), abs=0.01)
    assert change["most_change"] == approx((after - before).max(), abs=0.01)
    assert "goes from 2,847 EUR to 3,474 EUR" in four_cars.page.text
    assert "changes by +617 to +636." in four_cars.page.text


def test_the_first_screen_says_those_numbers(four_cars):
    advice, load, cost, basis, limits = four_cars.page.summary
    assert advice.startswith("Recommendation: run “Guaranteed bills”.")
    assert "The load then reaches 9.5 kW." in advice and "which is over the rating" in advice
    assert load == (
        "Plan for 32.0 kW: the highest load with 4 cars if nothing is done. The rating is 11 kW."
    )
    # Four cars: 20 each for equipment, 374 from the operator, and bills of 394 in place of 438.
    assert cost == (
        "Cost: 1,400 EUR a year for the street (equipment +80, the operator's payments +1,496, "
        "drivers' bills -175). The operator itself pays out 1,576 EUR. A bigger transformer would "
        "cost 5,022 EUR."
    )
    assert "over 30 days" in basis and "13.75 kVA, at a power factor of 0.8" in basis
    assert "guesses: defend.upgrade_cost_per_kw, defend.car_cost." in basis
    assert all(word in limits for word in ("voltage", "phases", "heat pumps"))
    fit = "With timers, 1. Charging evenly, 3. With “Guaranteed bills”, all 4."
    assert fit in four_cars.page.text


@pytest.mark.parametrize(
    ("title", "cells"),
    [
        ("No cars", ["8.0", "0", "8.0", "0", "0"]),
        ("Timers", ["28.5", "730", "28.0", "438", "0"]),
        ("Charging on arrival", ["32.0", "730", "32.0", "1,314", "0"]),
        ("Even charging", ["12.0", "730", "12.0", "876", "0"]),
        ("Scheduling alone", ["28.5", "730", "28.0", "438", "0"]),
        ("Guaranteed bills", ["9.5", "0", "9.0", "394", "374"]),
    ],
)
def test_the_table_shows_those_numbers(four_cars, title, cells):
    assert four_cars.page.tables[1][title] == cells


def test_under_a_new_tariff_the_timers_keep_todays_and_households_costs_show(tmp_path):
    costs = {"defend__upgrade_cost": 9000, "defend__meter_cost": 9000}
    verdict = defended(tmp_path, defend__remedies=["aligned-tariff"], **RATING | costs)
    assert verdict.result.recommendation == "aligned-tariff"
    assert verdict.figures["uptake"]["highest_kw"]["timers"] == approx([8, 10.5, 16.5, 22.5, 28.5])
    change = verdict.of("aligned-tariff")["prices"]
    more = 4 * (change["household_bill_after"] - change["household_bill_before"])
    assert verdict.figures["cost_per_year"] >= more > 2000
    assert "drivers' bills +2,5" in verdict.page.summary[2]


def test_the_page_names_no_home(four_cars):
    assert "house-a" in str(four_cars.figures)
    assert "house-" not in four_cars.page.text


def test_with_two_cars_even_charging_is_enough_but_dearer(two_cars):
    benchmarks = two_cars.figures["benchmarks"]
    guarantee_cost = 365 * (EVEN_BILL - GUARANTEED_BILL)
    assert two_cars.result.recommendation == "guarantee"
    assert benchmarks["timers"]["highest_kw"] == approx(4.5 + 2 * 6)
    assert benchmarks["timers"]["bill_per_year"] == approx(365 * TIMER_BILL)
    assert benchmarks["evenly"]["operator_cost_per_year"] == approx(guarantee_cost)
    # Both cars fit in the cheap hours below the evening's peak, so only the reward is left to pay.
    reward = 365 * (TIMER_BILL - GUARANTEED_BILL)
    assert two_cars.of("guarantee")["operator_cost_per_year"] == approx(reward)

    options = {own["name"]: own["cost_per_year"] for own in two_cars.figures["options"]}
    assert options["evenly"] == approx(2 * (20 + 365 * (EVEN_BILL - TIMER_BILL)))
    assert options["guarantee"] == approx(2 * 20)


def test_no_scheme_is_needed_at_a_rating_that_the_load_just_reaches(tmp_path):
    advice, _, cost, *_ = defended(tmp_path, defend__rating_kw=8 + 4 * 6).page.summary
    assert (advice, cost) == (
        "Recommendation: do nothing. No scheme is needed yet.",
        "Cost: nothing.",
    )
