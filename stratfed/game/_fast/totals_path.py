"""Blocks and calibration: the feeder's estimated load is built for every day, then scheduled."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.game._fast.kernel import Payers, Played, play_totals, sum_labelled
from stratfed.game._fast.path import PooledPath, every_homes_days
from stratfed.game.evaluator import Evaluator
from stratfed.meters.calendar import Calendar
from stratfed.models.blocks import Blocks, blocks_of, by_block
from stratfed.models.kmeans import KMeans
from stratfed.models.labels import label_tiled, tiled


class TotalsPath(PooledPath):
    """For feeder scope, where a day's estimate is more than a sum of the model's rows."""

    def __init__(self, evaluator: Evaluator) -> None:
        super().__init__(evaluator)
        self.calibration = evaluator.planner.calibration
        self.played = _Totals(evaluator, evaluator.calendar)
        self.metered = self.played
        if self.calibration:
            metered_days = self.calibration.days
            if not np.array_equal(metered_days.dates, evaluator.calendar.dates):
                self.metered = _Totals(evaluator, metered_days)

    @staticmethod
    def supports(evaluator: Evaluator) -> bool:
        """K-means or blocks, with feeder scope."""
        planner = evaluator.planner
        return type(planner.model) in (KMeans, Blocks) and planner.scheduler.pooled

    def play(self, models: Floats, payers: Payers, peaks: bool) -> Played:
        """See `Path.play`."""
        totals_kw = self.played.under(models)
        shifts_kw = np.zeros((len(models), models.shape[-1]))
        if self.calibration:
            metered_kw = totals_kw if self.metered is self.played else self.metered.under(models)
            shifts_kw = self.calibration.shift_kw(metered_kw)
        return play_totals(totals_kw, shifts_kw, self.days, payers, self.rule, peaks)


class _Totals:
    """The feeder's estimated load on a calendar's days."""

    def __init__(self, evaluator: Evaluator, calendar: Calendar) -> None:
        days_kw = every_homes_days(evaluator, calendar)
        cuts = blocks_of(days_kw.shape[1], evaluator.scenario.model.blocks)
        self.tiles_of_block = [tiled(np.ascontiguousarray(days_kw[:, cut])) for cut in cuts]
        self.present = calendar.present

    def under(self, models: Floats) -> Floats:
        """(models, days, slots)."""
        return by_block(self._in_block, models, len(self.tiles_of_block))

    def _in_block(self, block: int, models: Floats) -> Floats:
        labels = label_tiled(self.tiles_of_block[block], models, self.present.size)
        return sum_labelled(models, labels, self.present)
