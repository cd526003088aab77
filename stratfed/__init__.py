"""Strategic federated learning on smart-meter data: who gains by lying, and what the grid pays.

Build a `Game`, then play it or hand it to a study. Power is in kW, and costs are money per day.

    game = stratfed.Game({"model": {"clusters": 8}}, data=days_kw)   # (homes, days, slots)
    game.play(noise)              # noise is (..., homes, slots); gives costs and peaks
    stratfed.solve(game)          # equilibria
    stratfed.regret(game, noise)  # what each home could still gain
    stratfed.most_harmful(game)   # the worst lie that costs the liars nothing
    stratfed.run(game, noise)     # the same game, on Flower
    stratfed.sweep(game, axes)    # a grid, on Ray
    stratfed.defend(game)         # remedies, ranked after homes adapt
    stratfed.plan(game, at)       # schedules for the cars that are plugged in

Each study's result has `.to_frame()`, `.plot()` and `.save(folder)`.

Your own stage goes in the scenario, as an object or as "file.py:Name":

    stratfed.Game({"model": {"kind": MyModel()}, "centre": {"aggregator": my_function}})

    model.kind         an object with fit, encode and decode: see `Model`
    model.forecast     f(past_days_kw) gives the coming day
    noise.function     f(parameters, noise) gives the report
    centre.aggregator  f(reports, weights) gives the shared parameters
    centre.scheduler   f(now), a `Situation`, gives (cars, steps) in kW
    centre.billing     f(ledger), a `Ledger`, gives each session's bill
    centre.payment     f(evidence), an `Evidence`, gives each home's daily charge
    clients.cost       f(charging, load, price), each (days, slots), gives (days,)
    clients.lies       a list that may hold an object with `sizes` and what it changes

In the repository, docs/api.md lists every name, and docs/plugins.md has a recipe for each stage.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # for editors and type checkers
    from stratfed.api.defend import DefendResult, defend
    from stratfed.api.network import NetworkResult
    from stratfed.api.plan import PlanResult, plan
    from stratfed.api.run import RunResult, run
    from stratfed.api.solve import SolveResult, solve
    from stratfed.api.sweep import SweepResult, sweep
    from stratfed.centre.payment import Evidence
    from stratfed.charging.billing import Ledger
    from stratfed.charging.schedulers.interface import Situation
    from stratfed.charging.sessions import Sessions
    from stratfed.game.equilibrium import Profile
    from stratfed.game.game import Game
    from stratfed.game.harm import Harm, most_harmful
    from stratfed.game.outcome import Detail, Outcome
    from stratfed.game.regret import regret
    from stratfed.home.lie import Lie
    from stratfed.home.search import Reply
    from stratfed.models.interface import Model
    from stratfed.models.kmeans import KMeans
    from stratfed.scenario import InputError, RunError, Scenario, load_scenario
    from stratfed.studies.defend.remedy import Remedy

# Each name is imported when it is first used, so that `stratfed --help` is quick.
_MODULE_OF = {
    "Game": "game.game",
    "solve": "api.solve",
    "regret": "game.regret",
    "most_harmful": "game.harm",
    "run": "api.run",
    "sweep": "api.sweep",
    "defend": "api.defend",
    "plan": "api.plan",
    "load_scenario": "scenario",
    "Scenario": "scenario",
    "Lie": "home.lie",
    "Outcome": "game.outcome",
    "Detail": "game.outcome",
    "Reply": "home.search",
    "Harm": "game.harm",
    "Profile": "game.equilibrium",
    "SolveResult": "api.solve",
    "RunResult": "api.run",
    "SweepResult": "api.sweep",
    "DefendResult": "api.defend",
    "NetworkResult": "api.network",
    "PlanResult": "api.plan",
    "Situation": "charging.schedulers.interface",
    "Sessions": "charging.sessions",
    "Evidence": "centre.payment",
    "Ledger": "charging.billing",
    "Model": "models.interface",
    "KMeans": "models.kmeans",
    "Remedy": "studies.defend.remedy",
    "InputError": "scenario",
    "RunError": "scenario",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'stratfed' has no attribute {name!r}")
    return getattr(_import_module(f"stratfed.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
