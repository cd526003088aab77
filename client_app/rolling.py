"""A home's answers in rolling operation. One exchange carries a whole period."""

from pathlib import Path

import numpy as np

from client_app.consent import agreed_models
from stratfed.home.home import Home
from stratfed.home.operating import OperatingHome
from stratfed.protocol.messages import Arrays, Values, write_report
from stratfed.protocol.rolling import read_period, write_session_claims
from stratfed.protocol.standing import Standing, write_plan


def dates(home: Home, request: Arrays) -> Values:
    """The dates that it has. A study of the past needs their prices too."""
    own = home.meter.dates if request["is_a_plan"] else home.priced_dates
    return {"dates": own.astype(np.int64)}


def report(home: Home, request: Arrays) -> Values:
    """Its parameters at each refit, with its noise."""
    operating = OperatingHome(home, read_period(request))
    return write_report(operating.report(home.lie), home.scenario)


def claim(home: Home, request: Arrays, folder: Path | None) -> Values:
    """Its sessions, and the code of each day's forecast."""
    operating = _operating(home, request, folder)
    models = agreed_models(home, request, refits=len(operating.period.refits))
    codes = np.stack([operating.codes(refits, home.lie) for refits in models])
    return write_session_claims(operating.claim(home.lie)) | {"codes": codes}


def bill(home: Home, request: Arrays, folder: Path | None) -> Values:
    """Take its schedule, (draws, rows), and say what that cost it and whether it was followed."""
    operating = _operating(home, request, folder)
    period = operating.period
    scheduled_kw = request["charging_kw"]
    drawn_kw = np.stack([operating.draw(home.lie, own_kw) for own_kw in scheduled_kw])
    cost = np.mean([operating.tariff_cost(home.lie, own_kw) for own_kw in drawn_kw])
    if period.now is not None and folder:
        write_plan(folder, operating, scheduled_kw[0])
        return {"cost": cost, "short_kwh": operating.short_kwh}
    reply: Values = {"cost": cost / period.operating_days}
    if not np.array_equal(drawn_kw, scheduled_kw):
        reply["drawn_kw"] = drawn_kw
    return reply


def _operating(home: Home, request: Arrays, folder: Path | None) -> OperatingHome:
    period = read_period(request)
    standing = Standing.read(folder) if folder and period.now is not None else None
    if standing and home.driver:
        timeline = period.timeline(home.scenario)
        home.driver = standing.applied_to(home.driver, period.first_step(timeline), timeline)
    return OperatingHome(home, period)
