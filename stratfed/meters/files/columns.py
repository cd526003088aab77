"""What both shapes of table have: homes, channels and a unit."""

import math
import re
from collections.abc import Iterator

import numpy as np

from stratfed.arrays import Ints
from stratfed.meters.files import names
from stratfed.meters.files.table import Table
from stratfed.scenario import InputError
from stratfed.scenario.schema import MAX_HOMES, Data

STATED_ABOVE = re.compile(
    r"""(?: ^\W* (?:uom|units?(?:\ of\ measure)?) \W+ (k?wh?) \W*$
          | \b(?:readings|values|data|consumption|usage|energy|load)
            (?:\ are)? \ (?:in\ |\() (k?wh?)\b )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def groups(table: Table, data: Data) -> Iterator[tuple[str, str, str | None, Ints | slice]]:
    """For each home and channel: the home's id, the channel's text, its unit, and its rows."""
    home_column = id_column(table, data)
    ids, key = table.distinct_or(home_column, table.file.stem)
    if "" in ids and home_column is not None:
        row = (key == ids.index("")).argmax()
        raise table.cell_error(row, home_column, "no id. Fill it in, or remove the row.")
    check_homes(len(ids), table.source)
    channels, channel = _channels(table, data)
    unit_column = table.find_column(names.UNIT)
    units, unit = table.distinct_or(unit_column, "")
    shape = len(ids), len(channels), len(units)
    if len(channels) > 64 or len(units) > 16:
        raise table.header_error("it has too many different channels or units.")
    if math.prod(shape[1:]) > 1:
        key = (key * len(channels) + channel) * len(units) + unit
    for number, rows in _rows_by(key, math.prod(shape)):
        h, c, u = map(int, np.unravel_index(number, shape))
        if names.UNUSED not in map(names.kind_in, (units[u], channels[c])):
            if units[u] and unit_column is not None and not names.unit_in(units[u]):
                raise table.cell_error((unit == u).argmax(), unit_column, "not kWh, Wh, kW or W.")
            yield ids[h], channels[c], names.unit_in(units[u]) or names.unit_in(channels[c]), rows


def id_column(table: Table, data: Data) -> int | None:
    return table.column_for(data.columns.home, "data.columns.home", names.HOME)


def register_of(channel: str) -> str:
    """Numbered channels of one kind, such as CL1 and CL2, are added."""
    return "" if names.kind_in(channel) == names.CONSUMPTION else re.sub(r"\D", "", channel)


def _rows_by(key: Ints, count: int) -> Iterator[tuple[int, Ints | slice]]:
    order = None
    if (key[1:] < key[:-1]).any():
        order = np.argsort(key.astype(np.min_scalar_type(count)), kind="stable")
        key = key[order]
    edges = key.searchsorted(np.arange(count + 1, dtype=key.dtype))
    for number in np.flatnonzero(np.diff(edges)):
        rows = slice(edges[number], edges[number + 1])
        yield int(number), rows if order is None else order[rows]


def check_homes(count: int, source: object) -> None:
    if count > MAX_HOMES:
        raise InputError(f"{source} holds {count:,} homes; the limit is {MAX_HOMES:,}. Split it.")


def unit_of(table: Table, stated: str | None, data: Data) -> str | None:
    """The file's word, else the scenario's. None if both are silent."""
    above = {names.unit_in("".join(found)) for found in STATED_ABOVE.findall(table.preamble)}
    stated = stated or (above.pop() if len(above) == 1 and not data.unit else None)
    return agreed_unit(stated, data, table.source)


def agreed_unit(stated: str | None, data: Data, source: str) -> str | None:
    if stated and data.unit and stated != data.unit:
        raise InputError(f"{source} is in {stated}, but data.unit is {data.unit}. Omit it.")
    return stated or data.unit


def _channels(table: Table, data: Data) -> tuple[list[str], Ints]:
    column = table.column_for(data.columns.channel, "data.columns.channel", names.CHANNEL)
    is_certain = column is not None
    column = column if is_certain else table.find_column(names.WEAK_CHANNEL)
    texts, codes = table.distinct_or(column, "")
    unknown = [code for code, text in enumerate(texts[:65]) if not names.kind_in(text)]
    if not unknown:
        return texts, codes
    is_certain |= len(unknown) < len(texts[:65])
    if column is not None and is_certain and (len(texts) > 1 or data.columns.channel):
        problem = "unknown channel. Use consumption (GC), controlled load (CL) or solar (GG)."
        raise table.cell_error((codes == unknown[0]).argmax(), column, problem)
    return table.distinct_or(None, "")
