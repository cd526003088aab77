"""Tonight's schedules."""

import json
from collections import Counter
from datetime import datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np

from stratfed.api.result import Result
from stratfed.arrays import Floats
from stratfed.centre.calibration import feeder_of
from stratfed.centre.operator import RollingPlan
from stratfed.charging.fleet import Fleet
from stratfed.game.game import Game
from stratfed.game.rolling import Federation
from stratfed.home.building import build_homes, give_cars
from stratfed.meters.period import minute_of, period_until
from stratfed.meters.source import MeterSource
from stratfed.protocol.schedules import CarSchedule, write_charging_rows
from stratfed.report.folder import ResultFolder
from stratfed.report.wording import counted, plan_lines, session_notes
from stratfed.scenario import InputError, Scenario, load_scenario
from stratfed.scenario.idle import refuse_keys_of_defend
from stratfed.scenario.loading import Source

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


class PlanResult(Result):
    """A complete schedule for each car that is plugged in.

    Attributes:
        profiles: By home id, the payload of an OCPP 1.6 SetChargingProfile request.
    """

    command = "plan"

    def __init__(
        self,
        scenario: Scenario,
        federation: Federation,
        fleet: Fleet,
        plan: RollingPlan,
        evenly: bool = False,
    ) -> None:
        self.scenario = scenario
        self.federation = federation
        self.fleet = fleet
        self.plan = plan
        self.evenly = evenly
        homes = federation.homes
        self.ids = [own.home.id for own in homes]
        self._each_homes_kw = plan.of_each_home(plan.scheduled_kw, len(homes))
        self.profiles = {
            own.home.id: CarSchedule(own, own.sessions, charging_kw).as_ocpp()
            for own, charging_kw in zip(homes, self._each_homes_kw, strict=True)
            if len(own.sessions)
        }

    def to_frame(self) -> "DataFrame":
        """A row for each slot in which a car charges: `home`, `start` and `kw`."""
        from pandas import DataFrame

        rows = self.plan.sessions.charging_rows(self.plan.scheduled_kw)
        starts = self.federation.operator.timeline.wall_times(rows["step"])
        return DataFrame(
            {"home": np.array(self.ids)[rows["home"]], "start": starts, "kw": rows["kw"]}
        )

    def plot(self) -> "Figure":
        """The estimated load and the planned charging, until the last car leaves."""
        from stratfed.report.operation import plan_figure

        return plan_figure(self.federation.operator, self.plan)

    def as_json(self) -> dict[str, Any]:
        """See `Result.as_json`."""
        hours = self.federation.operator.timeline.hours
        homes = [
            {
                "id": own.home.id,
                "cost": own.tariff_cost(own.home.lie, charging_kw),
                "kwh": float(hours * charging_kw.sum()),
                "short_kwh": own.short_kwh,
                "ocpp": self.profiles.get(own.home.id),
            }
            for own, charging_kw in zip(self.federation.homes, self._each_homes_kw, strict=True)
        ]
        return {
            "at": str(self.federation.period.now),
            "evenly": self.evenly,
            "homes": homes,
            "notes": dict(self._notes),
        }

    def write(self, folder: ResultFolder) -> list[str]:
        """See `Result.write`."""
        from stratfed.report.page import Section, write_page

        rows = self.plan.sessions.charging_rows(self.plan.scheduled_kw)
        timeline = self.federation.operator.timeline
        write_charging_rows(folder.draft / "schedules.csv", self.ids, timeline, rows)
        (folder.draft / "ocpp").mkdir()
        for home, profile in self.profiles.items():
            (folder.draft / "ocpp" / f"{_file_name(home)}.json").write_text(
                json.dumps(profile, indent=1), "utf-8"
            )

        result = self.as_json()
        meters = [own.home.meter for own in self.federation.homes]
        kind = "home" if self.scenario.data.path else "synthetic home"
        dates = np.concatenate([meter.dates for meter in meters])
        newest = dates[dates < self.federation.period.dates[-1]].max()
        lines = plan_lines(result, self.scenario.data.timezone)
        if self.evenly:
            lines.append(self._about_even_charging(rows["kw"]))
        lines.append(f"{counted(len(meters), kind)}, read up to {newest}; {self.fleet.origin}.")
        lines += session_notes(self._notes)
        section = Section("The load ahead", figure=self.plot())
        write_page(folder.draft / "report.html", "Charging schedules", lines, [section])
        folder.finish(self.scenario, meters, result)
        return lines

    def _about_even_charging(self, powers_kw: Floats) -> str:
        min_kw = self.federation.operator.min_kw
        line = "Each car charges evenly until it leaves."
        if np.any(powers_kw < min_kw):
            line += f" Some draw less than cars.min_kw, {min_kw:g} kW, which a charger may refuse."
        return line

    @property
    def _notes(self) -> Counter[str]:
        return self.fleet.notes + self.federation.notes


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
    refuse_keys_of_defend(loaded)
    now = minute_of(at, loaded.data.timezone)
    homes = build_homes(loaded, source.meters_for(loaded), source)
    first_reading = min(home.meter.dates[0] for home in homes)
    if now.astype("M8[D]") < first_reading + loaded.model.min_days:
        raise InputError(
            f"--at {now} is too early: readings begin on {first_reading}, and a forecast needs "
            f"{counted(loaded.model.min_days, 'day')} of them."
        )
    period = period_until(now, first_reading)
    fleet = give_cars(loaded, homes, source, period.dates)
    feeder = feeder_of(loaded, [home.meter for home in homes], source)
    federation = Federation(loaded, homes, period, feeder)
    planned = federation.plans([home.lie for home in homes])[0]
    if evenly:
        planned = _spread_evenly(planned)
    return PlanResult(loaded, federation, fleet, planned, evenly)


def _spread_evenly(planned: RollingPlan) -> RollingPlan:
    """The same sessions, each at one power. As where `defend` judges it, there is no minimum."""
    sessions = planned.sessions
    even_kw = sessions.need / (sessions.stop - sessions.start)
    return planned._replace(scheduled_kw=sessions.by_row(even_kw))


def _file_name(home: str) -> str:
    """An id comes from a user's file, and must not lead out of the folder."""
    return quote(home, safe=" ").replace(".", "%2E")[:200]
