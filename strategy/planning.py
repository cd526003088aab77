"""From shared models to schedules, by way of the homes' labels."""

from collections.abc import Iterator

import numpy as np
from flwr.serverapp import Grid

from strategy.replies import read_labels
from strategy.roll import Roll
from stratfed.arrays import Floats
from stratfed.centre.calendar import played_days
from stratfed.centre.schedule import ABSENT, Plan, Scheduler
from stratfed.scenario import Scenario
from stratfed.scenario.per_home import per_home


class Planning:
    """One exchange, in which every home labels its days against each of `models`."""

    def __init__(self, scenario: Scenario, roll: Roll, grid: Grid, models: Floats) -> None:
        asked = roll.ask("query", {node: {"models": models} for node in roll.nodes})
        replies = grid.send_and_receive(asked, timeout=scenario.federation.deadline_s)
        self.answers = list(
            roll.answers(replies, lambda reply: read_labels(reply, models)).values()
        )
        self.scenario, self.models = scenario, models
        self.ids = [roll.member_of[node].id for node in roll.nodes]
        self.alpha = np.array(per_home(scenario, "centre.alpha", len(roll.roster)))[roll.places()]
        self.use_days(held_out=True)

    def use_days(self, held_out: bool) -> None:
        dates_of = {home: own.dates for home, own in zip(self.ids, self.answers, strict=True)}
        self.calendar = played_days(dates_of, self.scenario.data.held_out, held_out)

    def plans(self) -> Iterator[Plan]:
        calendar, answers = self.calendar, self.answers
        terms = [own.terms.on(rows) for own, rows in zip(answers, calendar.rows, strict=True)]
        scheduler = Scheduler(self.scenario.centre, self.alpha, terms, calendar.present)
        aligned = [calendar.align(i, own.labels.T, ABSENT).T for i, own in enumerate(answers)]
        return map(scheduler.plan, self.models, np.stack(aligned, axis=1))

    def schedule_of(self, home: int, charging_kw: Floats) -> dict[str, object]:
        """What a home is sent: its own days alone, from (..., days, slots)."""
        here = self.calendar.present[home]
        dates = self.calendar.dates[here].astype(np.int64)
        return {"dates": dates, "charging_kw": charging_kw[..., here, :]}
