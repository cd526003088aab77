"""Home scope: a home's label alone sets its charging, so each row is scheduled once."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.charging.schedulers.closed_forms import Rule, fill_days
from stratfed.game._fast.daily import DailyGame
from stratfed.game._fast.kernel import Payers, Tally, play_homes
from stratfed.game._fast.labelling import KMeansLabels
from stratfed.game._fast.path import Path, Payments, classes_of, days_of, payers_of
from stratfed.models.kmeans import KMeans


class HomePath(Path):
    """Homes with the same rule and the same model form a group, which shares its schedules.

    Calibration's shift is split among the homes of each day. So a model's rows are repeated for
    each number of homes that a day can have, and a label points into the repeat for its day.
    """

    def __init__(self, game: DailyGame) -> None:
        super().__init__(game)
        rules = [pool.rule for pool in game.scheduler.pools if pool.rule]
        homes = np.arange(len(rules))
        alike = classes_of([_bytes_of(rule) for rule in rules])
        self.rules = [rules[home] for home in alike.first]
        self.has_own_models = game.scenario.centre.leave_one_out
        group_of_home = homes if self.has_own_models else alike.class_of
        self.rule_of_group = alike.class_of if self.has_own_models else np.arange(len(self.rules))

        rows = game.scenario.model.clusters
        self.kmeans = KMeansLabels(game)
        if self.kmeans.calibration:
            homes_each_day = np.count_nonzero(game.calendar.present, axis=0)
            self.homes_of_repeat, repeat_of_day = np.unique(homes_each_day, return_inverse=True)
            self.first_row_of_day = rows * repeat_of_day.astype(np.int32)
            rows *= len(self.homes_of_repeat)

        self.billing = Payments(payers_of(game, homes), homes, scale=np.ones(len(homes)))
        self.days = days_of(game, group_of_home, rows)

    @staticmethod
    def supports(game: DailyGame) -> bool:
        """K-means, with home scope, and with one rule for all days."""
        if type(game.model) is not KMeans or game.scheduler.pooled:
            return False
        return all(pool.rule and len(pool.rule.price) == 1 for pool in game.scheduler.pools)

    def play(self, models: Floats, payers: Payers, peaks: bool) -> Tally:
        """See `Path.play`."""
        labels, shifts_kw = self.kmeans.under(models)
        rows_kw = models if self.has_own_models else models[:, None]
        if self.kmeans.calibration:
            rows_kw = self._shifted(rows_kw, shifts_kw)
            labels = labels + self.first_row_of_day
        rows_kw = np.ascontiguousarray(rows_kw)
        return play_homes(rows_kw, labels, self.days, payers, self._schedules(rows_kw), peaks)

    def _shifted(self, rows_kw: Floats, shifts_kw: Floats) -> Floats:
        """(models, 1 or homes, repeats * clusters, slots), from the same without repeats."""
        models, groups, clusters, slots = rows_kw.shape
        parts_kw = shifts_kw[:, None] / self.homes_of_repeat[:, None]  # (models, repeats, slots)
        repeated_kw = rows_kw[:, :, None] + parts_kw[:, None, :, None]
        return repeated_kw.reshape(models, groups, len(self.homes_of_repeat) * clusters, slots)

    def _schedules(self, rows_kw: Floats) -> Floats:
        """(models, groups, rows, slots): the charging on a day whose estimate is each row."""
        models, _, rows, slots = rows_kw.shape
        charging_kw = np.empty((models, len(self.rule_of_group), rows, slots))
        for number, rule in enumerate(self.rules):
            has_rule = self.rule_of_group == number
            own_kw = rows_kw[:, has_rule] if self.has_own_models else rows_kw
            filled_kw = fill_days(rule, own_kw.reshape(-1, slots))
            charging_kw[:, has_rule] = filled_kw.reshape(own_kw.shape)
        return charging_kw


def _bytes_of(rule: Rule) -> bytes:
    return b"".join(np.array(field).tobytes() for field in rule)
