"""AEMO's NEM12, through nemreader's row parsers.

Its file parser skips a short row, cuts a long one, and logs readings, so the loop is ours.
"""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from stratfed.meters.files import names
from stratfed.meters.files.columns import agreed_unit
from stratfed.meters.files.days import Part, is_wanted
from stratfed.meters.files.readings import LARGEST, in_kw
from stratfed.meters.slots import MINUTES
from stratfed.scenario import InputError
from stratfed.scenario.schema import Data

START = re.compile(rb'(?m)^"?(?:100"?([,;\t])"?nem1|200"?([,;\t]).*\n+"?300\b)', re.IGNORECASE)
QUALITY = re.compile(r"[AEFNSV](\d\d)?", re.IGNORECASE)


def is_nem12(content: bytes) -> bool:
    return bool(START.search(content[:4096].removeprefix(b"\xef\xbb\xbf")))


def read_nem12(text: str, source: str, data: Data) -> Iterator[Part]:
    from nemreader import nem_reader

    start = START.search(text[:4096].encode())
    separator = (start[1] or start[2]).decode() if start else ","
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=separator)
    streams: dict[tuple[str, str, str, int], list[tuple[Any, np.ndarray]]] = {}
    imports: dict[str, set[str]] = {}
    stream: Any = None
    days: list[tuple[Any, np.ndarray]] = []
    try:
        for row in ([cell.strip() for cell in row] for row in rows):
            record = row[0] if row else ""
            if record == "200":
                stream = nem_reader.parse_200_row(row)
                key = stream.nmi, stream.nmi_suffix.upper(), stream.uom, stream.interval_length
                days = streams.setdefault(key, [])
                listed = re.findall(r"E\w", stream.nmi_configuration.upper() + key[1])
                imports.setdefault(stream.nmi, set()).update(listed)
            elif record == "300":
                if not (date := nem_reader.parse_datetime(row[1])):
                    raise ValueError
                days.append((np.datetime64(date.date()), _readings(row, stream.interval_length)))
            elif record == "400":
                padded = [*row, "", ""]
                first, last, quality, *_ = nem_reader.parse_400_row(padded, stream.interval_length)
                if not QUALITY.fullmatch(quality):
                    raise ValueError
                days[-1][1][first - 1 : last] *= np.nan if quality.upper() == "N" else 1
            elif any(row) and record not in ("100", "500", "900") and (stream or record == "250"):
                raise ValueError
    except InputError as error:
        raise InputError(f"{source}, line {rows.line_num}: {error}") from None
    except (ValueError, IndexError, AttributeError, ZeroDivisionError, csv.Error):
        raise InputError(
            f"{source}, line {rows.line_num}: not a valid NEM12 record. Correct or remove it."
        ) from None
    yield from _parts(streams, imports, source, data)


def _readings(row: list[str], minutes: int) -> np.ndarray:
    count = next(n for n, cell in enumerate([*row[2:], "A"]) if QUALITY.fullmatch(cell))
    if count * minutes != MINUTES:
        raise InputError(
            f"it has {count} readings, but its 200 record states an interval of {minutes} minutes. "
            "Correct that record, or export the file again."
        )
    values = np.array([cell.replace(",", ".") or "nan" for cell in row[2 : 2 + count]], float)
    if (np.abs(values) > LARGEST).any():
        raise ValueError
    return values * np.nan if row[2 + count].upper() == "N" else values  # N: null data


def _parts(streams: dict, imports: dict[str, set[str]], source: str, data: Data) -> Iterator[Part]:
    for (nmi, suffix, uom, _), days in streams.items():
        kind = {"E": names.CONTROLLED, "B": names.SOLAR}.get(suffix[:1], names.UNUSED)
        kind = names.CONSUMPTION if suffix == min(imports[nmi], default="") else kind
        if not days or not is_wanted(kind, data):
            yield Part.unused(nmi, suffix, kind)
            continue
        if not (unit := agreed_unit(names.unit_in(uom), data, source)):
            raise InputError(f"{source}: channel {suffix} has no known unit. Set data.unit.")
        dates, values = map(np.array, zip(*days, strict=True))
        load_kw, said = in_kw(values, unit, source)
        yield Part(nmi, kind, dates, load_kw, f"NEM12 channel {suffix}; {said}", register=suffix)
