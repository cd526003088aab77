"""The remedies: each is a change to the scenario, and something that it must assume."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from stratfed.charging.schedule import Scheduler
from stratfed.charging.waterfill import waterfill
from stratfed.game.game import Game
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.loading import changed
from stratfed.scenario.schema import Centre

PAPER = "fedavg"
BLOCKS = BLOCK_CLUSTERS = 16
_REMEDY_KEYS = "aggregator", "calibrate", "leave_one_out", "alpha"
SEARCH_EFFORT = {"steps": 3, "passes": 2}
"""Unless the scenario asks for less. Finer moves hardly change a peak on other days."""
METERED = "A meter at the substation gives the feeder's mean day, without charging."
MAJORITY = "Most homes are honest, or liars pull in different directions."


@dataclass(frozen=True)
class Remedy:
    name: str
    keys: dict[str, Any]
    assumes: str


def paper_centre(scenario: Scenario) -> Scenario:
    """The scenario without any remedy, and with days held out to judge on."""
    keys = {f"centre.{key}": getattr(Centre(), key) for key in _REMEDY_KEYS}
    keys |= {"model.blocks": 1, "model.rounds": 1, "noise.per_representative": False}
    keys |= {"noise.mean_kw": 0.0, "data.held_out": scenario.data.held_out or 0.5}
    keys |= {"search.starts": 1, "search.max_rounds": scenario.defend.rounds}
    for key, most in SEARCH_EFFORT.items():
        keys[f"search.{key}"] = min(getattr(scenario.search, key), most)
    return changed(scenario, keys)


def remedies_for(scenario: Scenario, paper: Game) -> tuple[list[Remedy], dict[str, str]]:
    """Those to try, the paper's centre first; and why the others cannot be tried."""
    options, slots = scenario.defend, scenario.data.slots
    calibrated = {
        "centre.calibrate": True,
        "centre.scope": "feeder",
        "centre.metering_error": options.metering_error,
    }
    aligned: dict[str, Any] = {
        "clients.price": _aligned_price(paper.training),
        "clients.price_mix": [],
    }
    shape = (
        "flat tariff"
        if np.ptp(aligned["clients.price"]) == 0
        else "tariff that is dearer only at the feeder's peak"
    )
    retariffed = f"Every home moves to a {shape}, and one that gains nothing by lying stays honest."
    fewest_days = min(len(home.training_kw) for home in paper.homes)
    blocks = {
        "model.blocks": (count := min(BLOCKS, slots // 2)),
        "model.clusters": int(np.clip(fewest_days // scenario.model.min_days, 1, BLOCK_CLUSTERS)),
        "centre.aggregator": "recluster",
        "centre.scope": "feeder",
    }
    coded = f"Homes truthfully class {count} blocks of each day, which shows its rough shape."
    alone = {"centre.leave_one_out": True, "centre.scope": "home"}
    own = {f"centre.{key}": getattr(scenario.centre, key) for key in _REMEDY_KEYS}
    own |= {"model.blocks": scenario.model.blocks, "model.rounds": scenario.model.rounds}
    remedies = [
        Remedy(PAPER, {}, "Homes report truthfully."),
        *(
            Remedy(n, {"centre.aggregator": n}, MAJORITY)
            for n in ("median", "trimmed-mean", "clipping")
        ),
        Remedy("calibration", calibrated, METERED),
        Remedy("leave-one-out", alone, "Homes do not collude. Each is scheduled on its own load."),
        Remedy(
            "alpha",
            {"centre.alpha": options.alpha},
            "Homes tell the centre their prices, and it weighs their bills too.",
        ),
        Remedy("aligned-tariff", aligned, retariffed),
        Remedy("blocks", blocks, f"{coded} They report truthfully."),
        Remedy("blocks+calibration", blocks | calibrated, f"{coded} {METERED}"),
        Remedy("blocks+aligned-tariff", blocks | aligned, f"{coded} {retariffed}"),
    ]
    if changed(paper.scenario, own) != paper.scenario:
        remedies.append(
            Remedy(
                "your-centre",
                own,
                f"Your own, with the aggregator {Path(scenario.centre.aggregator).name}.",
            )
        )
    names = [remedy.name for remedy in remedies]
    if unknown := set(options.remedies or []) - set(names):
        raise InputError(f"defend.remedies has {min(unknown)!r}. Choose from {', '.join(names)}.")
    wanted = {PAPER, *(names if options.remedies is None else options.remedies)}
    skipped = {name: why for name in names if name in wanted and (why := _obstacle(name, paper))}
    return [remedy for remedy in remedies if remedy.name in wanted - skipped.keys()], skipped


def _obstacle(name: str, paper: Game) -> str | None:
    if name == "leave-one-out" and len(paper.homes) < 2:
        return "it needs two homes"
    if name.startswith("blocks") and paper.scenario.data.slots < 4:
        return "it needs four slots"
    clients = paper.scenario.clients
    is_a_bill = all(home.terms.norm == 1 for home in paper.homes)
    by_price = clients.weights is None and not clients.cost and is_a_bill
    if "tariff" in name and not by_price:
        return "these homes' costs are not plain bills"
    if name == "alpha" and not _has_closed_form(paper):
        return "these tariffs or windows need a convex solver for every day, too slow to search"
    return None


def _has_closed_form(paper: Game) -> bool:
    alpha, steps = np.ones(len(paper.homes)), paper.steps
    scheduler = Scheduler(paper.scenario.centre, alpha, steps.terms, steps.calendar.present)
    return all(pool.rule for pool in scheduler.pools)


def _aligned_price(game: Game) -> list[float]:
    """In proportion to the mean day's load once it is waterfilled, which is its marginal cost.

    In the filled valley a kWh costs what homes now pay on average, so honest bills change little.
    """
    base, need = game.steps.load_kw.mean(axis=0), sum(home.terms.need for home in game.homes)
    waterfill(base, np.ones_like(base), need, charging := np.empty_like(base))
    total, energy_kwh = base + charging, need * 24 / len(base)
    valley_price = (
        abs((game.truthful.cost - game.steps.own_load_bills()).sum()) / energy_kwh
        if energy_kwh
        else 1.0
    )
    above_water = (total - total.min()) / max(np.abs(total).mean(), 1e-9)
    return list((valley_price * (1 + above_water)).round(6).tolist())
