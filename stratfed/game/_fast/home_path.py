"""Home scope: a home's label alone sets its charging, so each row is scheduled once."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.charging.closed_forms import Rule, fill_days
from stratfed.game._fast.kernel import Payers, Played, play_homes
from stratfed.game._fast.path import (
    Billing,
    Classes,
    Path,
    classes_of,
    days_of,
    every_homes_days,
    payers_of,
)
from stratfed.game.evaluator import Evaluator
from stratfed.models.kmeans import KMeans
from stratfed.models.labels import label_tiled, tiled


class HomePath(Path):
    """Homes with the same rule and the same model form a group, which shares its schedules."""

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        rules = [pool.rule for pool in evaluator.planner.scheduler.pools if pool.rule]
        homes = np.arange(len(rules))
        days_kw = every_homes_days(evaluator, evaluator.calendar)
        self.has_own_models = evaluator.scenario.centre.leave_one_out
        if self.has_own_models:
            groups = Classes(class_of=homes, first=homes)
            self.tiles = [tiled(own_kw) for own_kw in np.split(days_kw, len(homes))]
        else:
            groups = classes_of([_bytes_of(rule) for rule in rules])
            self.tiles = [tiled(days_kw)]
        self.rules = [rules[home] for home in groups.first]
        payers = payers_of(evaluator, homes)
        self.billing = Billing(payers, payer_of=homes, scale=np.ones(len(homes)))
        self.days = days_of(evaluator, groups.class_of)

    @staticmethod
    def supports(evaluator: Evaluator) -> bool:
        """K-means, with home scope, without calibration, and with one rule for all days."""
        planner = evaluator.planner
        if type(planner.model) is not KMeans or planner.scheduler.pooled or planner.calibration:
            return False
        return all(pool.rule and len(pool.rule.price) == 1 for pool in planner.scheduler.pools)

    def play(self, models: Floats, payers: Payers, peaks: bool) -> Played:
        """See `Path.play`."""
        if self.has_own_models:
            of_group = [np.ascontiguousarray(models[:, home]) for home in range(len(self.rules))]
            days = len(self.days.kind)
            each_homes = zip(self.tiles, of_group, strict=True)
            labels = np.hstack([label_tiled(tiles, own, days) for tiles, own in each_homes])
        else:
            of_group = [models] * len(self.rules)
            labels = label_tiled(self.tiles[0], models, self.days.present.size)
            models = np.ascontiguousarray(models[:, None])
        each_groups = zip(self.rules, of_group, strict=True)
        charging_kw = np.stack([_schedule_rows(rule, own) for rule, own in each_groups], axis=1)
        return play_homes(models, labels, self.days, payers, charging_kw, peaks)


def _schedule_rows(rule: Rule, models: Floats) -> Floats:
    """(models, clusters, slots): the charging on a day whose estimate is each row."""
    return fill_days(rule, models.reshape(-1, models.shape[-1])).reshape(models.shape)


def _bytes_of(rule: Rule) -> bytes:
    return b"".join(np.array(field).tobytes() for field in rule)
