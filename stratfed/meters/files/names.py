"""What the names in a header, and a channel column's values, say."""

import re
from functools import lru_cache

from stratfed.meters.files.table import plain_name
from stratfed.meters.slots import MINUTES_PER_HOUR

# The kinds of channel.
CONSUMPTION = "consumption"
CONTROLLED = "controlled load"
SOLAR = "solar"
UNUSED = "unused"

# What exports call each column, the likeliest name first.
HOME = (
    "customer",
    "customer id",
    "home",
    "home id",
    "household",
    "household id",
    "house",
    "house id",
    "lclid",
    "nmi",
    "mprn",
    "mpan",
    "icp",
    "site",
    "site id",
    "meter",
    "meter id",
    "meter number",
    "id",
)
CHANNEL = ("consumption category", "channel", "read type", "con/gen", "direction", "suffix")
WEAK_CHANNEL = ("type", "register", "category")
"""Names that as often mean something other than a channel."""
UNIT = ("unit", "units", "uom", "unit of measure")

# Patterns for `says`. In a dict, the first entry that matches wins.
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
VALUE_WORDS = "value|readings?|energy|power|quantity|net"
NOT_VALUE_WORDS = (
    "id|type|date|time|category|quality|flag|status|cost|price|rate|capacity|start|end"
)
START_WORDS = "start(s|ing)?|starttime|from|begin(ning)?"
END_WORDS = "end(s|ing)?|endtime|to|until|settlement ?date"

CAMEL_CASE_JOINT = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
"""It follows two small letters, so that kWh stays one word."""
TIME_LABEL = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::00)? ?(?P<am_pm>am|pm)?"
    r"(?: ?(?:-|\u2013|to) ?\d\d?:[0-5]\d(?::00)? ?(?:am|pm)?)?"  # the end of a range
    r"(?: \(?k?wh?\)?)?"  # a unit
)
NOON_HOUR = 12


def says(name: str, words: str) -> bool:
    """Whether any of `words`, a pattern, stands alone in the name. camelCase counts as words."""
    spaced = plain_name(CAMEL_CASE_JOINT.sub(" ", name))
    return bool(re.search(rf"(?<![a-z])(?:{words})(?![a-z])", spaced))


@lru_cache
def kind_in(name: str) -> str | None:
    """The kind of channel that a name mentions, if any."""
    return _first_said(name, KINDS)


@lru_cache
def unit_in(name: str) -> str | None:
    """The unit that a name mentions, such as "kWh", if any."""
    return _first_said(name, UNITS)


def _first_said(name: str, words_of: dict[str, str]) -> str | None:
    for meaning, words in words_of.items():
        if says(name, words):
            return meaning
    return None


def is_value(name: str) -> bool:
    """Whether a column holds readings, in a table with one row per reading."""
    sounds_like_one = kind_in(name) or unit_in(name) or says(name, VALUE_WORDS)
    return bool(sounds_like_one) and not says(name, NOT_VALUE_WORDS)


def marks_end(name: str) -> bool | None:
    """Whether a time column marks intervals' ends; None if its name does not say."""
    if says(name, START_WORDS):
        return False
    if says(name, END_WORDS):
        return True
    return None


def minute_of(label: str) -> int | None:
    """The minute of the day in a column's label: a time, or the start of 00:00 - 00:30."""
    match = TIME_LABEL.fullmatch(label.lower())
    if match is None:
        return None
    return clock_minute(match["hour"], match["minute"], match["am_pm"])


def clock_minute(hour: str, minute: str, am_pm: str | None) -> int:
    """Minutes from midnight. `am_pm` is None on a 24-hour clock."""
    hours = int(hour)
    if am_pm:
        hours %= NOON_HOUR  # 12 am is midnight
    if am_pm == "pm":
        hours += NOON_HOUR
    return hours * MINUTES_PER_HOUR + int(minute)
