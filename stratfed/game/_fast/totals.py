"""The feeder's estimated load on every day, for models with blocks or with calibration."""

import numpy as np

from stratfed.arrays import Floats
from stratfed.game._fast.kernel import sum_labelled
from stratfed.home.home import Home
from stratfed.meters.calendar import Calendar
from stratfed.models.blocks import blocks_of, by_block
from stratfed.models.labels import Tiled, label_tiled, tiled


def tiles_of(homes: list[Home], calendar: Calendar, blocks: int = 1) -> list[Tiled]:
    """For each block, every home's played days, one home after another."""
    days = np.concatenate([calendar.align(i, home.meter.load_kw) for i, home in enumerate(homes)])
    return [tiled(np.ascontiguousarray(days[:, cut])) for cut in blocks_of(days.shape[1], blocks)]


class Totals:
    def __init__(self, homes: list[Home], calendar: Calendar, blocks: int) -> None:
        self.present, self.tiles = calendar.present, tiles_of(homes, calendar, blocks)

    def of(self, models: Floats) -> Floats:
        """(models, days, slots)."""
        return by_block(self._of_block, models, len(self.tiles))

    def _of_block(self, block: int, models: Floats) -> Floats:
        labels = label_tiled(self.tiles[block], models, self.present.size)
        return sum_labelled(models, labels, self.present)
