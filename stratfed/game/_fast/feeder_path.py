"""The paper's game: K-means labels, and all homes scheduled together."""

from stratfed.arrays import Floats
from stratfed.game._fast.daily import DailyGame
from stratfed.game._fast.kernel import Payers, Tally, play_feeder
from stratfed.game._fast.labelling import KMeansLabels
from stratfed.game._fast.nearby import Anchor, anchor_at, counted, play_nearby
from stratfed.game._fast.path import Play, PooledPath
from stratfed.models.kmeans import KMeans

SMALL_SHARE = 1 / 24
"""Of the homes. Fewer move the model so little that most labels provably stay."""
ANCHOR_COST = 60
"""In margins for each home-day. A new anchor is set once the old one's drift has cost as much."""


class FeederPath(PooledPath):
    """A day's estimate is a sum of the model's rows, so it follows from the counts of labels."""

    def __init__(self, game: DailyGame) -> None:
        super().__init__(game)
        self.kmeans = KMeansLabels(game)
        self.anchor: Anchor | None = None
        self.margins_for_drift = 0

    @staticmethod
    def supports(game: DailyGame) -> bool:
        """K-means, with feeder scope."""
        return type(game.model) is KMeans and game.scheduler.pooled

    def play(self, models: Floats, payers: Payers, peaks: bool) -> Tally:
        """See `Path.play`."""
        labels, shifts_kw = self.kmeans.under(models)
        return play_feeder(models, labels, shifts_kw, self.days, payers, self.rule, peaks)

    def play_for_search(self, movers: int, around: Floats | None) -> Play:
        """When few homes move, label again only the days that could change: see `nearby`."""
        homes = len(self.days.present)
        if around is None or self.kmeans.calibration or movers > SMALL_SHARE * homes:
            return super().play_for_search(movers, around)
        if self.anchor is None or self.margins_for_drift > ANCHOR_COST * self.days.present.size:
            self.anchor = anchor_at(around, self.kmeans.played.tiles, self.days)
            self.margins_for_drift = 0
        anchor = self.anchor
        margins = counted(anchor, around[None]).margins

        def play(models: Floats, payers: Payers) -> Tally:
            self.margins_for_drift += margins * len(models)
            return play_nearby(models, anchor, self.days, payers, self.rule)

        return play
