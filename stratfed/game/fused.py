"""Lays a game's days out for the compiled kernel."""

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.centre.calendar import Calendar
from stratfed.game.kernel import Days, Payers, play_models
from stratfed.home.home import Home
from stratfed.home.labels import label_tiled, tiled


class Fused:
    def __init__(self, homes: list[Home], calendar: Calendar, total_kw: Floats) -> None:
        scenario, present = homes[0].scenario, calendar.present
        self.pooled = scenario.centre.scope == "feeder"
        self.tiles = tiled(
            np.concatenate([calendar.align(i, home.meter.load_kw) for i, home in enumerate(homes)])
        )
        hours = 24 / scenario.data.slots
        needs = np.array([home.energy_kwh for home in homes]) / hours
        kind = np.unique(present, axis=1, return_inverse=True)[1].ravel()
        codes = _case_codes(len(homes), scenario.model.clusters, int(kind.max()) + 1, self.pooled)
        self.days = Days(present, kind, codes, needs, needs @ present, total_kw)

        # Under feeder scope, homes with the same prices and days pay the same per unit of need.
        payer_of: dict[object, int] = {}
        self.payer = np.array(
            [
                payer_of.setdefault(
                    (home.price.tobytes(), present[i].tobytes()) if self.pooled else i,
                    len(payer_of),
                )
                for i, home in enumerate(homes)
            ]
        )
        first = np.unique(self.payer, return_index=True)[1]
        weight = hours * present[first] / present[first].sum(axis=1, keepdims=True)
        if self.pooled:
            weight /= np.where(self.days.pooled_need > 0, self.days.pooled_need, 1)
        self.payers = Payers(first, np.stack([homes[i].price for i in first]), weight)
        self.scale = needs if self.pooled else np.ones(len(homes))

    def play(self, models: Floats) -> Floats:
        """(models, homes + 2): each home's cost, then the believed and the realised peak."""
        results = self._run(models, self.payers, peaks=True)
        return np.hstack([results[:, self.payer] * self.scale, results[:, -2:]])

    def costs(self, models: Floats, homes: Ints) -> Floats:
        """(models, homes): only these homes' costs."""
        chosen, place = np.unique(self.payer[homes], return_inverse=True)
        payers = Payers(*(column[chosen] for column in self.payers))
        return self._run(models, payers, peaks=False)[:, place] * self.scale[homes]

    def _run(self, models: Floats, payers: Payers, peaks: bool) -> Floats:
        labels = label_tiled(self.tiles, models, self.days.present.size)
        return play_models(models, labels, self.days, payers, self.pooled, peaks)


def _case_codes(homes: int, clusters: int, kinds: int, pooled: bool) -> Ints:
    """Digits that spell a day's case: its label counts when pooled, else its homes' labels."""
    radix, digits = (homes + 1, clusters) if pooled else (clusters, homes)
    if np.log2(kinds) + digits * np.log2(radix) > 62:
        return np.empty((0, clusters), np.int64)
    places = kinds * radix ** np.arange(digits)
    return np.tile(places, (homes, 1)) if pooled else np.outer(places, np.arange(clusters))
