"""From a meter file to complete days: open it, find its table, understand it, assemble days."""

from pathlib import Path

from stratfed.meters import day_rows
from stratfed.meters.days import complete_days
from stratfed.meters.delimited import parse_table
from stratfed.meters.meter import Meter
from stratfed.scenario import InputError


def read_meters(path: Path, unit: str | None = None) -> list[Meter]:
    """Every home in the file, in the file's order and at its own interval.

    A home whose days were all left out is returned with none.
    """
    table = parse_table(_read_text(path), str(path), day_rows.is_header, day_rows.is_reading)
    if table is None:
        raise InputError(f"{path}: no header found. {day_rows.EXPECTED_HEADER}")
    return complete_days(day_rows.read_days(table, unit))


def _read_text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a CSV meter file.") from None
    if not text or text.isspace():
        raise InputError(f"{path} is empty. Export the readings again.")
    return text
