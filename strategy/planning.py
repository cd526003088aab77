"""From shared models to schedules, by way of the homes' labels."""

from collections.abc import Iterator

import numpy as np
from flwr.serverapp import Grid

from strategy.replies import read_labels
from strategy.roll import Roll
from stratfed.arrays import Floats
from stratfed.centre.planner import Planner, model_for
from stratfed.charging.schedule import Plan
from stratfed.meters.calendar import Apart
from stratfed.protocol.job import Job
from stratfed.scenario.per_home import per_home


class Planning:
    """One exchange, in which every home labels its days against each of `models`."""

    def __init__(self, job: Job, roll: Roll, grid: Grid, models: Floats, held_out: bool) -> None:
        scenario, self.models = job.scenario, models
        asked = {node: {"models": model_for(i, models)} for i, node in enumerate(roll.nodes)}
        replies = grid.send_and_receive(
            roll.ask("query", asked), timeout=scenario.federation.deadline_s
        )
        answers = roll.answers(replies, lambda reply: read_labels(reply, len(models), scenario))
        self.labels = [own.labels for own in answers.values()]
        try:
            self.planner = Planner(
                scenario,
                {roll.member_of[node].id: own.dates for node, own in answers.items()},
                [own.terms for own in answers.values()],
                np.array(per_home(scenario, "centre.alpha", len(roll.roster)))[roll.places()],
                job.feeder,
                held_out,
            )
        except Apart as apart:
            roll.drop(roll.nodes[apart.home], "it has none of the days that the others share")
        self.calendar = self.planner.calendar

    def plans(self) -> Iterator[Plan]:
        return self.planner.plans(self.models, self.labels)

    def schedule_of(self, home: int, charging_kw: Floats) -> dict[str, object]:
        """What a home is sent: its own days alone, from (..., days, slots)."""
        here = self.calendar.present[home]
        dates = self.calendar.dates[here].astype(np.int64)
        return {"dates": dates, "charging_kw": charging_kw[..., here, :]}
