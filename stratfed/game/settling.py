"""From one start to a checked profile: coarse gains first, then fine ones, then the full search."""

import math
from dataclasses import dataclass
from operator import attrgetter

from stratfed.arrays import Floats
from stratfed.game.dynamics import BestResponseDynamics, Ending, allowed_share
from stratfed.game.regret import FullSearch, Regrets
from stratfed.game.warm_up import MANY_PLAYERS
from stratfed.home.lie import Lie
from stratfed.home.search import Reply
from stratfed.home.space import FINEST_SHARE
from stratfed.scenario.players import Player

COARSE_GAINS = 0.6, 0.2
"""Of the regret that an equilibrium may have. Gains below these are mostly jumps of labels."""
COARSER_GAINS = 0.8
"""The same, where the profile should change as little as it can."""
REPAIRS = 3
"""How often a profile that fails its check is mended and checked again."""
NEAR_PEAK = 0.02
"""A peak within this share of a known equilibrium's tells nothing new."""
FEW_PLAYERS = 8
"""So few can afford the full search for their finest gains too."""


@dataclass(frozen=True)
class Run:
    """Where the dynamics ended, from one start."""

    ending: Ending
    """It is an equilibrium only if the profile passed its check."""
    rounds: int
    lies: Lie
    """The best profile that was checked."""
    regret: Floats
    """(homes,), per day: a coalition's members share its mean; honest homes have none."""
    regret_share: float
    """The largest gain found beyond roughness, as a share of its player's reach."""
    roughness: float


def run_to_the_end(dynamics: BestResponseDynamics, steered_from: Run | None = None) -> Run:
    """Take turns, check where they end, and mend that if it fails.

    After a start that was `steered_from` an equilibrium, players move only for coarse gains, and so
    stay near it. Among many, mending is slow, and is spared if they are back at its peak.
    """
    game = dynamics.game
    refines = steered_from is None
    allowed = allowed_share(game)
    finest = max(game.scenario.search.tolerance, FINEST_SHARE)
    coarse, *finer = (max(part * allowed, finest) for part in COARSE_GAINS)
    coarser = max(COARSER_GAINS * allowed, finest)
    ending = dynamics.take_turns(coarse if refines else coarser)
    # Many players in conflict never stop trading the finest gains, and each round is slow.
    if len(game.players) <= MANY_PLAYERS or game.shared_interest:
        finer.append(finest)
    if refines and ending == "equilibrium":
        _refine(dynamics, finer)

    full = FullSearch(game, dynamics.progress)
    latest = full.checked(dynamics.lies)
    found = [latest]
    repairs = REPAIRS
    if steered_from and len(game.players) > FEW_PLAYERS:
        peaks_kw = (game.play(lies).realised_peak_kw for lies in (latest.lies, steered_from.lies))
        repairs = 0 if math.isclose(*peaks_kw, rel_tol=NEAR_PEAK) else REPAIRS
    while latest.share > allowed and len(found) <= repairs:
        ending = _repair(dynamics, full, latest, coarser)
        latest = full.checked(dynamics.lies)
        found.append(latest)

    if refines and finest < latest.share <= allowed and len(game.players) <= FEW_PLAYERS:
        dynamics.take_turns(finest, full.reply, is_refining=True)
        found.append(full.checked(dynamics.lies))

    best = min(found, key=attrgetter("share"))
    if best.share <= allowed:
        ending = "equilibrium"
    elif ending == "equilibrium":
        ending = "unsettled"
    return Run(ending, dynamics.rounds, best.lies, best.regret, best.share, best.roughness)


def _refine(dynamics: BestResponseDynamics, shares: list[float]) -> None:
    """Chase ever smaller gains, and end at the last profile where nobody moved."""
    for share in shares:
        if dynamics.largest_share <= share:
            continue
        settled = dynamics.lies.copy()
        if dynamics.take_turns(share, is_refining=True) != "equilibrium":
            dynamics.lies = settled
            return


def _repair(
    dynamics: BestResponseDynamics, full: FullSearch, failed: Regrets, least_share: float
) -> Ending:
    """Take turns again. Those whom the check found to gain use the full search."""
    game = dynamics.game
    gainers = [p for p in game.players if failed.shares[p[0]] > least_share]

    def search(player: Player, lies: Lie, roughness: float) -> Reply:
        own = full.reply if player in gainers else dynamics.quick_reply
        return own(player, lies, roughness)

    return dynamics.take_turns(least_share, search)
