"""What the compiled paths share. All need simple costs, and schedules in closed form."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.game._fast.cases import Days, place_values_for
from stratfed.game._fast.daily import DailyGame
from stratfed.game._fast.kernel import NORMS, Payers, Tally
from stratfed.game.outcome import Outcome

Play = Callable[[Floats, Payers], Tally]
"""From a batch of models to some payers' bills."""


class Classes(NamedTuple):
    """Things sorted into classes of equal ones, which are numbered in order of appearance."""

    class_of: Ints
    """(things,)."""
    first: Ints
    """(classes,): the first thing in each."""


class Payments(NamedTuple):
    """Homes whose bills are in proportion share a *payer*, whose bill is worked out once."""

    payers: Payers
    payer_of: Ints
    """(homes,)."""
    scale: Floats
    """(homes,): a home's bill over its payer's."""


class Path(ABC):
    """Stands in for the reference evaluator's `outcomes`."""

    billing: Payments
    days: Days

    def __init__(self, game: DailyGame) -> None:
        self.fixed_costs = game.fixed_costs()

    @staticmethod
    @abstractmethod
    def supports(game: DailyGame) -> bool:
        """Whether the game's model and scheduler are ones that this path was written for."""

    @abstractmethod
    def play(self, models: Floats, payers: Payers, peaks: bool) -> Tally:
        """Run the kernel on a batch of models. It works out the peaks only if asked."""

    def outcomes(self, models: Floats) -> Outcome:
        """See `Evaluator.outcomes`."""
        tally = self.play(models, self.billing.payers, peaks=True)
        bills = tally.bills.take(self.billing.payer_of, axis=1) * self.billing.scale
        cost = bills + self.fixed_costs
        return Outcome(cost, tally.believed_peak_kw, tally.realised_peak_kw)

    def mean_cost_of(self, homes: Ints, around: Floats | None) -> Callable[[Floats], Floats]:
        """From a batch of models, close to any `around`, to some homes' mean cost under each."""
        everyone = self.billing.payers
        chosen, payer_of = np.unique(self.billing.payer_of[homes], return_inverse=True)
        payers = Payers._make(field[chosen] for field in everyone)
        factors = np.bincount(payer_of, self.billing.scale[homes]) / len(homes)
        fixed_cost = self.fixed_costs[homes].mean()
        play = self.play_for_search(len(homes), around)
        # Not `@`, whose last bits depend on the size of the batch.
        return lambda models: (play(models, payers).bills * factors).sum(axis=1) + fixed_cost

    def play_for_search(self, movers: int, around: Floats | None) -> Play:
        """How to bill a search in which this many homes move, and models stay near `around`."""
        return lambda models, payers: self.play(models, payers, peaks=False)


class PooledPath(Path):
    """For feeder scope, where all homes share one schedule in proportion to their needs."""

    def __init__(self, game: DailyGame) -> None:
        super().__init__(game)
        (pool,) = game.scheduler.pools
        assert pool.rule
        self.rule = None if pool.rule.is_the_papers else pool.rule
        present = game.calendar.present
        # Homes with the same prices, norm, days and group pay the same per unit of need.
        alike = classes_of(
            [
                (terms.weights.tobytes(), terms.norm, present[home].tobytes(), pool.group[home])
                for home, terms in enumerate(game.terms)
            ]
        )
        payers = payers_of(game, alike.first)
        groups_need = pool.rule.needs[pool.group[alike.first]]
        per_unit_of_need = payers.weight / np.where(groups_need > 0, groups_need, 1)
        needs = np.array([terms.need for terms in game.terms])
        self.billing = Payments(payers._replace(weight=per_unit_of_need), alike.class_of, needs)
        self.days = days_of(game, pool.group, game.scenario.model.clusters)


def payers_of(game: DailyGame, homes: Ints) -> Payers:
    """These homes' prices, and the weights that make a mean over the days they are present."""
    present = game.calendar.present[homes]
    shape = _days_of_prices(game), game.scenario.data.slots
    price = np.array([np.broadcast_to(game.terms[home].weights, shape) for home in homes])
    norm = np.array([NORMS[game.terms[home].norm] for home in homes])
    weight = present / present.sum(axis=1, keepdims=True)
    return Payers(homes, price, norm, 0 * weight if game.has_guarantee else weight)


def classes_of(keys: Sequence[Hashable]) -> Classes:
    """Sort things by their keys."""
    number_of: dict[Hashable, int] = {}
    class_of = np.array([number_of.setdefault(key, len(number_of)) for key in keys])
    return Classes(class_of, np.unique(class_of, return_index=True)[1])


def _days_of_prices(game: DailyGame) -> int:
    """1, or the number of days if any home's prices change from day to day."""
    return max(len(terms.weights) for terms in game.terms)


def days_of(game: DailyGame, group_of: Ints, rows: int) -> Days:
    """The played days, for labels below `rows`. `group_of` is (homes,): each one's schedule."""
    present = game.calendar.present
    kind = np.unique(present, axis=1, return_inverse=True)[1].ravel()
    pooled = game.scheduler.pooled
    place_values = place_values_for(len(present), rows, int(kind.max()) + 1, pooled)
    if _days_of_prices(game) > 1:  # then no two days are alike
        place_values = place_values[:0]
    need = (present * np.array([terms.need for terms in game.terms])[:, None]).sum(axis=0)
    return Days(present, kind, place_values, group_of, need, game.load_kw)
