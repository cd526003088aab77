"""What a command says: progress and errors on standard error, the result on standard output."""

import json
import signal
import sys
import time
from collections import Counter
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Any

import typer

if TYPE_CHECKING:
    from stratfed.meters import Meter
    from stratfed.scenario import Scenario

LOG_EVERY_S = 2.0
LEARNING_ROUNDS = 8


class Terminal:
    """A context manager that turns our errors into one line and an exit status."""

    def __init__(self, as_json: bool = False) -> None:
        from rich.console import Console

        self.as_json = as_json
        self.console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self.status = self.console.status("Starting")
        self.last_said = time.monotonic()
        self.source = ""

    def __enter__(self) -> "Terminal":
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if self.console.is_terminal:
            self.status.start()
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        from stratfed.scenario import InputError, RunError

        self.status.stop()
        if isinstance(error, KeyboardInterrupt):
            self.say("Stopped.")
            raise typer.Exit(130)
        if isinstance(error, InputError | RunError | OSError | MemoryError):
            message = str(error) or "Out of memory."
            if isinstance(error, InputError) and self.source and _starts_with_a_key(message):
                message = f"{self.source}: {message}"
            self.say(f"Error: {message}")
            raise typer.Exit(2 if isinstance(error, InputError) else 1)

    def scenario(
        self, source: str, data: Path | None, settings: list[str] | None, learn: bool = False
    ) -> "Scenario":
        from stratfed.scenario.loading import changed, load_scenario

        scenario = load_scenario(source, self.overrides(data, settings))
        self.source = source
        if learn and not scenario.federation.learning_rounds:
            return changed(scenario, {"federation.learning_rounds": LEARNING_ROUNDS})
        return scenario

    def centre_scenario(self, folder: Path, settings: list[str] | None) -> "Scenario":
        from stratfed.scenario import InputError

        for key in self.overrides(None, settings):
            if not key.startswith(("centre.", "federation.")):
                raise InputError(f"--set {key}: the homes hold that key. Edit their scenario.toml.")
        return self.scenario(str(folder / "scenario.toml"), None, settings)

    @staticmethod
    def overrides(data: Path | None, settings: list[str] | None) -> dict[str, Any]:
        from stratfed.scenario.loading import parse_setting

        return dict(map(parse_setting, settings or [])) | ({"data.path": data} if data else {})

    def say(self, text: str) -> None:
        self.console.print(_printable(text), emoji=False)

    def progress(self, text: str) -> None:
        if self.console.is_terminal:
            self.status.update(text)
        elif time.monotonic() > self.last_said + LOG_EVERY_S:
            self.last_said = time.monotonic()
            self.say(text)

    def left_out(self, meters: "list[Meter]") -> None:
        counts = sum((Counter(meter.left_out) for meter in meters), Counter())
        if counts:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in counts.items())
            self.say(f"Left out {counts.total():,} home-days: {reasons}.")
        if meters and (files := meters[0].skipped_files):
            self.say(f"Files with no readings: {', '.join(files[:5])}{', ...' * (len(files) > 5)}")

    def finish(self, lines: list[str], result: dict[str, Any]) -> None:
        self.status.stop()
        text = json.dumps(result) if self.as_json else "\n".join(map(_printable, lines))
        sys.stdout.write(text + "\n")


def _printable(text: str) -> str:
    """Ids come from files: keep their control characters away from the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _starts_with_a_key(message: str) -> bool:
    from stratfed.scenario.loading import keys_of

    return message.partition(" ")[0] in set(keys_of())
