"""What is true of the street in rolling operation. Every outcome is measured here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from stratfed.arrays import Dates, Floats, Ints
from stratfed.centre.operator import of_all_homes
from stratfed.charging.cheapest import fill_cheapest
from stratfed.charging.hindsight import schedule_in_hindsight
from stratfed.charging.sessions import Sessions
from stratfed.game.outcome import Outcome
from stratfed.home.home import Home
from stratfed.home.operating import OperatingHome
from stratfed.meters.calendar import calendar_on
from stratfed.protocol.job import Federated
from stratfed.protocol.rolling import read_period


@dataclass(frozen=True)
class Charged:
    """One way that the period's charging went."""

    outcome: Outcome
    sessions: Sessions
    """As they were claimed."""
    drawn_kw: Floats
    """For each of their rows."""
    charging_kw: Floats
    """(steps,): all cars together."""
    bills: Floats
    """(sessions,): what each pays."""
    tariff_cost: Floats
    """(sessions,): the tariff on what it drew. The operator pays any gap from the bill."""

    @staticmethod
    def mean_of(draws: Sequence["Charged"]) -> "Charged":
        """Over the draws of the noise, which share their sessions."""
        arrays = "drawn_kw", "charging_kw", "bills", "tariff_cost"
        means = {name: np.mean([getattr(one, name) for one in draws], axis=0) for name in arrays}
        return replace(draws[0], outcome=Outcome.mean_of([one.outcome for one in draws]), **means)


class Highest(NamedTuple):
    """The highest load on any played day."""

    kw: float
    step: int
    when: str
    """On the wall clock."""

    def as_json(self) -> dict[str, Any]:
        """As result.json holds it."""
        return {"highest_kw": self.kw, "highest_at": self.when}


class Street:
    """The true load and sessions of some homes, and the dates that they share, `played`.

    Attributes:
        calendar: The played dates after the training days. Only they count in load figures.
        days: From the end of training to the end of the period. Costs are means over these.
        load_kw: (steps,): the homes' readings, added up.
        sessions: The true ones, one home after another.
        owners: The places of the homes that have sessions.
    """

    def __init__(self, homes: list[OperatingHome], played: Dates) -> None:
        period = homes[0].period
        self.timeline = homes[0].timeline
        self.homes = len(homes)
        self.days = period.operating_days
        self.operating_days = np.arange(period.refits[0], period.days)
        meters = [own.home.meter for own in homes]
        dates_of = {meter.id: meter.dates for meter in meters}
        self.calendar = calendar_on(period.operating(played), dates_of)
        self.played_days = np.searchsorted(self.timeline.dates, self.calendar.dates)
        self.is_played = np.isin(self.timeline.day, self.played_days)
        self.load_kw = self.timeline.load_along(
            calendar_on(self.timeline.dates, dates_of).total(meters)
        )
        self.sessions = of_all_homes([own.sessions for own in homes])
        self.owners = np.unique(self.sessions.home).tolist()

        # Homes on one tariff share a row of prices.
        home_of_tariff = {id(own.home.prices): own for own in homes}
        self._prices = np.stack([own.price for own in home_of_tariff.values()])
        row_of_tariff = {tariff: row for row, tariff in enumerate(home_of_tariff)}
        self._tariff_of = np.array([row_of_tariff[id(own.home.prices)] for own in homes])

    def price_of(self, sessions: Sessions) -> Floats:
        """(rows,): money per kWh."""
        tariff_starts = sessions.by_row(self._tariff_of[sessions.home] * len(self.timeline))
        return self._prices.take(tariff_starts + sessions.step_of_row)

    def measure(
        self,
        sessions: Sessions,
        drawn_kw: Floats,
        bills: Floats | None = None,
        believed_kw: Floats | None = None,
    ) -> Charged:
        """What follows when `sessions` draw (rows,).

        `bills`, (sessions,), are by default the tariff on what was drawn. `believed_kw`, (steps,),
        is the load as the centre saw it; by default, the true one.
        """
        charging_kw = sessions.total_kw(drawn_kw, len(self.timeline))
        tariff_cost = self.timeline.hours * sessions.sums(self.price_of(sessions) * drawn_kw)
        bills = tariff_cost if bills is None else bills
        total_kw = self.load_kw + charging_kw
        outcome = Outcome(
            cost=np.bincount(sessions.home, bills, self.homes) / self.days,
            believed_peak_kw=self.mean_peak(total_kw if believed_kw is None else believed_kw),
            realised_peak_kw=self.mean_peak(total_kw),
        )
        return Charged(outcome, sessions, drawn_kw, charging_kw, bills, tariff_cost)

    def mean_peak(self, total_kw: Floats) -> Floats:
        """The mean over played days of the day's highest step, from (steps,)."""
        return np.asarray(self.timeline.mean_peak(total_kw, self.calendar.dates))

    def highest(self, total_kw: Floats) -> Highest:
        """Of a load (steps,)."""
        step = np.where(self.is_played, total_kw, -np.inf).argmax()
        return Highest(float(total_kw[step]), int(step), self.timeline.stamps(np.array([step]))[0])

    def yardsticks(self) -> dict[str, Charged]:
        """By name: charging with no centre, and the best that any centre could do."""
        return {
            "no-cars": self.without_cars(),
            "on-arrival": self.on_arrival(),
            "timers": self.with_timers(),
            "evenly": self.evenly(),
            "perfect": self.in_hindsight(),
        }

    def without_cars(self) -> Charged:
        """No charging at all."""
        return self.measure(self.sessions, np.zeros(self.sessions.edges[-1]))

    def on_arrival(self) -> Charged:
        """Each car charges at full power from the moment it plugs in."""
        return self._at_full_power(np.zeros(self.sessions.edges[-1]))

    def with_timers(self) -> Charged:
        """Each car charges at full power in its earliest cheapest slots."""
        return self._at_full_power(self.price_of(self.sessions))

    def at_the_cheapest_price(self) -> Charged:
        """As timers, but spread evenly over slots at one price."""
        sessions = self.sessions
        price = self.price_of(sessions)
        timer_kw = self.with_timers().drawn_kw
        dearest_used = np.maximum.reduceat(
            np.where(timer_kw > 0, price, price.min()), sessions.edges[:-1]
        )
        is_shared = price == sessions.by_row(dearest_used)
        slots = np.maximum(sessions.sums(is_shared), 1)
        even_kw = sessions.sums(np.where(is_shared, timer_kw, 0)) / slots
        return self.measure(sessions, np.where(is_shared, sessions.by_row(even_kw), timer_kw))

    def evenly(self) -> Charged:
        """Each car spreads its need over its whole stay, with no minimum power."""
        sessions = self.sessions
        even_kw = sessions.need / (sessions.stop - sessions.start)
        return self.measure(sessions, sessions.by_row(even_kw))

    def in_hindsight(self) -> Charged:
        """The flattest load that is possible, for a scheduler that knows the future."""
        return self.measure(self.sessions, schedule_in_hindsight(self.sessions, self.load_kw))

    def on_played_days(self, values: Floats) -> Floats:
        """(played days, slots), from (steps,)."""
        return self.timeline.on_grid(values)[self.played_days]

    def by_home_and_day(self, charged: Charged) -> Floats:
        """(homes, played days, slots): each home's charging in kW."""
        sessions = charged.sessions
        edges = sessions.edges[np.searchsorted(sessions.home, np.arange(self.homes + 1))]
        charging_kw = np.empty((self.homes, len(self.played_days), self.timeline.slots))
        for home in range(self.homes):
            own = slice(edges[home], edges[home + 1])
            own_kw = np.bincount(
                sessions.step_of_row[own], charged.drawn_kw[own], len(self.timeline)
            )
            charging_kw[home] = self.on_played_days(own_kw.astype(float))
        return charging_kw

    def daily_bills(self, charged: Charged, days: Ints) -> Floats:
        """(homes, days): the bills of the sessions that begin on each of some days."""
        bills = np.zeros((self.homes, len(self.timeline.dates)))
        sessions = charged.sessions
        # By the true plug-in, since a claim may begin on a later day.
        begins_on = np.minimum(self.timeline.day[self.sessions.start], self.operating_days[-1])
        np.add.at(bills, (sessions.home, begins_on), charged.bills)
        return bills[:, days]

    def _at_full_power(self, dislike: Floats) -> Charged:
        sessions = self.sessions
        most_kw = sessions.by_row(sessions.limit_kw)
        return self.measure(
            sessions, fill_cheapest(sessions.edges, dislike, most_kw, sessions.need)
        )


def street_of_run(homes: list[Home], federated: Federated) -> Street:
    """The homes that took part in a run on Flower, over its period."""
    period = read_period(federated.summary["period"])
    kept = [home for home in homes if home.id not in federated.summary["left_out"]]
    return Street([OperatingHome(home, period) for home in kept], federated.dates)
