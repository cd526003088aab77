"""From profiles to shared models: the homes' reports and the centre's aggregation, in batches.

A profile is played once for each draw of the random noise. So a batch of profiles gives
profiles * draws models, with each profile's draws together.
"""

import copy
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.centre.aggregate import aggregator_of
from stratfed.home.home import Home
from stratfed.home.noise import floor_of, reporter, standard_draws
from stratfed.scenario import InputError, Scenario

ModelsOf = Callable[[Floats], Floats]
"""From a batch of noise means to their shared models."""

LARGEST_KW = 1e9
EVERYONE = slice(None)


class Trained(NamedTuple):
    """The last round of federated learning, for a batch of profiles."""

    reports: Floats
    """(profiles * draws, homes, rows, slots)."""
    models: Floats
    """(profiles * draws, rows, slots); under leave-one-out, with homes as the second axis."""


class Training:
    """Federated learning in memory. The homes' own models are fitted once, when it is made."""

    def __init__(self, scenario: Scenario, homes: list[Home], weights: Floats) -> None:
        self.scenario = scenario
        self.homes = homes
        self.weights = weights
        self.aggregator = aggregator_of(scenario)
        self.representatives = np.stack([home.representatives for home in homes])
        self._report = reporter(scenario)
        self._draws_kw = np.stack(np.broadcast_arrays(*(home.draws_kw for home in homes)), axis=1)
        self._floor_kw = floor_of(self.representatives)

    def with_deviations(self, std_kw: Floats) -> "Training":
        """A copy in which the homes' noise has these deviations, (homes,)."""
        other = copy.copy(self)
        other._draws_kw = self._standard_draws * std_kw[:, None, None]
        return other

    @cached_property
    def _standard_draws(self) -> Floats:
        """(draws, homes, rows, slots)."""
        draws = [standard_draws(self.scenario, home.stream, home.rows) for home in self.homes]
        return np.stack(draws, axis=1)

    def train(self, noise: Floats) -> Trained:
        """Every round, for noise means (profiles, homes, slots), or with a mean for each row."""
        reports = self.reports(noise)
        models = self.aggregator.shared_models(reports, self.weights)
        for _ in range(self.scenario.model.rounds - 1):
            steps = [home.step(models) for home in self.homes]
            rows_kw = np.stack([step.rows_kw for step in steps], axis=1)
            shares = np.stack([step.shares for step in steps], axis=1)
            by_profile = rows_kw.reshape(len(noise), len(self._draws_kw), *rows_kw.shape[1:])
            reports = self._noised(by_profile, floor_of(by_profile), noise, EVERYONE)
            models = self.aggregator.shared_models(reports, self.weights, shares)
        return Trained(reports, models)

    def reports(self, noise: Floats, homes: slice | Ints = EVERYONE) -> Floats:
        """(profiles * draws, homes, rows, slots): the first round's reports of some homes."""
        return self._noised(self.representatives[homes], self._floor_kw[homes], noise, homes)

    def deviations(self, profile: Floats, movers: Ints) -> ModelsOf:
        """For trial noise means that all `movers` adopt, while the others keep to `profile`."""

        def models_of(trials: Floats) -> Floats:
            profiles = np.repeat(profile[None], len(trials), axis=0)
            profiles[:, movers] = trials[:, None]
            return self.train(profiles).models

        return models_of

    def _noised(self, true: Floats, floor_kw: Floats, noise: Floats, homes: slice | Ints) -> Floats:
        if not np.abs(noise).max(initial=0) <= LARGEST_KW:
            raise InputError(f"The noise must be finite, and within {LARGEST_KW:g} kW.")
        if not self.scenario.noise.per_representative:
            noise = noise[:, :, None]  # the same mean for every row
        # (profiles, draws, homes, rows, slots)
        drawn_kw = noise[:, None] + self._draws_kw[:, homes]
        reports = self._report(true, drawn_kw, floor_kw)
        return reports.reshape(-1, *reports.shape[2:])


def draws_of(scenario: Scenario, homes: list[Home]) -> int:
    """How many times each profile is played: once, unless some home's noise has a variance."""
    return scenario.noise.draws if any(home.has_variance for home in homes) else 1
