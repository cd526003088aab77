"""The yardstick: the paper's game as a competent NumPy script, one profile at a time."""

import numpy as np

from stratfed import Game


class Baseline:
    """Feeder scope, one tariff per home, no missing days. K-means is fitted once, by the game."""

    def __init__(self, game: Game) -> None:
        self.representatives, self.weights = game.representatives, game.weights
        loads = np.stack([home.meter.load_kw for home in game.homes])
        self.homes, self.days, self.slots = loads.shape
        self.points, self.total = loads.reshape(-1, self.slots), loads.sum(axis=0)
        self.floor = np.minimum(self.representatives.min(axis=(1, 2)), 0)[:, None, None]
        self.price = np.stack([home.price[0] for home in game.homes])
        self.energy = np.array([home.terms.need * 24 / self.slots for home in game.homes])
        self.clusters = self.representatives.shape[1]
        self.bins = np.tile(np.arange(self.days) * self.clusters, self.homes)
        self.counts = np.arange(1, self.slots + 1)

    def play(self, noise: np.ndarray) -> tuple[np.ndarray, float, float]:
        reports = np.maximum(self.representatives + noise[:, None], self.floor)
        model = np.tensordot(self.weights, reports, 1)
        scores = self.points @ (-2 * model.T)
        scores += (model**2).sum(axis=1)
        counts = np.bincount(self.bins + scores.argmin(axis=1), minlength=self.days * self.clusters)
        base = counts.reshape(self.days, self.clusters) @ model
        hours, energy = 24 / self.slots, self.energy.sum()
        levels = (np.sort(base, axis=1).cumsum(axis=1) + energy / hours) / self.counts
        charging = np.maximum(levels.min(axis=1, keepdims=True) - base, 0)
        cost = hours * self.energy / energy * (self.price @ charging.mean(axis=0))
        believed, realised = base + charging, self.total + charging
        return cost, believed.max(axis=1).mean(), realised.max(axis=1).mean()
