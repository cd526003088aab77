"""Each home's statement for a month, from what its charger metered.

A session belongs to the month in which it began. It is billed through a study's `Ledger`.
"""

from collections import defaultdict
from datetime import date, datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from stratfed.arrays import Floats
from stratfed.charging.billing import Ledger, billing_of
from stratfed.charging.charger import WATTS_A_KW
from stratfed.charging.profile import FOREVER, SECONDS_AN_HOUR
from stratfed.live.allowance import GRACE_S, VOLTAGE_SWING, as_sent, with_all_doubt
from stratfed.live.drivers import DAY_S, fitting_kwh
from stratfed.live.record import Record, Session, Wish
from stratfed.meters.timeline import Timeline
from stratfed.scenario import Scenario
from stratfed.scenario.stages import is_users

COUNTS_FROM_KWH = 0.2
"""Wishes under which a car drew less, all together, are taken to have been replaced at once."""
PLAUSIBLE_POWER = 4
"""A reading is false if it needs more than this many times the charger's stated power."""


class Metered(NamedTuple):
    """A session, as far as it is known."""

    session: Session
    times: Floats
    """(readings,): rising, from its start to its end or its latest reading."""
    kwh: Floats
    """(readings,): what it had drawn by then."""
    wish: Wish
    """The earliest time and the most energy among the wishes under which it drew."""


class Line(NamedTuple):
    """Money is None for a home whose tariff the centre does not have."""

    metered: Metered
    tariff_cost: float | None
    bill: float | None


def metered_sessions(record: Record, home: str, since: float, until: float) -> list[Metered]:
    """A home's that began between two times."""
    sessions = record.sessions("home = ? AND plug_in >= ? AND plug_in < ?", home, since, until)
    return [_metered(record, session) for session in sessions]


def statements(record: Record, month: date, only: str | None = None) -> dict[str, list[Line]]:
    """By home, a line for each session. `month` is its first day."""
    settings = record.settings()
    zone = ZoneInfo(settings["zone"])
    next_month = (month + timedelta(days=31)).replace(day=1)
    since, until = (
        datetime(own.year, own.month, 1, tzinfo=zone).timestamp() for own in (month, next_month)
    )
    homes = record.homes()
    if only is not None:  # a user's billing may look at every home's sessions
        own_sessions = record.sessions("home = ? AND plug_in >= ?", only, since)
        if not any(is_users(own.contract.billing) for own in own_sessions):
            homes = [only]
    each = {home: metered_sessions(record, home, since, until) for home in homes}
    last = max((own.times[-1] for sessions in each.values() for own in sessions), default=since)
    timeline = Timeline(
        np.datetime64(month), int((last - since) // DAY_S) + 2, settings["slots"], settings["zone"]
    )

    lines = {}
    by_contract = defaultdict(list)
    for place, (home, sessions) in enumerate(each.items()):
        prices = record.prices(home, month) if sessions else None
        price = timeline.along(prices.on(timeline.dates)) if prices else None
        for own in sessions:
            lines[own.session.id] = Line(own, None, None)
            if price is not None:
                contract = own.session.contract
                ledger = _ledger(record, own, place, timeline, price)
                by_contract[contract.billing, contract.reward].append((own, ledger))
    for (billing, reward), entries in by_contract.items():
        scenario = Scenario().replaced({"centre.billing": billing, "centre.reward": reward})
        ledger = _joined([ledger for _, ledger in entries])
        money = zip(
            ledger.tariff_cost().tolist(), billing_of(scenario)(ledger).tolist(), strict=True
        )
        for (own, _), (tariff_cost, bill) in zip(entries, money, strict=True):
            lines[own.session.id] = Line(own, tariff_cost, bill)
    return {home: [lines[own.session.id] for own in sessions] for home, sessions in each.items()}


def totals(lines: list[Line]) -> dict[str, float | None]:
    """Their `kwh`, `bill` and `tariff_cost`."""
    is_priced = all(line.bill is not None for line in lines)
    return {
        "kwh": float(sum(line.metered.kwh[-1] for line in lines)),
        "bill": float(sum(line.bill or 0 for line in lines)) if is_priced else None,
        "tariff_cost": float(sum(line.tariff_cost or 0 for line in lines)) if is_priced else None,
    }


def _metered(record: Record, session: Session) -> Metered:
    following = _following(record, session) if session.plug_out is None else None
    times, wh = _readings(record, session)
    hours = (times - session.plug_in + GRACE_S) / SECONDS_AN_HOUR
    most_wh = PLAUSIBLE_POWER * session.contract.charger.max_kw * hours * WATTS_A_KW
    plausible_wh = wh[wh - session.start_wh <= most_wh]
    last_wh = plausible_wh[-1] if len(plausible_wh) else session.start_wh
    stop_wh = max(session.stop_wh or 0, last_wh)  # a Stop's register may be stale, or reset

    end = _last_seen(record, session)
    if following and following.start_wh > session.start_wh:  # which shows the lost end's energy
        if following.start_wh > stop_wh and not session.car["gone_at"]:
            end = following.plug_in
        stop_wh = following.start_wh

    end = max(end, session.plug_in + 1)
    is_inside = (times > session.plug_in) & (times < end) & (wh <= stop_wh)
    times = np.concatenate([[session.plug_in], times[is_inside], [end]])
    wh = np.concatenate([[session.start_wh], wh[is_inside], [stop_wh]])
    kwh = (np.maximum.accumulate(wh) - session.start_wh) / WATTS_A_KW
    return Metered(session, times, kwh, _counted_wish(record, session, times, kwh))


def _following(record: Record, session: Session) -> Session | None:
    where = "home = ? AND connector = ? AND (plug_in, id) > (?, ?)"
    later = record.sessions(where, session.home, session.connector, session.plug_in, session.id)
    return later[0] if later else None


def _readings(record: Record, session: Session) -> tuple[Floats, Floats]:
    """Times and registers. One below the session's start says nothing of what was drawn."""
    until = session.plug_out
    if until is None:
        following = _following(record, session)
        until = following.plug_in if following else FOREVER
    times, wh = record.readings(session.id).T
    is_its_own = (times <= until) & (wh >= session.start_wh)
    return times[is_its_own], wh[is_its_own]


def _last_seen(record: Record, session: Session) -> float:
    """If its end was lost: when its charger said that the car had gone, or its last reading."""
    if end := session.plug_out or session.car["gone_at"]:
        return float(end)
    times, _ = _readings(record, session)
    return float(times.max(initial=session.plug_in))


def _counted_wish(record: Record, session: Session, times: Floats, kwh: Floats) -> Wish:
    """A wish holds until its charger accepts a profile that was sent after it was replaced."""
    wishes = record.wishes(session.home, session.id)
    if len(wishes) == 1:
        return wishes[0]
    sent = record.profiles(session.home, session.id)
    accepted = [own for own in sent if own.is_accepted]
    sent_at = [own.sent_at for own in accepted]
    answered_at = np.array([*(own.answered_at for own in accepted), FOREVER], float)
    starts = [wish.at for wish in wishes]
    ends = answered_at[np.searchsorted(sent_at, [*starts[1:], FOREVER])]
    drawn_kwh = np.interp(ends, times, kwh) - np.interp(starts, times, kwh)

    # What it drew by the grace that follows a wish, it drew under that wish.
    grace = np.array([ends, ends + GRACE_S])
    in_grace_kwh = np.diff(np.interp(grace, times, kwh), axis=0)[0]
    offered_kwh = np.diff(as_sent(sent, times[0], times[-1]).kwh_by(grace), axis=0)[0]
    drawn_kwh += (in_grace_kwh - VOLTAGE_SWING * offered_kwh).clip(min=0)

    least_first = drawn_kwh.argsort(kind="stable")
    places = least_first[drawn_kwh[least_first].cumsum() > COUNTS_FROM_KWH]
    counted = [wishes[place] for place in sorted(places)] or wishes[-1:]
    earliest = min(counted, key=lambda wish: wish.ready_by)
    return earliest._replace(kwh=max(own.kwh for own in counted))


def _ledger(
    record: Record, metered: Metered, home: int, timeline: Timeline, price: Floats
) -> Ledger:
    session, times, _, wish = metered
    first_s = timeline.instant(0).timestamp()
    start = int((times[0] - first_s) // timeline.step_s)
    stop = int(-((first_s - times[-1]) // timeline.step_s))
    edges = (first_s + timeline.step_s * np.arange(start, stop + 1)).clip(times[0], times[-1])

    # Between two readings, energy goes where it was offered, then where it may have been.
    sent = record.profiles(session.home, session.id)
    grid = np.union1d(times, edges)
    offered_kwh = VOLTAGE_SWING * np.diff(as_sent(sent, times[0], times[-1]).kwh_by(grid))
    most = with_all_doubt(session, sent, times[0], times[-1])
    doubtful_kwh = np.maximum(np.diff(most.kwh_by(grid)) - offered_kwh, 0)
    stretch = times.searchsorted(grid[:-1], side="right") - 1
    left_kwh = np.diff(metered.kwh)
    drawn_kwh = np.zeros(len(stretch))
    for room_kwh in offered_kwh, doubtful_kwh, np.diff(grid) * (1 + metered.kwh[-1]) * 1e9:
        in_stretch_kwh = np.bincount(stretch, room_kwh, len(left_kwh))
        used_kwh = np.minimum(left_kwh, in_stretch_kwh)
        drawn_kwh += room_kwh * (used_kwh / in_stretch_kwh.clip(min=1e-300))[stretch]
        left_kwh = left_kwh - used_kwh

    charger = session.contract.charger
    offered_until = min(wish.ready_by, _last_seen(record, session))
    hours_offered = np.diff(edges.clip(max=offered_until)) / SECONDS_AN_HOUR
    slot = edges.searchsorted(grid[:-1], side="right") - 1
    return Ledger(
        hours=timeline.hours,
        home=np.array([home]),
        claimed_kwh=np.array([fitting_kwh(charger, session.plug_in, wish)]),
        edges=np.array([0, stop - start]),
        step=np.arange(start, stop),
        price=price[start:stop],
        offered_kw=charger.max_kw * hours_offered / timeline.hours,
        scheduled_kw=np.diff(most.kwh_by(edges)) / timeline.hours,
        drawn_kw=np.bincount(slot, drawn_kwh, stop - start) / timeline.hours,
    )


def _joined(ledgers: list[Ledger]) -> Ledger:
    names = [name for name in vars(ledgers[0]) if name not in ("hours", "edges")]
    arrays = {name: np.concatenate([getattr(own, name) for own in ledgers]) for name in names}
    edges = np.append(0, np.cumsum([len(own.step) for own in ledgers]))
    return Ledger(hours=ledgers[0].hours, edges=edges, **arrays)
