"""Playing many profiles that differ only in their noise means."""

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.game import _fast
from stratfed.game.batches import Batches
from stratfed.game.evaluator import Evaluator
from stratfed.game.outcome import Outcome
from stratfed.game.training import adopted
from stratfed.home.lie import Lie
from stratfed.home.search import CostOf

SEARCH_BATCH = 96
"""A search's trials are played at least this many at a time: one pass at 48 slots."""
WORK_WORTH_REMEMBERING = 1_000_000
"""Multiply-adds. A smaller profile is played again sooner than it is looked up."""


class Playing:
    """While homes keep to the other lies of a `profile`.

    Attributes:
        path: The compiled path that stands in for the reference evaluator, if one may.
    """

    def __init__(
        self, evaluator: Evaluator, profile: Lie, path: _fast.Path | None, threads: int | None
    ) -> None:
        self.evaluator = evaluator
        self.lies = evaluator.lies_of(profile)
        self.training = evaluator.training(self.lies)
        self.path = path if profile.is_in_reports_alone else None
        self.batches = Batches(evaluator, self.path, self.training.draws, threads)

    def outcomes(self, noise: Floats) -> Outcome:
        """For noise means (profiles, homes, ...)."""

        def of_some(profiles: Floats) -> Outcome:
            trained = self.training.train(profiles)
            if self.path:
                outcome = self.path.outcomes(trained.models)
            else:
                outcome = self.evaluator.outcomes(self.lies, trained.models)
            if self.evaluator.centre.payment:
                outcome = outcome.with_payments(self.evaluator.payments(self.lies, trained))
            return outcome if self.training.draws == 1 else outcome.mapped(self._mean_over_draws)

        return Outcome.joined(self.batches.map(of_some, noise))

    def costs_of_deviations(self, noise: Floats, movers: Ints, takes_steps: bool) -> CostOf:
        """The movers' mean cost for trial noise means, while the others keep to `noise`.

        A search that `takes_steps` stays close to where it is, which a compiled path can use.
        """
        if self.evaluator.centre.payment:  # which needs every home's report
            outcomes = self.outcomes
            return lambda own: outcomes(adopted(noise, movers, own)).cost[:, movers].mean(axis=1)
        models_of = _fast.deviations(self.training, noise, movers)

        def cost_under(models: Floats) -> Floats:
            return self.evaluator.outcomes(self.lies, models).cost[:, movers].mean(axis=1)

        if self.path:
            around = models_of(noise[movers[:1]])[0] if takes_steps else None
            cost_under = self.path.mean_cost_of(movers, around)  # type: ignore[assignment]
        if self.batches.work > WORK_WORTH_REMEMBERING:
            cost_under = _remembering(cost_under, self.training.fits)  # type: ignore[assignment]

        def cost_of_some(trials: Floats) -> Floats:
            return self._mean_over_draws(cost_under(models_of(trials)))

        return lambda trials: np.concatenate(self.batches.map(cost_of_some, trials, SEARCH_BATCH))

    def _mean_over_draws(self, values: Floats) -> Floats:
        if self.training.draws == 1:
            return values
        return values.reshape(-1, self.training.draws, *values.shape[1:]).mean(axis=1)


def _remembering(cost_under: CostOf, fits: int) -> CostOf:
    """Play each set of models once. Reports are flat where clipped, so many trials share theirs."""
    known: dict[int, float] = {}

    def remembered(models: Floats) -> Floats:
        by_draw = models.reshape(-1, fits, *models.shape[1:])
        keys = [hash(own.tobytes()) for own in by_draw]  # the models are too large to keep
        new = {key: place for place, key in enumerate(keys) if key not in known}
        if new:
            costs = cost_under(by_draw[list(new.values())].reshape(-1, *models.shape[1:]))
            known.update(zip(new, costs.tolist(), strict=True))
        return np.array([known[key] for key in keys])

    return remembered
