"""From played days to the ranking, its intervals and the recommendation, as JSON."""

import math
from typing import Any

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.game.game import Game
from stratfed.studies.defend.attacks import Attack, Played, Trial
from stratfed.studies.defend.remedy import PAPER, Remedy
from stratfed.studies.defend.yardsticks import MEAN_DAY, PERFECT, yardsticks

FAILS_ABOVE = 1.02
"""A remedy fails once lying lifts the peak this far above its honest one and the paper's."""
WORTH_HAVING = 0.02
"""Of the peak: a smaller gain is no reason to collect reports."""
LEAST_DAYS = 10
"""Fewer held-out days give intervals that cannot carry a recommendation."""
DAYS_A_YEAR = 365
HOURS_A_YEAR = 24 * DAYS_A_YEAR
RESAMPLES = 2000
"""Our choice: it leaves 50 resamples beyond each end of an interval."""
INTERVAL_QUANTILES = (0.025, 0.975)
"""The ends of a central 95% interval."""
RUN_OF_DAYS = 4
"""Our guess at how long a spell of weather lasts."""
RUNS_WANTED = 8
"""With few days, runs are shortened so that a resample still joins about this many."""
NEGLIGIBLE_KW = 1e-9
"""A difference of peaks below this is rounding error, and nothing to divide by."""


class Judge:
    """Compares remedies on the held-out days.

    Attributes:
        game: The game with the paper's centre.
        honest: Its days when every home tells the truth.
        yardsticks: The days with no federation, and with perfect knowledge, by name.
        rating_kw: The feeder's rating: as given, or else the honest top load rounded up.
        resamples: (RESAMPLES, days): the days of each resample, shared by every comparison.
    """

    def __init__(self, paper: Game, honest: Played) -> None:
        self.game = paper
        self.honest = honest
        self.yardsticks = yardsticks(paper)
        self.rating_kw = paper.scenario.defend.rating_kw or float(np.ceil(honest.total_kw.max()))
        self.resamples = _resampled_days(len(paper.calendar.dates), paper.scenario.seed)

    def verdict(self, remedies: list[Remedy], trials: list[Trial]) -> dict[str, Any]:
        """Rank the remedies by their peak under the worst lying, and recommend one.

        There is a trial for each remedy, and one remedy must be the paper's centre.
        """
        defences = [
            self._defence(remedy, trial.truthful, trial.attacks)
            for remedy, trial in zip(remedies, trials, strict=True)
        ]
        defences.sort(key=lambda defence: defence["adapted"]["realised_peak_kw"])

        paper = next(defence for defence in defences if defence["name"] == PAPER)
        for defence in defences:
            defence["added_peak_removed"] = self._share_removed(defence, paper)

        days_played = len(self.game.calendar.dates)
        winners = []
        if days_played >= LEAST_DAYS:
            winners = [defence["name"] for defence in defences if self._beats_mean_day(defence)]
        return {
            "defences": defences,
            "benchmarks": {name: self._outcome(played) for name, played in self.yardsticks.items()},
            "recommendation": winners[0] if winners else MEAN_DAY,
            "beat_the_mean_day": winners,
            "rating_kw": self.rating_kw,
            "days_played": days_played,
        }

    def _share_removed(self, defence: dict[str, Any], paper: dict[str, Any]) -> float | None:
        """How much of the peak that lying adds under the paper's centre a remedy takes away."""
        added_kw = paper["added_peak_kw"]["mean"]
        left_kw = defence["adapted"]["realised_peak_kw"] - _peak_kw(self.honest)
        return float(1 - left_kw / added_kw) if added_kw > NEGLIGIBLE_KW else None

    def _beats_mean_day(self, defence: dict[str, Any]) -> bool:
        excess_kw = defence["against_mean_day_kw"]
        margin_kw = WORTH_HAVING * abs(_peak_kw(self.yardsticks[MEAN_DAY]))
        is_surely_lower = excess_kw["high"] < 0
        is_worth_having = excess_kw["mean"] < -margin_kw
        return is_surely_lower and is_worth_having

    def _defence(self, remedy: Remedy, truthful: Played, attacks: list[Attack]) -> dict[str, Any]:
        worst = max(attacks, key=lambda attack: _peak_kw(attack.played))
        added_kw = worst.played.daily_peak_kw - truthful.daily_peak_kw
        above_mean_day_kw = worst.played.daily_peak_kw - self.yardsticks[MEAN_DAY].daily_peak_kw
        daily_gain = truthful.daily_cost - worst.played.daily_cost
        allowed_kw = FAILS_ABOVE * max(_peak_kw(truthful), _peak_kw(self.honest))
        failing_shares = [
            self._share_lying(attack) for attack in attacks if _peak_kw(attack.played) > allowed_kw
        ]
        return {
            "name": remedy.name,
            "assumes": remedy.assumes,
            "changes_prices": remedy.changes_prices,
            "truthful": self._outcome(truthful),
            "adapted": self._outcome(worst.played),
            "added_peak_kw": self._interval(added_kw) | {"worst_day": float(added_kw.max())},
            "against_mean_day_kw": self._interval(above_mean_day_kw),
            "gain_per_year": self._yearly(_of_liars(daily_gain, worst)),
            "honest_cost_per_year": self._yearly(truthful.daily_cost - self.honest.daily_cost),
            "fails_at_share": min(failing_shares, default=None),
            "attacks": [self._attack(attack, truthful) for attack in attacks],
        }

    def _attack(self, attack: Attack, truthful: Played) -> dict[str, Any]:
        gain_per_day = truthful.outcome.cost - attack.played.outcome.cost
        return {
            "share": self._share_lying(attack),
            "coalition": attack.together,
            "per_representative": attack.per_representative,
            "settled": attack.settled,
            "realised_peak_kw": _peak_kw(attack.played),
            "gain_per_year": DAYS_A_YEAR * float(_of_liars(gain_per_day, attack).mean()),
        }

    def _outcome(self, played: Played) -> dict[str, Any]:
        mean_day_kw = _peak_kw(self.yardsticks[MEAN_DAY])
        gap_kw = mean_day_kw - _peak_kw(self.yardsticks[PERFECT])
        closed_kw = mean_day_kw - _peak_kw(played)
        is_over_rating = played.total_kw > self.rating_kw
        share_of_time_over = np.count_nonzero(is_over_rating) / is_over_rating.size
        return played.outcome.as_json(self.game.ids) | {
            "peak_interval_kw": self._interval(played.daily_peak_kw),
            "hours_over_rating_per_year": HOURS_A_YEAR * share_of_time_over,
            "gap_closed": closed_kw / gap_kw if gap_kw > NEGLIGIBLE_KW else None,
        }

    def _share_lying(self, attack: Attack) -> float:
        return len(attack.liars) / len(self.game.ids)

    def _yearly(self, daily: Floats) -> dict[str, float]:
        """Per home, from (homes, days) with NaN where one is absent."""
        home_means = np.nanmean(daily, axis=1, keepdims=True)
        filled = np.where(np.isnan(daily), home_means, daily)
        return self._interval(DAYS_A_YEAR * filled.mean(axis=0))

    def _interval(self, daily: Floats) -> dict[str, float]:
        """The mean of (days,), and its 95% bootstrap interval."""
        resampled_means = daily[self.resamples].mean(axis=1)
        low, high = np.quantile(resampled_means, INTERVAL_QUANTILES)
        return {"mean": float(daily.mean()), "low": float(low), "high": float(high)}


def _resampled_days(days: int, seed: int) -> Ints:
    """(RESAMPLES, days): a circular block bootstrap. Weather lasts, so days are drawn in runs."""
    run_length = min(RUN_OF_DAYS, math.ceil(days / RUNS_WANTED))
    run_count = math.ceil(days / run_length)
    starts = np.random.default_rng(seed).integers(days, size=(RESAMPLES, run_count, 1))
    runs = (starts + np.arange(run_length)) % days
    end_to_end = runs.reshape(RESAMPLES, -1)
    return end_to_end[:, :days]


def _of_liars(by_home: Floats, attack: Attack) -> Floats:
    """The liars' part of (homes, ...); all of it if nobody lies."""
    return by_home[attack.liars] if attack.liars else by_home


def _peak_kw(played: Played) -> float:
    return float(played.outcome.realised_peak_kw)
