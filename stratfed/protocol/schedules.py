"""Schedules as they leave stratfed: CSV rows, and OCPP 1.6 charging profiles."""

import csv
import math
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from stratfed.arrays import Floats
from stratfed.charging.sessions import Sessions
from stratfed.home.operating import OperatingHome
from stratfed.meters.timeline import Timeline
from stratfed.text import inert

DECIMALS = 9
"""Of a kW: further digits are rounding error."""
ROWS_PER_BATCH = 2**16
WATTS_PER_KW = 1000
SECONDS_PER_HOUR = 3600


def write_charging_rows(path: Path, ids: list[str], timeline: Timeline, rows: np.ndarray) -> None:
    """Write home,start,kw for each of `rows`, which are records of `CHARGING_ROW`."""
    names = np.array([inert(home) for home in ids], object)
    stamps = np.array(timeline.stamps(np.arange(len(timeline))), object)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["home", "start", "kw"])
        for first in range(0, len(rows), ROWS_PER_BATCH):
            some = rows[first : first + ROWS_PER_BATCH]
            powers_kw = some["kw"].round(DECIMALS).tolist()
            writer.writerows(zip(names[some["home"]], stamps[some["step"]], powers_kw, strict=True))


@dataclass(frozen=True)
class CarSchedule:
    """A plugged-in car's whole schedule, from the minute of a plan until it leaves."""

    home: OperatingHome
    session: Sessions
    """Its one session, from the first whole slot of the plan."""
    charging_kw: Floats
    """For each of that session's steps."""
    lead_in_kw: float = 0.0
    """Until that first slot: what an earlier plan set for the slot that is under way."""

    @property
    def kwh(self) -> float:
        """The energy scheduled."""
        return float(self.charging_kw.sum() * self.home.timeline.hours)

    def as_ocpp(self) -> dict[str, Any]:
        """The payload of a SetChargingProfile request, for the transaction on connector 1."""
        timeline = self.home.timeline
        step_s = round(timeline.hours * SECONDS_PER_HOUR)
        assert self.home.period.now is not None
        lead_in_s = timeline.minutes_to_next_step(self.home.period.now) * 60
        begins = timeline.instant(int(self.session.start[0])) - timedelta(seconds=lead_in_s)

        # Without the lead-in, a charger would be free to draw full power until the first slot.
        periods = [{"startPeriod": 0, "limit": _watts(self.lead_in_kw)}] if lead_in_s else []
        for number, power_kw in enumerate(self.charging_kw):
            if not periods or _watts(power_kw) != periods[-1]["limit"]:
                start_s = lead_in_s + number * step_s
                periods.append({"startPeriod": start_s, "limit": _watts(power_kw)})
        return {
            "connectorId": 1,
            "csChargingProfiles": {
                "chargingProfileId": 1,  # always the same, so that a new plan replaces the last
                "stackLevel": 0,
                "chargingProfilePurpose": "TxProfile",
                "chargingProfileKind": "Absolute",
                "chargingSchedule": {
                    "startSchedule": begins.isoformat(),
                    "duration": lead_in_s + len(self.charging_kw) * step_s,
                    "chargingRateUnit": "W",
                    "chargingSchedulePeriod": periods,
                },
            },
        }


def _watts(power_kw: float) -> int:
    """Rounded up, so that no car ends short."""
    return math.ceil(round(power_kw * WATTS_PER_KW, 3))
