"""What the names in a header, and a channel column's values, say."""

import re
from functools import lru_cache

from stratfed.meters.files.table import plain_name

CONSUMPTION, CONTROLLED, SOLAR, UNUSED = "consumption", "controlled load", "solar", "unused"
HOME = [
    *("customer", "customer id", "home", "home id", "household", "household id", "house"),
    *("house id", "lclid", "nmi", "mprn", "mpan", "icp", "site", "site id"),
    *("meter", "meter id", "meter number", "id"),
]
CHANNEL = ["consumption category", "channel", "read type", "con/gen", "direction", "suffix"]
WEAK_CHANNEL = "type", "register", "category"
UNIT = "unit", "units", "uom", "unit of measure"
CLOCK = r"(\d\d?):([0-5]\d)(?::00)? ?(am|pm)?"
KINDS = {
    UNUSED: r"reactive|k?varh?|kvah?|gas|therms?|m3|ccf|^[qk]\d$",
    CONTROLLED: r"cl\d?|controlled|^e[2-9]$",
    SOLAR: r"gg|generation|generated|exports?|solar|pv|feed.?in|received|^b\d$",
    CONSUMPTION: r"gc|consumption|consumed|imports?|usage|general|delivered|load|^e1$",
}
UNITS = {
    "kWh": "k ?w ?h(rs?)?|kilo ?watt.?hours?",
    "MWh": "m ?wh",
    "Wh": "w ?h|watt.?hours?",
    "kW": "k ?w|kilo ?watts?",
    "MW": "mw",
    "W": "w|watts?",
}


def says(name: str, words: str) -> bool:
    """Whether any of `words`, a pattern, stands alone in the name. camelCase counts as words."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return bool(re.search(rf"(?<![a-z])(?:{words})(?![a-z])", plain_name(spaced)))


@lru_cache
def kind_in(name: str) -> str | None:
    return next((kind for kind, words in KINDS.items() if says(name, words)), None)


@lru_cache
def unit_in(name: str) -> str | None:
    return next((unit for unit, words in UNITS.items() if says(name, words)), None)


def is_value(name: str) -> bool:
    """Of a table with one row per reading."""
    other = "id|type|date|time|category|quality|flag|status|cost|price|rate|capacity|start|end"
    named = (
        kind_in(name) or unit_in(name) or says(name, "value|readings?|energy|power|quantity|net")
    )
    return bool(named) and not says(name, other)


def marks_end(name: str) -> bool | None:
    """Whether a time column marks intervals' ends; None if its name does not say."""
    if says(name, "start(s|ing)?|starttime|from|begin(ning)?"):
        return False
    return says(name, "end(s|ing)?|endtime|to|until|settlement ?date") or None


def minute_of(label: str) -> int | None:
    """Of a day-row column: a clock time, or the start of a range such as 00:00 - 00:30."""
    match = re.fullmatch(rf"{CLOCK}(?: ?(?:-|\u2013|to) ?{CLOCK})?(?: \(?k?wh?\)?)?", label.lower())
    return None if match is None else clock_minute(*match.group(1, 2, 3))


def clock_minute(hour: str, minute: str, half: str | None) -> int:
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    return 60 * hours + int(minute)
