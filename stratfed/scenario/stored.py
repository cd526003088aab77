"""Scenario files that stratfed wrote itself. They must open even if they hold idle keys."""

from pathlib import Path

from stratfed.scenario.overrides import Tables, table_in
from stratfed.scenario.schema import READER_KEYS

ALWAYS_WRITTEN = {
    "model": {"clusters", "min_days", "blocks", "rounds"},
    "clients": {"price", "price_mix", "honest", "coalition"},
    "noise": {"bound", "step_kw", "draws"},
    "centre": {"trim", "metering_error", "leave_one_out"},
    "federation": {"deadline_s", "max_exchanges"},
}
"""Some of the keys that the first release spelled out in every file. Nobody sets them all."""


def is_from_first_release(tables: Tables) -> bool:
    """Whether the first release wrote them. Later ones spell out `clients.lies` as well."""
    has_them_all = all(
        names <= table_in(tables, table).keys() for table, names in ALWAYS_WRITTEN.items()
    )
    return has_them_all and "lies" not in tables["clients"]


def from_first_release(tables: Tables) -> Tables:
    """Remove what that release ignored and this one would refuse. The meaning stays."""
    if tables["clients"]["price_mix"]:
        del tables["clients"]["price"]
    data = table_in(tables, "data")
    if "path" not in data:
        for name in READER_KEYS:
            data.pop(name, None)
    return tables


def is_deployed(path: Path) -> bool:
    """Whether the file is one party's share of a deployment's scenario.

    What a key needs may then be another party's: the centre has `noise.draws`, and no variance.
    """
    return path.name == "scenario.toml" and path.with_name("deployment.toml").is_file()
