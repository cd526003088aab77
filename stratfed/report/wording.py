"""Phrases that several reports use."""

from stratfed.scenario import Scenario
from stratfed.scenario.stages import name_of


def counted(count: int, noun: str) -> str:
    """Such as "1 home" or "1,200 homes"."""
    if count == 1:
        return f"{count} {noun}"
    return f"{count:,} {noun}s"


def setting(scenario: Scenario, homes: int, days: int, deployed: bool = False) -> str:
    """Say which homes played how many days, and under which model and centre."""
    path = scenario.data.path
    if deployed:
        who = counted(homes, "deployed home")
    elif path:
        who = counted(homes, "home")
    else:
        who = counted(homes, "synthetic home")
    if path:
        who += f" from {path.name}"
    day = "held-out day" if scenario.data.held_out else "day"
    model = counted(scenario.model.clusters, "cluster")
    if scenario.model.kind != "kmeans":
        model = f"the model {name_of(scenario.model.kind)}"
    text = (
        f"{who}, {counted(days, day)} played, {counted(scenario.data.slots, 'slot')}, "
        f"{model}, {scenario.centre.scope} scope."
    )
    aggregator = name_of(scenario.centre.aggregator)
    if aggregator != "fedavg":
        text += f" Aggregator: {aggregator}."
    if scenario.clients.currency:
        text += f" Money is in {scenario.clients.currency}."
    return text


def change(before: float, after: float) -> str:
    """A relative change to put after a number, such as " (-12.5%)"; nothing if from zero."""
    if before == 0:
        return ""
    return f" ({(after - before) / abs(before):+.1%})"


def aligned(table: list[list[str]]) -> list[str]:
    """A table's rows as lines for a terminal, padded so that the columns line up."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = []
    for row in table:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  ".join(cells).rstrip())
    return lines
