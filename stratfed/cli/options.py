"""Arguments and options that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Source = Annotated[str, Argument(help="A TOML file, or a bundled scenario's name.")]
Data = Annotated[
    Path | None,
    Option(
        help="Meter data, such as a CSV of home,start,kWh. Omitted: the scenario's, or synthetic."
    ),
]
Out = Annotated[Path | None, Option(help="The result's folder. Omitted: a new one in results/.")]
Settings = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a key. A result's scenario.resolved.toml lists them.",
    ),
]
Address = Annotated[
    str | None,
    Option(metavar="HOST:PORT", help="Your Ray cluster, or auto. Omitted: this machine."),
]
Workers = Annotated[
    int | None, Option(min=1, help="Ray workers. Omitted: one per core, or none for a small job.")
]
Learn = Annotated[bool, Option("--learn", help="Let homes adjust their noise from their bills.")]
AsJson = Annotated[bool, Option("--json", help="Print the result alone, as JSON.")]
At = Annotated[
    str | None,
    Option(metavar="TIME", help="Such as 2027-01-04T18:30, or 18:30 for today. Omitted: now."),
]
Evenly = Annotated[bool, Option("--evenly", help="Charge each car at one power until it leaves.")]
