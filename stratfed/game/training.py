"""From noise means to shared models: `Client.report` and the aggregator, for many profiles at once.

A profile is played once for each draw of the random noise, and has a model for each fit. So a batch
has profiles * draws * fits models, in that order.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.centre.aggregate import Aggregator, weights_of
from stratfed.home.client import Client
from stratfed.home.lie import Lie
from stratfed.home.lie_kinds import REPORT
from stratfed.home.noise import floor_of, reporter

ModelsOf = Callable[[Floats], Floats]
"""From a batch of noise means to their shared models."""

EVERYONE = slice(None)


class Trained(NamedTuple):
    """The last round of federated learning, for a batch of profiles."""

    reports: Floats
    """(profiles * draws * fits, homes, *shape)."""
    models: Floats
    """The same without the homes' axis, which stays only under leave-one-out."""


class Training:
    """For homes that tell `lies`, one each, whatever their noise means are.

    Attributes:
        weights: (homes,): each one's share of the days that all say they learnt from.
        told: (fits, homes, *shape): the parameters that noise is added to in the first round.
        floor_kw: What no report of them goes below: see `floor_of`.
        draws: How many times a profile is played: once, unless some home's noise has a variance.
    """

    def __init__(self, clients: list[Client], lies: list[Lie], aggregator: Aggregator) -> None:
        self.scenario = aggregator.scenario
        self.aggregator = aggregator
        self.shape = clients[0].fits.shape
        self._homes = list(zip(clients, lies, strict=True))
        self.weights = weights_of([client.weight(lie) for client, lie in self._homes])
        self._fits = [client.fits_under(lie) for client, lie in self._homes]
        self._report = reporter(self.scenario, self.shape)
        self.told, self.floor_kw = self._told_and_floor([own.parameters for own in self._fits])
        self._draws_kw = self._draws_in(1)
        self.draws = len(self._draws_kw)
        self.fits = len(self.told)

    def train(self, noise: Floats) -> Trained:
        """Every round, for noise means (profiles, homes, ...)."""
        reports = self.reports(noise)
        models = self.aggregator.shared_models(reports, self.weights)
        for round_number in range(2, self.scenario.model.rounds + 1):
            steps = [own.step(models.reshape(-1, self.fits, *self.shape)) for own in self._fits]
            by_profile = len(noise), self.draws, self.fits, *self.shape
            told, floor_kw = self._told_and_floor([s.parameters.reshape(by_profile) for s in steps])
            reports = self._noised(told, floor_kw, noise, self._draws_in(round_number))
            shares = None
            if steps[0].shares is not None:
                shares = np.stack([step.shares for step in steps], axis=-2)  # type: ignore[misc]
                shares = shares.reshape(reports.shape[:-1])
            models = self.aggregator.shared_models(reports, self.weights, shares)
        reports[:, self.weights == 0] = 0  # a home that takes no part shows nothing
        return Trained(reports, models)

    def reports(self, noise: Floats, homes: slice | Ints = EVERYONE) -> Floats:
        """The first round's reports of some homes, shaped as in `Trained`."""
        told = self.told[:, homes]
        return self._noised(told, self.floor_kw[:, homes], noise, self._draws_kw[:, :, homes])

    def deviations(self, profile: Floats, movers: Ints) -> ModelsOf:
        """For trial noise means that all `movers` adopt, while the others keep to `profile`."""
        return lambda trials: self.train(adopted(profile, movers, trials)).models

    def _draws_in(self, round_number: int) -> Floats:
        """(draws, 1, homes, *shape)."""
        draws_kw = [client.draws_kw(lie, round_number) for client, lie in self._homes]
        return np.stack(np.broadcast_arrays(*draws_kw), axis=1)[:, None]

    def _told_and_floor(self, own: list[Floats]) -> tuple[Floats, Floats]:
        """From each home's (..., fits, *shape), with an axis of homes after the fits."""
        each = zip(self._homes, own, strict=True)
        told = [client.told_parameters(lie, parameters) for (client, lie), parameters in each]
        axis = -1 - len(self.shape)
        stacked = np.stack(own, axis)
        floor_kw = floor_of(self._fits[0].model, stacked, self.shape)
        is_honest = all(one is other for one, other in zip(told, own, strict=True))
        return stacked if is_honest else np.stack(told, axis), floor_kw

    def _noised(self, told: Floats, floor_kw: Floats, noise: Floats, draws_kw: Floats) -> Floats:
        REPORT.checked(noise)
        if noise.ndim - 2 < len(self.shape):
            noise = noise[:, :, None]  # the same mean for every row
        # (profiles, draws, fits, homes, *shape)
        reports = self._report(told, noise[:, None, None] + draws_kw, floor_kw)
        return reports.reshape(-1, *reports.shape[3:])


def adopted(profile: Floats, movers: Ints, trials: Floats) -> Floats:
    """(trials, homes, ...): a profile's values (homes, ...), with all `movers` at each trial."""
    profiles = np.repeat(profile[None], len(trials), axis=0)
    profiles[:, movers] = trials[:, None]
    return profiles
