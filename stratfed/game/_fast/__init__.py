"""Compiled shortcuts. Each names what it supports, and gives the reference evaluator's numbers."""

from stratfed.game._fast.daily import DailyGame
from stratfed.game._fast.deviations import deviations
from stratfed.game._fast.feeder_path import FeederPath
from stratfed.game._fast.home_path import HomePath
from stratfed.game._fast.kernel import NORMS
from stratfed.game._fast.path import Path
from stratfed.game._fast.single import SinglePlay
from stratfed.game._fast.support import knows_every_key
from stratfed.game._fast.totals_path import TotalsPath
from stratfed.home.home import Home

__all__ = ["DailyGame", "Path", "SinglePlay", "TotalsPath", "deviations", "path_for"]


def path_for(game: DailyGame) -> Path | None:
    """The first compiled path that supports a game, if any does."""
    if not knows_every_key(game.scenario):
        return None
    if not all(_has_a_simple_cost(home) for home in game.homes):
        return None
    if any(pool.rule is None for pool in game.scheduler.pools):
        return None
    paths: list[type[Path]] = [FeederPath, TotalsPath, HomePath]
    return next((path(game) for path in paths if path.supports(game)), None)


def _has_a_simple_cost(home: Home) -> bool:
    """Whether it is a constant plus a part that grows in proportion to the home's charging."""
    if home.pays_a_bill:
        return True
    if home.scenario.centre.billing == "guarantee":  # all constant: see `DailyGame.fixed_costs`
        return home.terms.norm in NORMS
    is_as_drawn = home.scenario.centre.billing == "as-drawn" and not home.scenario.clients.cost
    return is_as_drawn and home.terms.norm in NORMS and not home.terms.delta
