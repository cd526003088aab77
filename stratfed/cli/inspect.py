"""`stratfed inspect`."""

from pathlib import Path
from typing import Any

import numpy as np

from stratfed.charging.session_files import SessionFile, read_sessions
from stratfed.cli.terminal import Terminal
from stratfed.meters import Meter
from stratfed.meters.loading import chosen_meters, load_meters
from stratfed.report.folder import ResultFolder
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.schema import Cars


def inspect(scenario: Scenario, out: Path | None, terminal: Terminal) -> None:
    """Show what was read from the scenario's files, and write it to `out`."""
    with ResultFolder(out, "inspect") as folder:
        meters, sessions = _read(scenario)
        terminal.left_out(meters)

        from stratfed.report.meters import about_meters
        from stratfed.report.page import write_page
        from stratfed.report.sessions import about_sessions

        parts = []
        if meters:
            parts.append(about_meters(meters, str(scenario.data.path or "synthetic homes")))
        if sessions:
            parts.append(about_sessions(sessions))
        summary = [line for part in parts for line in part.summary]
        sections = [section for part in parts for section in part.sections]
        write_page(folder.draft / "report.html", "What was read", summary, sections)
        result: dict[str, Any] = {key: value for part in parts for key, value in part.json.items()}
        folder.finish(scenario, meters, result)
    lines = [line for part in parts for line in part.summary + part.table_lines]
    terminal.finish([*lines, f"Report: {folder.path / 'report.html'}"], result)


def _read(scenario: Scenario) -> tuple[list[Meter], SessionFile | None]:
    """A file that holds no meter readings may be one of sessions."""
    data = scenario.data
    cars = scenario.cars
    sessions = read_sessions(cars, data.timezone) if cars and cars.path else None
    if not data.path:
        return [] if sessions else load_meters(data, scenario.seed), sessions
    try:
        meters = chosen_meters(data)
    except InputError:
        as_sessions = None if sessions else _as_sessions(scenario)
        if not as_sessions:
            raise
        return [], as_sessions
    if not sessions and not any(len(meter.dates) for meter in meters):
        as_sessions = _as_sessions(scenario)
        if as_sessions:
            return [], as_sessions
    return meters, sessions


def _as_sessions(scenario: Scenario) -> SessionFile | None:
    cars = (scenario.cars or Cars()).model_copy(update={"path": scenario.data.path})
    try:
        file = read_sessions(cars, scenario.data.timezone)
    except InputError:
        if scenario.cars:  # the user has said that these are sessions
            raise
        return None
    # Readings have starts and ends too, but each begins where the last one ended.
    follows_on = [driver.plug_in[1:] == driver.plug_out[:-1] for driver in file.drivers]
    if not follows_on or np.concatenate(follows_on).sum() > sum(map(len, follows_on)) / 2:
        return None
    return file
