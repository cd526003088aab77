"""The driver's page and the operator's. They are plain HTML, and fetch nothing."""

from datetime import datetime
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import jinja2

from stratfed.home.planned import warnings_of
from stratfed.live.drivers import DAY_S
from stratfed.live.handing_out import offered_profile
from stratfed.live.record import Load
from stratfed.live.service import Service
from stratfed.live.site import SILENT_S, Site
from stratfed.live.station import Station

WARNED_FROM_KWH = 0.5
CHART_WIDTH, CHART_HEIGHT = 720, 200
HOURS_A_TICK = 4
HELD_S = 600
"""In the chart, a load stands this long at most. A longer gap shows that the service was down."""
ROUNDING_KW = 0.05


class Block(NamedTuple):
    """Charging without a pause."""

    start: float
    end: float
    highest_kw: float


def driver_page(
    site: Site, station: Station, now: float, month: dict[str, Any], problem: str = ""
) -> str:
    """It shows one home's car alone. `month` is as `bills.totals` gives it."""
    stay = station.stay
    wish = stay.wish if stay else site.next_wish(station, now)
    form = wish
    if wish.ready_by <= now:
        last_stated = site.record.last_stated(station.home)
        form = site.drivers.usual_wish(station.place, now, last_stated, site.zone)
    return _render(
        "driver.html",
        site,
        station=station,
        wish=wish,
        form=form,
        is_late=wish.ready_by <= now,
        blocks=_blocks(station, now),
        warning=_warning(station, now),
        month=month,
        now=now,
        problem=problem,
    )


def operator_page(service: Service, refresh_s: int) -> str:
    """The load against the limit, the alarms, and every charger."""
    site = service.site
    now = service.clock()
    loads = site.record.loads(now - DAY_S)
    return _render(
        "operator.html",
        site,
        now=now,
        load=site.load(now),
        limit_kw=site.scenario.centre.limit_kw,
        alarms=alarms(service, loads, now),
        chart=_chart(site, loads, now),
        stations=[(own, _state(own, now)) for own in site.stations.values()],
        vendors={home: own.link.vendor for home, own in service.connections.items()},
        refresh_s=refresh_s,
    )


def alarms(service: Service, loads: list[Load], now: float) -> list[str]:
    """What an operator should look into, the gravest first."""
    site = service.site
    found = []
    limit_kw = site.scenario.centre.limit_kw
    over = [own for own in loads if limit_kw and own.total_kw > limit_kw + ROUNDING_KW]
    if over:
        highest = max(over, key=lambda own: own.total_kw)
        last_at = datetime.fromtimestamp(60 * over[-1].minute, site.zone)
        found.append(
            f"The load was over the limit in the last day, by up to "
            f"{highest.total_kw - (limit_kw or 0):.1f} kW, and last at {last_at:%H:%M}."
        )
    if site.scenario.centre.live_meter and site.homes_kw(now) is None:
        state = f"been silent for over {SILENT_S} s" if site.feeder else "sent nothing yet"
        found.append(f"The meter has {state}, so the limit is held from forecasts.")
    found += service.problems.by_topic.values()
    for station in site.stations.values():
        if trouble := _trouble(station):
            found.append(f"The charger of {station.home} {trouble}.")
    forecasts = [site.forecasts.get(home) for home in site.stations]
    absent = sum(not own or own.made_on < site.today.date for own in forecasts)
    if absent:
        found.append(f"{absent} of {len(forecasts)} homes have no forecast for today.")
    if unpriced := sum(not own or own.prices is None for own in forecasts):
        found.append(f"{unpriced} of {len(forecasts)} homes have told no tariff, and get no bill.")
    return found + warnings_of(site.today.ages)


def _trouble(station: Station) -> str:
    stay = station.stay
    if not station.is_online:
        return "is offline" if station.defaults.sent or stay else ""
    if stay and stay.profiles.rejections:
        return "rejects its limit, and counts as uncontrolled load"
    if stay and stay.is_uncontrolled:
        return "disobeys its limit, and counts as uncontrolled load"
    if station.defaults.rejections:
        return "rejects its default, and would have no limit if this service stopped"
    return "reports a fault" if station.status == "Faulted" else ""


def _state(station: Station, now: float) -> str:
    stay = station.stay
    if not station.is_online:
        return "Offline" if _trouble(station) else "Never connected"
    if not stay:
        return "No car"
    if stay.is_uncontrolled:
        return "Uncontrolled"
    if stay.is_resting:
        return "Full or paused"
    return "Charging" if stay.standing and stay.standing.at(now) else "Waiting"


def _warning(station: Station, now: float) -> str:
    stay = station.stay
    if not station.is_online:
        return "Your charger is offline. It keeps to its last plan, so your car may be short."
    if not stay:
        return ""
    if stay.is_uncontrolled:
        return "Your charger is not following its plan. Your car may be short, and cost more."
    is_short = stay.short_kwh >= WARNED_FROM_KWH and stay.wish.ready_by > now
    if is_short and not stay.is_resting:
        return f"Your car will be short by about {stay.short_kwh:.1f} kWh. A later time would help."
    return ""


def _blocks(station: Station, now: float) -> list[Block]:
    stay = station.stay
    if not stay or stay.is_resting:
        return []
    profile = stay.standing
    if stay.offer and station.is_controlled:
        profile = offered_profile(station)
    ahead = [Block(*own) for own in (profile.periods() if profile else []) if own[1] > now]
    blocks = []
    for is_on, group in groupby(ahead, key=lambda block: block.highest_kw > 0):
        periods = list(group)
        if is_on:
            highest_kw = stay.battery.draws_kw(max(own.highest_kw for own in periods))
            blocks.append(Block(max(periods[0].start, now), periods[-1].end, highest_kw))
    return blocks


def _chart(site: Site, loads: list[Load], now: float) -> dict[str, Any]:
    """The last day, or less while the record is younger, as SVG paths."""
    since = min(60 * loads[0].minute if loads else now, now - DAY_S / 2)
    limit_kw = site.scenario.centre.limit_kw or 0
    top_kw = 1.15 * max([1, limit_kw, *(own.total_kw for own in loads)])

    def x(time: float) -> float:
        return round(CHART_WIDTH * (time - since) / (now - since), 1)

    def y(load_kw: float) -> float:
        return round(CHART_HEIGHT * (1 - max(load_kw, 0) / top_kw), 1)

    total = homes = ""
    ends = [*(60 * own.minute for own in loads[1:]), now]
    for load, end in zip(loads, ends, strict=False):
        start = 60 * load.minute
        bar = f"M{x(start)} {CHART_HEIGHT}V{{}}H{x(min(end, start + HELD_S))}V{CHART_HEIGHT}"
        total += bar.format(y(load.total_kw))
        homes += bar.format(y(load.total_kw - load.cars_kw))
    hours = range(int(since // 3600) + 1, int(now // 3600) + 1)
    times = [datetime.fromtimestamp(3600 * hour, site.zone) for hour in hours]
    ticks = [(x(own.timestamp()), f"{own:%H:%M}") for own in times if own.hour % HOURS_A_TICK == 0]
    return {"total": total, "homes": homes, "limit": y(limit_kw), "ticks": ticks}


def _render(name: str, site: Site, **values: Any) -> str:
    def when(time: float, form: str = "%a %H:%M") -> str:
        return datetime.fromtimestamp(time, site.zone).strftime(form)

    currency = site.scenario.clients.currency
    return _templates().get_template(name).render(when=when, currency=currency, **values)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader(__package__, "templates")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True)
