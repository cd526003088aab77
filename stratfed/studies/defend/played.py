"""What one way of charging did on the days that are judged, in either game."""

from dataclasses import dataclass

import numpy as np

from stratfed.arrays import Dates, Floats, Ints
from stratfed.game.game import Game
from stratfed.game.outcome import Outcome
from stratfed.game.street import Charged, Street
from stratfed.home.lie import Lie
from stratfed.meters.slots import slot_starts


@dataclass(frozen=True)
class Played:
    """The load is on the steps of the played days, one day after another."""

    outcome: Outcome
    daily_cost: Floats
    """(homes, days that money is counted on); NaN where a home is absent."""
    total_kw: Floats
    """(draws, steps): the feeder's true load, charging included."""
    times: Dates
    """(steps,): when each starts, on the wall clock."""
    day_starts: Ints
    """(played days,): each one's first step."""
    operator_cost: float = 0.0
    """Per day, for all homes: the tariff on what chargers drew, less what homes were billed."""

    @property
    def peak_kw(self) -> float:
        """The mean daily peak."""
        return float(self.outcome.realised_peak_kw)

    @property
    def daily_peak_kw(self) -> Floats:
        """(played days,): the mean over draws."""
        return np.maximum.reduceat(self.total_kw, self.day_starts, axis=1).mean(axis=0)

    @property
    def highest_kw(self) -> float:
        """The highest load at any time."""
        return float(self.total_kw.max())

    @property
    def highest_step(self) -> int:
        """When that is."""
        return int(self.total_kw.max(axis=0).argmax())


def play(game: Game, lie: Lie) -> Played:
    """A profile: on the held-out days of the paper's game, or in rolling operation."""
    if game.scenario.cars:
        return on_the_street(game.rolling.street, game.rolling.operate(game.profile_of(lie)))
    detail = game.detail(lie)
    tariff_cost = detail.daily_cost
    if game.evaluator.billing:
        tariff_cost = game.evaluator.tariff_costs(detail.charging_kw)
    operator_cost = np.nanmean(tariff_cost - detail.daily_cost, axis=1).sum()
    return on_days(
        game, detail.outcome, detail.daily_cost, detail.feeder_charging_kw, operator_cost
    )


def on_days(
    game: Game, outcome: Outcome, daily_cost: Floats, charging_kw: Floats, operator_cost: float = 0
) -> Played:
    """In the paper's game, from all homes' charging (draws, days, slots)."""
    draws, days, slots = charging_kw.shape
    total_kw = (game.evaluator.load_kw + charging_kw).reshape(draws, -1)
    minutes = (60 * slot_starts(slots)).round().astype(int)
    times = (game.calendar.dates.astype("M8[m]")[:, None] + minutes).ravel()
    return Played(
        outcome, daily_cost, total_kw, times, slots * np.arange(days), float(operator_cost)
    )


def on_the_street(street: Street, draws: list[Charged]) -> Played:
    """In rolling operation, from each draw's charging."""
    mean = Charged.mean_of(draws)
    steps = np.flatnonzero(street.is_played)
    return Played(
        outcome=mean.outcome,
        daily_cost=street.daily_bills(mean, street.operating_days),
        total_kw=np.stack([(street.load_kw + one.charging_kw)[steps] for one in draws]),
        times=street.timeline.wall_times(steps),
        day_starts=np.searchsorted(street.timeline.day[steps], street.played_days),
        operator_cost=float((mean.tariff_cost - mean.bills).sum() / street.days),
    )
