"""What a manager reads of a street's verdict: a load, an action, its cost, and what it rests on."""

from stratfed.game.street import EQUAL_SHARES, EVENLY, NO_CARS
from stratfed.report.verdict_sections import money
from stratfed.report.wording import counted
from stratfed.scenario import Scenario
from stratfed.scenario.schema import COST_KEYS
from stratfed.studies.defend.advice import COSTS, NO_SCHEME, UPGRADE
from stratfed.studies.defend.verdict import Json

FEW_HOMES = 5
FEW_DAYS = 180
"""Our choices: with fewer, the page warns that this is no real feeder, or no whole year."""
NOT_MODELLED = "Not modelled: voltage, phases, cables and future heat pumps."
HOW = {
    EVENLY: "Each car spreads its charge over its stay, and is billed as for its cheapest hours.",
    EQUAL_SHARES: "Cars keep their timers, and are slowed alike when the transformer is full.",
}
PARTS = {
    "equipment": "equipment",
    "operator": "the operator's payments",
    "drivers": "drivers' bills",
    "shortfall": "drivers' loss from missed charge",
    "households": "households' other bills",
}


def first_screen(scenario: Scenario, verdict: Json) -> list[str]:
    """Five lines."""
    option_of = {option["name"]: option for option in verdict["options"]}
    advised = option_of[verdict["recommendation"]]
    return [
        _recommendation(verdict, advised),
        _load(verdict),
        _cost(verdict, advised, scenario.clients.currency),
        _basis(scenario, verdict),
        NOT_MODELLED,
    ]


def guessed_costs(scenario: Scenario) -> list[str]:
    """A sentence, unless the user gave every cost."""
    guessed = [key for key in COST_KEYS if key not in scenario.defend.names_set()]
    if len(guessed) == len(COST_KEYS):
        return ["The costs of equipment and of a transformer are guesses: set yours in [defend]."]
    return [f"These costs are guesses: defend.{', defend.'.join(guessed)}."] if guessed else []


def _recommendation(verdict: Json, advised: Json) -> str:
    if advised["name"] == NO_SCHEME:
        return "Recommendation: do nothing. No scheme is needed yet."
    if advised["name"] == UPGRADE:
        why = "It costs less than any scheme that holds the rating."
        if not verdict["benchmarks"][NO_CARS]["holds"]:
            alone_kw = verdict["benchmarks"][NO_CARS]["highest_kw"]
            why = f"The homes alone overload this one, at {alone_kw:.1f} kW, so no scheme can help."
        elif sum(option["holds"] for option in verdict["options"]) == 1:
            why = "No scheme that was tried holds the rating and still charges the cars."
        return f"Recommendation: install a bigger transformer. {why}"
    how = HOW.get(advised["name"], "A centre schedules each car as it plugs in.")
    text = f"Recommendation: run “{advised['title']}”. {how}"
    text += f" The load then reaches {advised['highest_kw']:.1f} kW."
    if round(advised["highest_kw"], 1) > verdict["rating_kw"]:
        alone_kw = verdict["benchmarks"][NO_CARS]["highest_kw"]
        is_the_homes = round(advised["highest_kw"], 1) <= round(alone_kw, 1)
        text += " That excess is too slight and brief to matter."
        text += " The homes alone cause it." if is_the_homes else ""
    for remedy in verdict["defences"]:
        anyway = remedy["if_indifferent"]
        if remedy["name"] == advised["name"] and anyway and not anyway["holds"]:
            text += (
                f" If homes lied with little or nothing to gain, it could reach "
                f"{anyway['highest_kw']:.1f} kW, which is over the rating."
            )
    return text


def _load(verdict: Json) -> str:
    no_cars = verdict["benchmarks"][NO_CARS]
    what = f"the highest load with {counted(verdict['cars'], 'car')} if nothing is done"
    if no_cars["export_kw"] >= verdict["plan_for_kw"]:
        what = "the homes' highest export"
    return (
        f"Plan for {verdict['plan_for_kw']:.1f} kW: {what}. The rating is "
        f"{verdict['rating_kw']:.4g} kW."
    )


def _cost(verdict: Json, advised: Json, currency: str) -> str:
    if advised["name"] == NO_SCHEME:
        return "Cost: nothing."
    text = f"Cost: {money(advised['cost_per_year'], currency)} a year for the street"
    parts = [f"{PARTS[part]} {advised[part]:+,.0f}" for part in COSTS if round(advised[part])]
    text += f" ({', '.join(parts)})." if len(parts) > 1 else "."
    outlay = advised["equipment"] + advised["operator"]
    if round(outlay) != round(advised["cost_per_year"]):
        text += f" The operator itself pays out {money(outlay, currency)}."
    others = [own for own in verdict["options"] if own["holds"] and own is not advised]
    if advised["name"] != UPGRADE:
        (upgrade,) = (own for own in others if own["name"] == UPGRADE)
        return (
            f"{text} A bigger transformer would cost {money(upgrade['cost_per_year'], currency)}."
        )
    if others:
        return (
            f"{text} The cheapest scheme would cost {money(others[0]['cost_per_year'], currency)}."
        )
    return text


def _basis(scenario: Scenario, verdict: Json) -> str:
    homes = len(verdict["benchmarks"][NO_CARS]["homes"])
    path = scenario.data.path
    who = f"{counted(homes, 'home')} from {path.name}" if path else counted(homes, "synthetic home")
    days = counted(verdict["days"], "day")
    sentences = [f"This rests on {who}, over {days}, with {verdict['sessions']['origin']}."]
    estimated = verdict["estimated"]
    if estimated["home_days"]:
        sentences.append(
            f"Readings are estimated for {counted(estimated['home_days'], 'missing day')} of "
            f"{counted(estimated['homes'], 'home')}."
        )
    if estimated["days_left_out"]:
        sentences.append(
            f"Left out: {counted(estimated['days_left_out'], 'day')} that most homes lack."
        )
    if estimated["sessions"]:
        sentences.append(
            f"The sessions cover only part of that time, so {estimated['sessions']:,} were added "
            "by repeating drivers' weeks."
        )
    keys = scenario.defend
    if keys.rating_kva:
        sentences.append(
            f"The plate says {keys.rating_kva:g} kVA, at a power factor of {keys.power_factor:g}."
        )
    elif not keys.rating_kw:
        sentences.append(
            "The rating is a guess, a tenth above the load without cars: set defend.rating_kw "
            "before you decide."
        )
    if keys.cyclic_factor > 1:
        sentences.append(f"The rating is a cyclic one, {keys.cyclic_factor:g} times the plate's.")
    if "controlled_load" in scenario.data.model_fields_set and not scenario.data.controlled_load:
        sentences.append("Any controlled load is left out, as data.controlled_load says.")
    if homes < FEW_HOMES:
        sentences.append("So few homes say little about a real feeder.")
    if verdict["days"] < FEW_DAYS:
        sentences.append("The readings cover under half a year, and may miss the highest load.")
    return " ".join(sentences + guessed_costs(scenario))
