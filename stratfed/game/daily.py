"""The paper's game, in which each day is known in advance and scheduled on its own."""

import copy
from functools import cached_property

import numpy as np

from stratfed.arrays import Floats, Ints
from stratfed.centre.aggregate import weights_of
from stratfed.centre.calibration import Feeder
from stratfed.game import _fast
from stratfed.game.batches import Batches
from stratfed.game.evaluator import Evaluator
from stratfed.game.outcome import Detail, Outcome
from stratfed.game.training import Training, draws_of
from stratfed.home.home import Home
from stratfed.home.lie import Lie
from stratfed.home.search import CostOf
from stratfed.scenario import InputError, Scenario

SEARCH_BATCH = 96
"""A search's trials are played at least this many at a time: one pass at 48 slots."""


class DailyRules:
    """How `Game` plays without `[cars]`: by a compiled path if one fits, else by the reference."""

    def __init__(
        self,
        scenario: Scenario,
        homes: list[Home],
        feeder: Feeder | None,
        threads: int | None,
        held_out: bool,
    ) -> None:
        self.scenario = scenario
        self.homes = homes
        self.threads = threads
        self.held_out = held_out
        self.weights = weights_of([len(home.training_kw) for home in homes])
        self.draws = draws_of(scenario, homes)
        self.owners = list(range(len(homes)))
        self.feeder = feeder
        self.evaluator = Evaluator(scenario, homes, self.feeder, held_out)
        self.calendar = self.evaluator.calendar

    @property
    def representatives(self) -> Floats:
        """(homes, rows, slots)."""
        return self._training.representatives

    @property
    def work(self) -> int:
        """Roughly the multiply-adds in one profile."""
        return self._batches.work

    def play_noise(self, noise: Floats) -> Outcome:
        """For a batch of profiles that lie in reports alone."""

        def play_some(profiles: Floats) -> Outcome:
            outcomes = self._path.outcomes(self._training.train(profiles).models)
            return outcomes.mapped(self._mean_over_draws)

        return Outcome.joined(self._batches.map(play_some, noise))

    def play(self, lies: Lie) -> Outcome:
        """For a batch of profiles."""
        if not lies.is_in_reports_alone:
            return Outcome.stacked([self.detail(lies[n]).outcome for n in range(len(lies.timer))])
        if not lies.std_kw.any():
            return self.play_noise(lies.noise_kw)
        if (lies.std_kw == lies.std_kw[0]).all():
            return self.with_deviations(lies.std_kw[0]).play_noise(lies.noise_kw)
        return Outcome.joined([self.play(lies[n : n + 1]) for n in range(len(lies.timer))])

    def with_deviations(self, std_kw: Floats) -> "DailyRules":
        """The same game, but the homes' noise has these deviations, (homes,)."""
        if not std_kw.any():
            return self
        if any(home.has_variance for home in self.homes):
            raise InputError("A lie's std_kw needs a scenario without variance. Omit one of them.")
        other = copy.copy(self)
        other.draws = self.scenario.noise.draws
        other._training = self._training.with_deviations(std_kw)
        other._path = self._path
        other._batches = Batches(self.evaluator, other.draws, self.threads)
        return other

    def detail(self, profile: Lie) -> Detail:
        """One profile in full, by the reference evaluator."""
        evaluator = self.evaluator
        if not profile.is_in_reports_alone:
            lies = [profile[home] for home in range(len(self.homes))]
            evaluator = Evaluator(self.scenario, self.homes, self.feeder, self.held_out, lies)
        training = self.with_deviations(profile.std_kw)._training
        return evaluator.detail(training.train(profile.noise_kw[None]))

    def costs_of_deviations(self, noise: Floats, movers: Ints, takes_steps: bool) -> CostOf:
        """The movers' mean cost for trial noise means, while the others keep to `noise`.

        A search that `takes_steps` stays close to where it is, which a compiled path can use.
        """
        models_of = _fast.deviations(self._training, noise, movers)
        around = models_of(noise[movers[:1]])[0] if takes_steps else None
        cost_under = self._path.mean_cost_of(movers, around)

        def cost_of_some(trials: Floats) -> Floats:
            return self._mean_over_draws(cost_under(models_of(trials)))

        return lambda trials: np.concatenate(self._batches.map(cost_of_some, trials, SEARCH_BATCH))

    def least_costs(self) -> Floats:
        """See `Evaluator.least_costs`."""
        return self.evaluator.least_costs()

    def has_shared_interest(self) -> bool:
        """See `Evaluator.has_shared_interest`. Other kinds of lie set homes against each other."""
        return self.scenario.clients.lies == ["report"] and self.evaluator.has_shared_interest()

    @cached_property
    def _training(self) -> Training:
        return Training(self.scenario, self.homes, self.weights)

    @cached_property
    def _path(self) -> Evaluator | _fast.Path:
        compiled_path = _fast.path_for(self.evaluator)
        return compiled_path(self.evaluator) if compiled_path else self.evaluator

    @cached_property
    def _batches(self) -> Batches:
        return Batches(self.evaluator, self.draws, self.threads)

    def _mean_over_draws(self, values: Floats) -> Floats:
        if self.draws == 1:
            return values
        return values.reshape(-1, self.draws, *values.shape[1:]).mean(axis=1)
