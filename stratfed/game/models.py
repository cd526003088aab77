"""From profiles to shared models: the homes' reports and the centre's aggregation, in batches."""

from collections.abc import Callable

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.centre.aggregate import aggregator, fedavg, next_model, recluster
from stratfed.home.home import Home
from stratfed.home.noise import reporter
from stratfed.models.blocks import blocks_of, by_block
from stratfed.scenario import InputError, Scenario

LARGEST_KW = 1e9


class Models:
    def __init__(self, scenario: Scenario, homes: list[Home], weights: Floats) -> None:
        self.homes, self.weights, self.rounds = homes, weights, scenario.model.rounds
        self.report, self.aggregate = reporter(scenario), aggregator(scenario)
        self.representatives = np.stack([home.representatives for home in homes])
        self.draws_kw = np.stack(np.broadcast_arrays(*(home.draws_kw for home in homes)), axis=1)
        self.floor_kw = np.array([home.floor_kw for home in homes])[:, None, None]
        by_blocks = scenario.centre.aggregator == "recluster" and not scenario.centre.leave_one_out
        self.blocks = scenario.model.blocks if by_blocks else 1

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
        if self.rounds > 1:

            def in_full(candidates: Floats) -> Floats:
                profiles = np.repeat(profile[None], len(candidates), axis=0)
                profiles[:, movers] = candidates[:, None]
                return self.of(profiles)

            return in_full
        standing, true = (
            self._reports(self.representatives, profile[None], slice(None)),
            self.representatives[movers],
        )
        if self.aggregate is not fedavg:
            return lambda trials: self._spliced(
                standing, movers, self._reports(true, trials[:, None], movers)
            )
        others = self.weights.copy()
        others[movers] = 0
        rest = fedavg(standing, others)

        def moved_part(candidates: Floats) -> Floats:
            own = fedavg(self._reports(true, candidates[:, None], movers), self.weights[movers])
            return (own.reshape(-1, *rest.shape) + rest).reshape(own.shape)

        return moved_part

    def _spliced(self, standing: Floats, movers: Ints, moved: Floats) -> Floats:
        """Models from the standing reports, with the movers' replaced."""
        blocks = self.blocks if len(standing) == 1 else 1
        aggregate, cuts = (
            recluster if blocks > 1 else self.aggregate,
            blocks_of(moved.shape[-1], blocks),
        )

        def of_block(block: int, own: Floats) -> Floats:
            reports = np.tile(standing[..., cuts[block]], (len(own) // len(standing), 1, 1, 1))
            reports[:, movers] = own
            return aggregate(np.ascontiguousarray(reports), self.weights)

        return by_block(of_block, moved, blocks)

    def _reports(self, true: Floats, noise: Floats, homes: slice | Ints) -> Floats:
        if not np.abs(noise).max(initial=0) <= LARGEST_KW:
            raise InputError(f"The noise must be finite, and within {LARGEST_KW:g} kW.")
        means = noise[:, None] if noise.ndim == 4 else noise[:, None, :, None]
        reports = self.report(true, means + self.draws_kw[:, homes], self.floor_kw[homes])
        return reports.reshape(-1, *reports.shape[2:])
