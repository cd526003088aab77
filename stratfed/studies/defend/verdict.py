"""From played days to the ranking, its intervals and the recommendation, as JSON."""

from typing import Any

import numpy as np

from stratfed.arrays import Floats
from stratfed.game.game import Game
from stratfed.studies.defend.attacks import Attack, Played
from stratfed.studies.defend.remedies import PAPER, Remedy
from stratfed.studies.defend.yardsticks import MEAN_DAY, PERFECT, yardsticks

FAILS_ABOVE = 1.02
"""A remedy fails once lying lifts the peak this far above its honest one and the paper's."""
DAYS_A_YEAR = 365
RESAMPLES = 2000
RUN_OF_DAYS = 4
WORTH_HAVING = 0.02
"""Of the peak: a smaller gain is no reason to collect reports."""
LEAST_DAYS = 10
"""Fewer held-out days give intervals that cannot carry a recommendation."""


class Judge:
    def __init__(self, paper: Game, honest: Played) -> None:
        self.game, self.honest, self.yardsticks = paper, honest, yardsticks(paper)
        self.rating_kw = paper.scenario.defend.rating_kw or float(np.ceil(honest.total_kw.max()))
        # Weather lasts, so runs of days are resampled; the same ones for every comparison.
        days, rng = len(paper.calendar.dates), np.random.default_rng(paper.scenario.seed)
        run = min(RUN_OF_DAYS, -(-days // 8))
        starts = rng.integers(days, size=(RESAMPLES, -(-days // run), 1))
        self.resamples = ((starts + np.arange(run)) % days).reshape(RESAMPLES, -1)[:, :days]

    def verdict(self, trials: list[tuple[Remedy, Played, list[Attack]]]) -> dict[str, Any]:
        defences = [self._defence(*trial) for trial in trials]
        defences.sort(key=lambda defence: defence["adapted"]["realised_peak_kw"])
        by_lying = next(d for d in defences if d["name"] == PAPER)["added_peak_kw"]["mean"]
        for defence in defences:
            left = defence["adapted"]["realised_peak_kw"] - self.honest.outcome.realised_peak_kw
            defence["added_peak_removed"] = float(1 - left / by_lying) if by_lying > 1e-9 else None
        margin = WORTH_HAVING * abs(self.yardsticks[MEAN_DAY].outcome.realised_peak_kw)
        gains = {defence["name"]: defence["against_mean_day_kw"] for defence in defences}
        clear = [name for name, kw in gains.items() if kw["high"] < 0 and kw["mean"] < -margin]
        clear *= len(self.game.calendar.dates) >= LEAST_DAYS
        return {
            "defences": defences,
            "benchmarks": {name: self._outcome(played) for name, played in self.yardsticks.items()},
            "recommendation": clear[0] if clear else MEAN_DAY,
            "beat_the_mean_day": clear,
            "rating_kw": self.rating_kw,
            "days_played": len(self.game.calendar.dates),
        }

    def _defence(self, remedy: Remedy, truthful: Played, attacks: list[Attack]) -> dict[str, Any]:
        worst = max(attacks, key=_peak_kw)
        added = worst.played.daily_peak_kw - truthful.daily_peak_kw
        allowed = FAILS_ABOVE * max(p.outcome.realised_peak_kw for p in (truthful, self.honest))
        failing = [self._share(attack) for attack in attacks if _peak_kw(attack) > allowed]
        mean_day = self.yardsticks[MEAN_DAY].daily_peak_kw
        gain = truthful.daily_cost - worst.played.daily_cost
        return {
            "name": remedy.name,
            "assumes": remedy.assumes,
            "truthful": self._outcome(truthful),
            "adapted": self._outcome(worst.played),
            "added_peak_kw": self._interval(added) | {"worst_day": float(added.max())},
            "against_mean_day_kw": self._interval(worst.played.daily_peak_kw - mean_day),
            "gain_per_year": self._yearly(gain[worst.liars or slice(None)]),
            "honest_cost_per_year": self._yearly(truthful.daily_cost - self.honest.daily_cost),
            "fails_at_share": min(failing, default=None),
            "attacks": [self._attack(attack, truthful) for attack in attacks],
        }

    def _attack(self, attack: Attack, truthful: Played) -> dict[str, Any]:
        gain = (truthful.outcome.cost - attack.played.outcome.cost)[attack.liars or slice(None)]
        return {
            "share": self._share(attack),
            "coalition": attack.together,
            "per_representative": attack.per_representative,
            "settled": attack.settled,
            "realised_peak_kw": _peak_kw(attack),
            "gain_per_year": DAYS_A_YEAR * float(gain.mean()),
        }

    def _outcome(self, played: Played) -> dict[str, Any]:
        knowing_little, knowing_all = (
            float(self.yardsticks[name].outcome.realised_peak_kw) for name in (MEAN_DAY, PERFECT)
        )
        closed = knowing_little - float(played.outcome.realised_peak_kw)
        gap = knowing_little - knowing_all
        return played.outcome.as_json(self.game.ids) | {
            "peak_interval_kw": self._interval(played.daily_peak_kw),
            "hours_over_rating_per_year": 24
            * DAYS_A_YEAR
            * (played.total_kw > self.rating_kw).mean(),
            "gap_closed": closed / gap if gap > 1e-9 else None,
        }

    def _share(self, attack: Attack) -> float:
        return len(attack.liars) / len(self.game.ids)

    def _yearly(self, daily: Floats) -> dict[str, float]:
        """Per home, from (homes, days) with NaN where one is absent."""
        filled = np.where(np.isnan(daily), np.nanmean(daily, axis=1, keepdims=True), daily)
        return self._interval(DAYS_A_YEAR * filled.mean(axis=0))

    def _interval(self, daily: Floats) -> dict[str, float]:
        low, high = np.quantile(daily[self.resamples].mean(axis=1), [0.025, 0.975])
        return {"mean": float(daily.mean()), "low": float(low), "high": float(high)}


def _peak_kw(attack: Attack) -> float:
    return float(attack.played.outcome.realised_peak_kw)
