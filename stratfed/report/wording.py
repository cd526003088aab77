"""Phrases that several reports use."""

from pathlib import Path

from stratfed.scenario import Scenario


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def setting(scenario: Scenario, homes: int, days: int, deployed: bool = False) -> str:
    path = scenario.data.path
    aggregator = Path(scenario.centre.aggregator).name
    kind = "deployed home" if deployed else "home" if path else "synthetic home"
    who = counted(homes, kind) + (f" from {path.name}" if path else "")
    day = "held-out day" if scenario.data.held_out else "day"
    return (
        f"{who}, {counted(days, day)} played, {counted(scenario.data.slots, 'slot')}, "
        f"{counted(scenario.model.clusters, 'cluster')}, {scenario.centre.scope} scope."
        + (f" Aggregator: {aggregator}." if aggregator != "fedavg" else "")
        + (f" Money is in {scenario.clients.currency}." if scenario.clients.currency else "")
    )


def change(before: float, after: float) -> str:
    return f" ({(after - before) / abs(before):+.1%})" if before else ""


def aligned(table: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
