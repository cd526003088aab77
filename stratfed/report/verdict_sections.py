"""Parts of `defend`'s page that both games have."""

from stratfed.report import verdict_figures
from stratfed.report.page import Section
from stratfed.studies.defend.verdict import Json

LIES = {
    "report": "False usage pattern",
    "label": "False forecast",
    "need": "Overstated need",
    "window": "False plug-in hours",
    "timer": "Ignoring the schedule",
    "early": "Claiming to leave early",
    "longer": "Claiming to stay longer",
    "combined": "Several at once",
}
ABOUT_GAINS = (
    "What a home gains by each kind of lie, per car and year. Where a lie breaks even, homes have "
    "no reason to tell it, and none not to."
)


def lies_sections(verdict: Json) -> list[Section]:
    """For each remedy, whether each kind of lie pays, and the peak that follows."""
    found = [kind for remedy in verdict["defences"] for kind in remedy["lies"]]
    kinds = list(dict.fromkeys([*(kind for kind in LIES if kind in found), *found]))
    gains = [["", *(LIES.get(kind, kind) for kind in kinds)]]
    peaks = gains.copy()
    for remedy in verdict["defences"]:
        attacks = [remedy["lies"].get(kind) for kind in kinds]
        gains.append([remedy["title"], *map(_gain_cell, attacks)])
        cells = [f"{own['realised_peak_kw']:.1f}" if own else "" for own in attacks]
        peaks.append([remedy["title"], *cells])
    return [
        Section("Does lying pay?", [ABOUT_GAINS], table=gains),
        Section("The mean daily peak if homes tell that lie, in kW", table=peaks),
    ]


def harm_sections(verdict: Json) -> list[Section]:
    """For remedies that leave homes indifferent, the worst that they could do at no cost."""
    remedies = [own for own in verdict["defences"] if "most_harmful" in own]
    if not remedies:
        return []
    table = [["Highest load, kW", "Honest", "A tenth lie", "A quarter lie", "All lie"]]
    for own in remedies:
        loads = [own["truthful"], *own["most_harmful"]]
        table.append([own["title"], *(f"{load['highest_kw']:.1f}" for load in loads)])
    about = "These are the most harmful lies found among those that cost the liars nothing."
    return [Section("If homes lie with nothing to gain", [about], table=table)]


def price_sections(verdict: Json, currency: str) -> list[Section]:
    """For each remedy that changes prices, those prices and their effect."""
    sections = []
    for remedy in verdict["defences"]:
        change = remedy.get("prices")
        if change:
            text = (
                "A new tariff applies to everything that a household uses. The mean yearly bill, "
                f"charging included, goes from {money(change['household_bill_before'], currency)} "
                f"to {money(change['household_bill_after'], currency)}. For single households it "
                f"changes by {change['least_change']:+z,.0f} to {change['most_change']:+z,.0f}."
            )
            figure = verdict_figures.prices(change)
            sections.append(Section(f"Prices under “{remedy['title']}”", [text], figure))
    return sections


def assumptions_section(verdict: Json) -> Section:
    """What each remedy needs, and why any was not tried."""
    table = [["Scheme", "Name", "It assumes"]]
    table += [[own["title"], own["name"], own["assumes"]] for own in verdict["defences"]]
    return Section("What each scheme assumes", skipped_lines(verdict), table=table)


def skipped_lines(verdict: Json) -> list[str]:
    """A sentence for each remedy that was not tried."""
    return [f"{name} was not tried: {why}." for name, why in verdict["skipped"].items()]


def money(amount: float, currency: str) -> str:
    """In whole units, such as "1,200 AUD"."""
    return f"{amount:z,.0f} {currency}".strip()


def spread(interval: Json, digits: int = 1) -> str:
    """Such as "3.1 (2.8 to 3.5)"."""
    style = f"z,.{digits}f"  # z drops the sign of a negative zero
    return f"{interval['mean']:{style}} ({interval['low']:{style}} to {interval['high']:{style}})"


def _gain_cell(attack: Json | None) -> str:
    if attack is None:
        return "Not tried"
    if attack["result"] == "pays":
        gain = attack["gain_per_year"]
        return f"Pays {gain:,.0f}" if gain >= 1 else "Pays under 1"
    if attack["lie"] == "combined":  # homes add only lies that pay
        return "No better than one"
    return str(attack["result"]).capitalize()
