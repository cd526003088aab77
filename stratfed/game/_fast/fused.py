"""The fast path: a game's days laid out for the compiled kernel."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.centre.planner import model_for
from stratfed.charging.closed_forms import Rule, fill_days
from stratfed.game._fast.cases import Days, case_codes
from stratfed.game._fast.kernel import Payers, play_feeder, play_homes, play_totals
from stratfed.game._fast.nearby import Anchor, anchor_at, play_nearby, unsafe_days
from stratfed.game._fast.totals import Totals, tiles_of
from stratfed.game.stepwise import Stepwise
from stratfed.models.labels import Tiled, label_tiled, tiled

SMALL_SHARE = 1 / 64
"""Of the homes. Fewer move the model so little that most labels provably stay."""
ANCHOR_COST = 30
"""In labellings of every day. A new anchor is set once the old one's drift has cost as much."""


def by_totals(steps: Stepwise) -> bool:
    """Whether a day's estimate is more than a sum of the model's rows."""
    return steps.scenario.model.blocks > 1 or steps.planner.metered is not None


def can_fuse(steps: Stepwise) -> bool:
    """Costs are bills, and schedules have a closed form."""
    if by_totals(steps) and not steps.scheduler.pooled:
        return False
    rules = [pool.rule for pool in steps.scheduler.pools]
    bills = all(own.norm == 1 for own in steps.terms) and not steps.scenario.clients.cost
    return bills and all(
        rule and (steps.scheduler.pooled or len(rule.price) == 1) for rule in rules
    )


class Fused:
    def __init__(self, steps: Stepwise) -> None:
        self.steps, terms, present = steps, steps.terms, steps.calendar.present
        pools, self.pooled = steps.scheduler.pools, steps.scheduler.pooled
        rules = [pool.rule for pool in pools if pool.rule]
        by_day = max(len(own.weights) for own in terms)
        kind = np.unique(present, axis=1, return_inverse=True)[1].ravel()
        clusters = steps.scenario.model.clusters
        codes = case_codes(len(terms), clusters, int(kind.max()) + 1, self.pooled)
        if self.pooled:
            group, self.rules = pools[0].group, rules
            self.scale = np.array([own.need for own in terms])
        elif steps.scenario.centre.leave_one_out:
            group, self.rules, self.scale = np.arange(len(terms)), rules, np.ones(len(terms))
        else:  # homes under equal rules get equal schedules
            group, first = _classes([b"".join(np.array(f).tobytes() for f in r) for r in rules])
            self.rules, self.scale = [rules[i] for i in first], np.ones(len(terms))
        self.days = Days(present, kind, codes[: len(terms) * (by_day == 1)], group, steps.load_kw)

        # Pooled homes with the same prices, days and group pay the same per unit of need.
        self.payer, first = _classes(
            [
                (own.weights.tobytes(), present[i].tobytes(), group[i]) if self.pooled else i
                for i, own in enumerate(terms)
            ]
        )
        weight = present[first] / present[first].sum(axis=1, keepdims=True)
        if self.pooled:
            pooled_need = rules[0].needs[group[first]]
            weight /= np.where(pooled_need > 0, pooled_need, 1)
        shape = by_day, steps.scenario.data.slots
        price = np.array([np.broadcast_to(terms[i].weights, shape) for i in first])
        self.payers = Payers(first, price, weight)
        self.own_load_cost = steps.own_load_bills()
        one_price = all(np.array_equal(price[0], other) for other in price)
        self.shared_interest = self.pooled and one_price and not group.any()
        self.anchor: Anchor | None = None
        self.relabelled = 0

    @cached_property
    def tiles(self) -> list[Tiled]:
        """All homes' days together or, under leave-one-out, each home's apart."""
        homes, calendar = self.steps.homes, self.steps.calendar
        if not self.steps.scenario.centre.leave_one_out:
            return tiles_of(homes, calendar)
        return [tiled(calendar.align(i, home.meter.load_kw)) for i, home in enumerate(homes)]

    @cached_property
    def totals(self) -> list[Totals]:
        """On the played days and then, if they differ, on the days that calibration uses."""
        steps, calendars = self.steps, [self.steps.calendar]
        if (metered := steps.planner.metered) and not np.array_equal(
            metered[0].dates, steps.calendar.dates
        ):
            calendars.append(metered[0])
        return [Totals(steps.homes, days, steps.scenario.model.blocks) for days in calendars]

    def play(self, models: Floats) -> Floats:
        """(models, homes + 2): each home's cost, then the believed and the realised peak."""
        results = self._run(models, self.payers, peaks=True)
        costs = results[:, self.payer] * self.scale + self.own_load_cost
        return np.hstack([costs, results[:, -2:]])

    def mean_cost_of(self, homes: Ints, around: Floats | None) -> Callable[[Floats], Floats]:
        """`around` is a model that many of those to be played will be close to."""
        chosen, place = np.unique(self.payer[homes], return_inverse=True)
        factors = np.append(np.bincount(place, self.scale[homes]) / len(homes), [0, 0])
        home, price, weight = self.payers
        payers = Payers(home[chosen], price[chosen], weight[chosen])
        fixed = self.own_load_cost[homes].mean()

        def mean_cost(results: Floats) -> Floats:  # not `@`, whose last bits depend on the batch
            return (results * factors).sum(axis=1) + fixed

        is_small = len(homes) <= SMALL_SHARE * len(self.scale)
        if around is None or not is_small or not self.pooled or by_totals(self.steps):
            return lambda models: mean_cost(self._run(models, payers, False))
        if self.anchor is None or self.relabelled > ANCHOR_COST * len(self.anchor.day):
            self.anchor, self.relabelled = anchor_at(around, self.tiles[0], self.days), 0
        anchor = self.anchor
        drifted = unsafe_days(anchor, around[None])

        def nearby(models: Floats) -> Floats:
            self.relabelled += drifted * len(models)
            return mean_cost(play_nearby(models, anchor, self.days, payers, self.rules[0]))

        return nearby

    def _run(self, models: Floats, payers: Payers, peaks: bool) -> Floats:
        days, size = self.days, self.days.present.size
        if by_totals(self.steps):
            totals, metered = [each.of(models) for each in self.totals], self.steps.planner.metered
            shifts = metered[1] - _day_means(totals[-1]) if metered else 0 * totals[0][:, 0]
            return play_totals(totals[0], shifts, days, payers, self.rules[0], peaks)
        if self.pooled:
            labels = label_tiled(self.tiles[0], models, size)
            return play_feeder(models, labels, days, payers, self.rules[0], peaks)
        each = [np.ascontiguousarray(model_for(i, models)) for i in range(len(self.rules))]
        pairs = zip(self.tiles, each, strict=False)
        labels = np.hstack([label_tiled(*pair, size // len(self.tiles)) for pair in pairs])
        own = np.stack([_schedule_rows(*pair) for pair in zip(self.rules, each, strict=True)], 1)
        models = models if models.ndim == 4 else np.ascontiguousarray(models[:, None])
        return play_homes(models, labels, days, payers, own, peaks)


def _day_means(totals: Floats) -> Floats:
    return np.einsum("pds->ps", totals) / totals.shape[1]  # several times faster than `mean`


def _schedule_rows(rule: Rule, models: Floats) -> Floats:
    return fill_days(rule, models.reshape(-1, models.shape[-1])).reshape(models.shape)


def _classes(keys: list[object]) -> tuple[Ints, Ints]:
    """Each key's class, and each class's first member."""
    number_of: dict[object, int] = {}
    classes = np.array([number_of.setdefault(key, len(number_of)) for key in keys])
    return classes, np.unique(classes, return_index=True)[1]
