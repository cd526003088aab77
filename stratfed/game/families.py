"""Searching few-parameter families of lies, from coarse to fine.

A member of a family has a *size* and, for reports and labels, a *cheap share*: the lie is down in
about that share of a home's slots, the cheapest, and up in the rest. The homes of a coalition take
the same parameters, each on its own prices.
"""

from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.game.outcome import Outcome
from stratfed.home.lie import Lie
from stratfed.home.search import Reply
from stratfed.meters.slots import slot_starts
from stratfed.scenario.schema import LieKind

if TYPE_CHECKING:
    from stratfed.game.game import Game

SIZES: dict[LieKind, tuple[float, ...]] = {
    "report": (0.5, 1.0),  # of the bound
    "label": (0.5, 20.0),  # kW; the larger picks a model's lowest or highest row
    "need": (0.5, 2.0),  # claimed on top, in needs
    "window": (0.5, 1.0),  # of the spare time
    "timer": (1.0,),
}
"""The coarse sizes of each kind. Size 0 is the truth, and the last is the largest allowed."""
CHEAP_SHARES = 0.25, 0.5, 0.75
NIGHT_HOUR = 1
SAME_COST = 1e-9


class Member(NamedTuple):
    """One lie of a family."""

    kind: LieKind
    size: float
    cheap_share: float = 0.0


class Tried(NamedTuple):
    """A member of a family, played."""

    member: Member
    profile: Lie
    outcome: Outcome
    cost: float
    """The liars' mean per day."""


def best_in_families(game: "Game", profile: Lie, movers: Ints, kinds: list[LieKind]) -> Reply:
    """Take the best lie of each kind in turn, on top of those taken so far."""
    outcome = game.play(profile)
    before = float(outcome.cost[movers].mean())
    cost = before
    for kind in kinds:
        best = cheapest(explore(game, profile, movers, kind, outcome))
        if best.cost < cost - SAME_COST:
            profile = best.profile
            outcome = best.outcome
            cost = best.cost
    lie = profile[movers]
    return Reply(lie.noise_kw[0], cost, before - cost, lie)


def explore(
    game: "Game", profile: Lie, movers: Ints, kind: LieKind, outcome: Outcome
) -> list[Tried]:
    """Play the coarse members of a family, then those halfway to the best one's neighbours.

    `outcome` is the profile's own, which spares playing it again.
    """
    play = partial(_played, game, profile, outcome, movers)
    shares = _distinct_shares(game, movers) if kind in ("report", "label") else [0.0]
    coarse = [Member(kind, size, share) for share in shares for size in SIZES[kind]]
    tried = play([Member(kind, 0.0), *coarse])
    best = cheapest(tried).member
    if best.size == 0 or kind == "timer":
        return tried
    sizes = [0.0, *SIZES[kind]]
    place = sizes.index(best.size)
    neighbours = [size for size in sizes[place - 1 : place + 2] if size != best.size]
    fine = [best._replace(size=(best.size + size) / 2) for size in neighbours]
    return tried + play(fine)


def cheapest(tried: list[Tried]) -> Tried:
    """The first of those that cost least."""
    least = min(one.cost for one in tried)
    return next(one for one in tried if one.cost <= least + SAME_COST)


def with_member(game: "Game", profile: Lie, movers: Ints, member: Member) -> Lie:
    """A copy of the profile in which the movers' lies of the member's kind are that member."""
    changed = profile.copy()
    for home in movers:
        changed[home] = _told(game, profile[home], home, member)
    return changed


def _played(
    game: "Game", profile: Lie, known: Outcome, movers: Ints, members: list[Member]
) -> list[Tried]:
    profiles = [with_member(game, profile, movers, member) for member in members]
    new = [number for number, own in enumerate(profiles) if not own.equals(profile)]
    outcomes = [known] * len(members)
    if new:
        batch = game.play(Lie.stacked([profiles[number] for number in new]))
        for place, number in enumerate(new):
            outcomes[number] = batch.mapped(itemgetter(place))
    return [
        Tried(member, own, outcome, float(outcome.cost[movers].mean()))
        for member, own, outcome in zip(members, profiles, outcomes, strict=True)
    ]


def _told(game: "Game", lie: Lie, home: int, member: Member) -> Lie:
    if member.kind == "need":
        return replace(lie, need_factor=1 + member.size)
    if member.kind == "window":
        return replace(lie, window_cut=member.size)
    if member.kind == "timer":
        return replace(lie, timer=member.size > 0)
    direction = _direction(game, home, member.cheap_share)
    if member.kind == "label":
        return replace(lie, label_kw=member.size * direction)
    space = game.space([home])
    return replace(lie, noise_kw=member.size * space.project(space.bound_kw * direction))


def _direction(game: "Game", home: int, cheap_share: float) -> Floats:
    """(slots,): -1 in a home's cheap slots, and +1 in the others. The dearest are never cheap."""
    price = game.homes[home].terms.weights.mean(axis=0)
    if not np.ptp(price):  # no slot is cheap, so take the hours that a home might just prefer
        price = -np.cos(2 * np.pi * (slot_starts(len(price)) - NIGHT_HOUR) / 24)
    is_cheap = price <= np.quantile(price, cheap_share, method="lower")
    return np.where(is_cheap & (price < price.max()), -1.0, 1.0)


def _distinct_shares(game: "Game", movers: Ints) -> list[float]:
    """A tariff with few prices gives the same lie for several shares."""
    share_of = {}
    for share in reversed(CHEAP_SHARES):
        directions = np.array([_direction(game, home, share) for home in movers])
        share_of[directions.tobytes()] = share
    return sorted(share_of.values())
