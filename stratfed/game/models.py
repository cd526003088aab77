"""From profiles to shared models: the homes' reports and the centre's aggregation, in batches."""

from collections.abc import Callable

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.centre.aggregate import aggregator, fedavg, next_model
from stratfed.home.home import Home
from stratfed.home.noise import reporter
from stratfed.scenario import InputError, Scenario

LARGEST_KW = 1e9


class Models:
    def __init__(self, scenario: Scenario, homes: list[Home], weights: Floats) -> None:
        self.homes, self.weights, self.rounds = homes, weights, scenario.model.rounds
        self.report, self.aggregate = reporter(scenario), aggregator(scenario)
        self.representatives = np.stack([home.representatives for home in homes])
        self.draws_kw = np.stack(np.broadcast_arrays(*(home.draws_kw for home in homes)), axis=1)
        self.floor_kw = np.array([home.floor_kw for home in homes])[:, None, None]
        self.is_linear = self.aggregate is fedavg and self.rounds == 1

    def last_round(self, noise: Floats) -> tuple[Floats, Floats]:
        """The reports (profiles * draws, homes, clusters, slots), and the models made of them."""
        reports = self._reports(self.representatives, noise, slice(None))
        models = self.aggregate(reports, self.weights)
        for _ in range(self.rounds - 1):
            refined = zip(*(home.refined(models) for home in self.homes), strict=True)
            true, shares = (np.stack(part, axis=1) for part in refined)
            true = true.reshape(len(noise), len(self.draws_kw), *true.shape[1:])
            reports = self._reports(true, noise, slice(None))
            models = next_model(self.aggregate, reports, self.weights, shares)
        return reports, models

    def of(self, noise: Floats) -> Floats:
        """(profiles * draws, clusters, slots)."""
        return self.last_round(noise)[1]

    def of_deviations(self, profile: Floats, movers: Ints) -> Callable[[Floats], Floats]:
        """The same, for noise means that the movers all adopt while the others stay put."""
        if not self.is_linear:

            def in_full(candidates: Floats) -> Floats:
                profiles = np.repeat(profile[None], len(candidates), axis=0)
                profiles[:, movers] = candidates[:, None]
                return self.of(profiles)

            return in_full
        others = self.weights.copy()
        others[movers] = 0
        rest = fedavg(self._reports(self.representatives, profile[None], slice(None)), others)
        true = self.representatives[movers]

        def moved_part(candidates: Floats) -> Floats:
            own = fedavg(self._reports(true, candidates[:, None], movers), self.weights[movers])
            return (own.reshape(-1, *rest.shape) + rest).reshape(own.shape)

        return moved_part

    def _reports(self, true: Floats, noise: Floats, homes: slice | Ints) -> Floats:
        if not np.abs(noise).max(initial=0) <= LARGEST_KW:
            raise InputError(f"The noise must be finite, and within {LARGEST_KW:g} kW.")
        means = noise[:, None] if noise.ndim == 4 else noise[:, None, :, None]
        reports = self.report(true, means + self.draws_kw[:, homes], self.floor_kw[homes])
        return reports.reshape(-1, *reports.shape[2:])
