"""The messages of rolling operation. As in `messages`, each has a writer and a checking reader."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.charging.sessions import Sessions
from stratfed.home.statements import SessionClaims
from stratfed.meters.period import LONGEST_STAY_DAYS, REFIT_DAYS, Period
from stratfed.meters.timeline import Timeline
from stratfed.protocol.messages import ROUNDING, Arrays, BadReplyError, Values, checked
from stratfed.scenario import InputError
from stratfed.scenario.schema import MAX_DAYS

SESSION_FIELDS = "start", "stop", "need", "limit_kw"


def write_period(period: Period) -> Values:
    """The centre's period. Dates travel as days since 1970, and `now` as minutes."""
    values: Values = {
        "first": int(period.first.astype(np.int64)),
        "days": period.days,
        "refits": list(period.refits),
    }
    if period.now is not None:
        values["now"] = int(period.now.astype(np.int64))
    return values


def read_period(arrays: Arrays) -> Period:
    """A home refuses more refits than the calendar calls for: each would tell the centre more."""
    days = int(arrays["days"])
    refits = tuple(np.asarray(arrays["refits"]).tolist())
    if not 0 < days <= MAX_DAYS or len(refits) > 2 + days // REFIT_DAYS:
        raise InputError("The centre's period is too long, or has too many refits.")
    now = np.datetime64(int(arrays["now"]), "m") if "now" in arrays else None
    return Period(np.datetime64(int(arrays["first"]), "D"), days, refits, now)


def write_session_claims(claims: SessionClaims) -> Values:
    """A home's claims, and its earlier sessions."""
    values: Values = {"price": claims.price}
    for name in SESSION_FIELDS:
        values[name] = getattr(claims.sessions, name)
        values[f"past_{name}"] = getattr(claims.history, name)
    return values


def read_session_claims(
    arrays: Arrays, period: Period, timeline: Timeline, min_kw: float
) -> SessionClaims:
    """Claims that can all be met."""
    sessions = _sessions(arrays, "", timeline)
    if (sessions.start < period.first_step(timeline)).any() or (sessions.limit_kw < min_kw).any():
        raise BadReplyError("it claimed a session too early, or a charger below cars.min_kw")
    price = checked(arrays, "price", (int(sessions.edges[-1]),))
    return SessionClaims(sessions, _sessions(arrays, "past_", timeline), price)


def read_drawn(arrays: Arrays, scheduled_kw: Floats) -> Floats:
    """What a charger drew. A home that followed its schedule need not repeat it."""
    if "drawn_kw" not in arrays:
        return scheduled_kw
    drawn_kw = checked(arrays, "drawn_kw", scheduled_kw.shape)
    if (drawn_kw < 0).any():
        raise BadReplyError("its charger drew a negative power")
    return drawn_kw


def _sessions(arrays: Arrays, prefix: str, timeline: Timeline) -> Sessions:
    count = np.size(arrays.get(f"{prefix}start", []))
    start = checked(arrays, f"{prefix}start", (count,), whole=True)
    stop = checked(arrays, f"{prefix}stop", (count,), whole=True)
    need = checked(arrays, f"{prefix}need", (count,))
    limit_kw = checked(arrays, f"{prefix}limit_kw", (count,))
    steps = stop - start
    is_inside = (start >= 0) & (stop <= len(timeline))
    is_a_stay = (steps > 0) & (steps <= LONGEST_STAY_DAYS * timeline.slots)
    if not (is_inside & is_a_stay).all() or (start[1:] < stop[:-1]).any():
        raise BadReplyError("its sessions overlap, or lie outside the period")
    if (need < 0).any() or (need > limit_kw * steps * (1 + ROUNDING)).any():
        raise BadReplyError("its need cannot be met within its limits")
    return Sessions(np.zeros(count, int), start, stop, need, limit_kw)
