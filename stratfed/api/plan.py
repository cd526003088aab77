"""Tonight's schedules."""

import json
from datetime import datetime
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from stratfed.api.result import Result
from stratfed.charging.fleet import Fleet
from stratfed.game.evaluator import Evaluator
from stratfed.game.game import Game
from stratfed.game.present import evaluator_at
from stratfed.home.car import DrivenCar
from stratfed.home.lie import Lie
from stratfed.home.planned import Ages, CarPlan, warnings_of
from stratfed.meters.period import minute_of
from stratfed.meters.source import MeterSource
from stratfed.protocol.schedules import (
    charging_lines,
    write_charging_lines,
)
from stratfed.report.folder import ResultFolder
from stratfed.report.wording import counted, plan_lines, session_notes
from stratfed.scenario import Scenario, load_scenario
from stratfed.scenario.idle import refuse_keys_of_studies, refuse_resampling
from stratfed.scenario.loading import Source
from stratfed.text import file_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class PlanResult(Result):
    """A complete schedule for each car that is plugged in.

    Attributes:
        profiles: By home id, the payload of an OCPP 1.6 SetChargingProfile request.
    """

    command = "plan"

    def __init__(self, scenario: Scenario, evaluator: Evaluator, fleet: Fleet) -> None:
        self.scenario = scenario
        self.evaluator = evaluator
        self.fleet = fleet
        self.period = evaluator.period
        self.evenly = evaluator.scenario.centre.scheduler == "evenly"
        clients = evaluator.clients
        self.ids = [client.home.id for client in clients]
        self._cars = [cast(DrivenCar, client.car) for client in clients]

        profile = Lie.stacked([client.scenarios_lie for client in clients])
        claimed = evaluator.claimed(evaluator.lies_of(profile))
        self._estimate_kw = next(iter(evaluator.estimates_under(profile)))
        self._sessions = claimed.joined.sessions
        self._charging_kw = claimed.schedule(self._estimate_kw)
        self._lines = charging_lines(self._sessions, self._charging_kw)
        self._each_kw = [
            self._charging_kw[own] for own in self._sessions.slots_of_homes(len(clients))
        ]
        self._plans = {
            car.home.id: CarPlan(car, charging_kw)
            for car, charging_kw in zip(self._cars, self._each_kw, strict=True)
            if car.has_sessions
        }
        self.profiles = {home: own.as_ocpp() for home, own in self._plans.items()}

    def to_frame(self) -> "DataFrame":
        """A row for each slot in which a car charges: `home`, `start` and `kw`."""
        from pandas import DataFrame

        homes = np.array(self.ids)[self._lines["home"]]
        starts = self.period.timeline.wall_times(self._lines["step"])
        return DataFrame({"home": homes, "start": starts, "kw": self._lines["kw"]})

    def plot(self) -> "Figure":
        """The estimated load and the planned charging, until the last car leaves."""
        from stratfed.report.operation import plan_figure

        today_kw = self._estimate_kw[:, -1].sum(axis=0)
        limit_kw = self.scenario.centre.limit_kw
        return plan_figure(self.period, today_kw, self._sessions, self._charging_kw, limit_kw)

    def as_json(self) -> dict[str, Any]:
        """See `Result.as_json`."""
        homes = [
            {
                "id": car.home.id,
                "cost": float(client.cost.tariff(car.sessions, charging_kw).sum()),
                "kwh": float(self.period.timeline.hours * charging_kw.sum()),
                "short_kwh": car.short_kwh(charging_kw),
                "ocpp": self.profiles.get(car.home.id),
            }
            for client, car, charging_kw in zip(
                self.evaluator.clients, self._cars, self._each_kw, strict=True
            )
        ]
        notes = dict(self.fleet.notes + self.evaluator.notes)
        ages = [Ages.of(car.home, self.period) for car in self._cars]
        if not self.scenario.data.path:  # synthetic days have no real dates
            ages = [own._replace(readings=0) for own in ages]
        return {
            "at": str(self.period.now),
            "evenly": self.evenly,
            "homes": homes,
            "notes": notes,
            "warnings": warnings_of(ages),
        }

    def write(self, folder: ResultFolder) -> list[str]:
        """See `Result.write`."""
        from stratfed.report.page import Section, write_page

        timeline = self.period.timeline
        write_charging_lines(folder.draft / "schedules.csv", self.ids, timeline, self._lines)
        for name, request_of in (
            ("ocpp", CarPlan.as_ocpp),
            ("ocpp-default", CarPlan.default_as_ocpp),
        ):
            (folder.draft / name).mkdir()
            for home, own in self._plans.items():
                text = json.dumps(request_of(own), indent=1)
                (folder.draft / name / f"{file_name(home)}.json").write_text(text, "utf-8")

        result = self.as_json()
        meters = self.evaluator.street.meters
        kind = "home" if self.scenario.data.path else "synthetic home"
        dates = np.concatenate([meter.dates for meter in meters])
        newest = dates[dates < self.period.dates[-1]].max()
        lines = plan_lines(result, self.scenario.data.timezone)
        lines.append(f"{counted(len(meters), kind)}, read up to {newest}; {self.fleet.origin}.")
        lines += session_notes(result["notes"])
        section = Section("The load ahead", figure=self.plot())
        write_page(folder.draft / "report.html", "Charging schedules", lines, [section])
        folder.finish(self.scenario, meters, result)
        return lines


def plan(
    scenario: Source | Game = "default", at: str | datetime | None = None, *, evenly: bool = False
) -> PlanResult:
    """Schedule the cars that are plugged in at a moment, from the readings before its day.

    Each car is given all that it still needs: its energy, less any `delivered_kwh` in its file.

    Args:
        scenario: A `Game`, or anything that `load_scenario` takes. Without `[cars]`, sessions are
            synthetic.
        at: A time on the clock of `data.timezone`, such as "2027-01-04T18:30", or "18:30" for
            today. Omitted: now.
        evenly: Spread each need over the rest of the car's stay, as `defend` may advise.
    """
    source = scenario.source if isinstance(scenario, Game) else MeterSource()
    loaded = scenario.scenario if isinstance(scenario, Game) else load_scenario(scenario)
    if not loaded.cars:
        loaded = load_scenario(loaded, {"cars": {}})
    if not isinstance(scenario, Game):  # whose keys also serve its studies
        refuse_keys_of_studies(loaded, "plan")
    refuse_resampling(loaded, "plan")
    scheduling = loaded.replaced({"centre.scheduler": "evenly"}) if evenly else loaded
    return PlanResult(
        loaded, *evaluator_at(loaded, minute_of(at, loaded.data.timezone), source, scheduling)
    )
