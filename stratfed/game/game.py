"""The game in memory: homes fit their models once, then any number of profiles are played."""

import copy
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stratfed.arrays import Floats, Ints
from stratfed.centre.aggregate import weights_of
from stratfed.closed import Closed
from stratfed.game import _fast
from stratfed.game.batches import Batches
from stratfed.game.evaluator import Evaluator
from stratfed.game.outcome import Detail, Outcome
from stratfed.game.training import Training
from stratfed.home.home import build_homes
from stratfed.home.lie import Lie
from stratfed.home.search import Reply, best_reply, tolerance_of
from stratfed.home.space import Space, space_of
from stratfed.meters.calendar import Calendar
from stratfed.meters.source import MeterSource
from stratfed.scenario import InputError, load_scenario
from stratfed.scenario.loading import Source
from stratfed.scenario.players import place_of

SEARCH_BATCH = 96
"""A search's trials are played at least this many at a time: one pass at 48 slots."""


class Game(Closed):
    """Homes, a centre, and the stages between them.

    A *profile* is every home's noise mean in kW: an array of `noise_shape`, which is
    (homes, slots), or (homes, rows, slots) under `noise.per_representative`.

    Args:
        scenario: A `Scenario`, a TOML file, a bundled name, or a dict of tables.
        data: Readings in place of `data.path`: a pandas DataFrame in any layout that a file may
            have, or an array (homes, days, slots) in kW, whose days start on 2013-01-01.
        threads: How many to play on. Omitted: one for each core.

    Attributes:
        scenario: The checked `Scenario`.
        ids: The homes' ids, in the order of every axis of homes.
        weights: (homes,): each home's share of all training days.
        noise_shape: The shape of one profile.
        training: With `data.held_out`, this game is judged on the held-out days, and `training` is
            its twin on the other days, where lies are searched for. Otherwise it is this game.

    Example:
        >>> game = Game({"data": {"homes": 2, "slots": 24}})
        >>> game.play(np.zeros((100, 2, 24))).cost.shape
        (100, 2)
    """

    def __init__(
        self, scenario: Source = "default", data: Any = None, threads: int | None = None
    ) -> None:
        self.scenario = load_scenario(scenario)
        if isinstance(data, MeterSource):  # a study's, shared by all its games
            self.source = data
        else:
            self.source = MeterSource(data)
            self.scenario = self.source.noted_in(self.scenario)
        self.threads = threads
        self.homes = build_homes(self.scenario, self.source.meters_for(self.scenario))
        self.ids = [home.id for home in self.homes]
        self.weights = weights_of([len(home.training_kw) for home in self.homes])
        self.scenario_noise = np.stack([home.lie.noise_kw for home in self.homes])
        self.noise_shape = self.scenario_noise.shape
        has_variance = any(home.has_variance for home in self.homes)
        self.draws = self.scenario.noise.draws if has_variance else 1
        self._spaces: dict[tuple[int, ...], Space] = {}

        self.evaluator = Evaluator(self.scenario, self.homes, held_out=True)
        self.training: Game = self
        if self.scenario.data.held_out:
            twin = copy.copy(self)
            twin.evaluator = Evaluator(self.scenario, self.homes, held_out=False)
            twin.training = twin
            self.training = twin

    def __repr__(self) -> str:
        days = len(self.calendar.dates)
        return f"<Game: {len(self.ids)} homes, {days} days, {self.scenario.data.slots} slots>"

    def play(self, noise: ArrayLike | Lie) -> Outcome:
        """The outcome of a profile, or of a whole array of them, shaped (..., *noise_shape)."""
        noise = self._checked(noise)
        batch_shape = noise.shape[: -len(self.noise_shape)]

        def play_some(profiles: Floats) -> Outcome:
            outcomes = self._path.outcomes(self._training.train(profiles).models)
            return outcomes.mapped(self._mean_over_draws)

        batches = self._batches.map(play_some, noise.reshape(-1, *self.noise_shape))
        outcomes = Outcome.joined(batches)
        return outcomes.mapped(lambda array: array.reshape(batch_shape + array.shape[1:]))

    def detail(self, noise: ArrayLike | Lie) -> Detail:
        """One profile with its reports, model, schedules and daily costs."""
        profile = self.profile_of(noise).noise_kw
        return self.evaluator.detail(self._training.train(profile[None]))

    def best_response(
        self, home: int | str | Sequence[int], noise: ArrayLike | Lie, space: Space | None = None
    ) -> Reply:
        """The cheapest noise mean found for a home, while the others keep to the profile `noise`.

        Args:
            home: A place or an id. Given several, they share the one mean of least mean cost.
            noise: A profile, in kW.
            space: Where to search. Omitted: as the scenario's `noise` and `search` tables say.
        """
        profile = self.profile_of(noise).noise_kw
        movers = np.array([self._place(one) for one in np.atleast_1d(home).tolist()])
        space = space or self.space(movers.tolist())
        current = profile[movers[0]]
        models_of = _fast.deviations(self._training, profile, movers)
        around = models_of(current[None])[0] if len(space.steps) else None
        cost_under = self._path.mean_cost_of(movers, around)

        def cost_of_some(trials: Floats) -> Floats:
            return self._mean_over_draws(cost_under(models_of(trials)))

        def cost_of(trials: Floats) -> Floats:
            return np.concatenate(self._batches.map(cost_of_some, trials, least=SEARCH_BATCH))

        least = float(self.least_cost[movers].mean())
        return best_reply(cost_of, current, space, self.tolerance_of(movers), least)

    def profile_of(self, noise: ArrayLike | Lie) -> Lie:
        """One profile as a record, with its shape checked."""
        means = self._checked(noise)
        if means.shape != self.noise_shape:
            raise InputError(f"The noise's shape is {means.shape}; it must be {self.noise_shape}.")
        return Lie(means)

    def changed(self, keys: Mapping[str, Any]) -> "Game":
        """A game on the same readings, with other values for some dotted keys."""
        return Game(load_scenario(self.scenario, keys), self.source, self.threads)

    @property
    def calendar(self) -> Calendar:
        """The days played: their `dates`, and `present`, (homes, days)."""
        return self.evaluator.calendar

    @property
    def representatives(self) -> Floats:
        """(homes, rows, slots): each home's true parameters. K-means' are days, in kW."""
        return self._training.representatives

    @cached_property
    def truthful(self) -> Outcome:
        """The outcome when every noise mean is zero."""
        return self.play(np.zeros(self.noise_shape))

    @cached_property
    def least_cost(self) -> Floats:
        """(homes,): each home's cost a day if it scheduled itself. No lie can beat it."""
        return self.evaluator.least_costs()

    @cached_property
    def tolerance(self) -> Floats:
        """(homes,): the least gain a day that counts."""
        return tolerance_of(self.scenario, self.truthful.cost, self.least_cost, self.weights)

    def tolerance_of(self, homes: Sequence[int] | Ints) -> float:
        """The same for a coalition's mean cost. Its members' add up, as their weights do."""
        return float(self.tolerance[homes].sum())

    @cached_property
    def shared_interest(self) -> bool:
        """Whether all homes' bills move together, so that each gain is everyone's."""
        return self.evaluator.has_shared_interest()

    def space(self, homes: Sequence[int]) -> Space:
        """Where one home, or a coalition, searches. Homes are given by their places."""
        key = tuple(homes)
        if key not in self._spaces:
            weight = self.weights[list(homes)].sum()
            self._spaces[key] = space_of([self.homes[place] for place in homes], weight)
        return self._spaces[key]

    @property
    def work(self) -> int:
        """Roughly the multiply-adds in one profile."""
        return self._batches.work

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

    def _place(self, home: int | str) -> int:
        homes = len(self.ids)
        if isinstance(home, int) and -homes <= home < homes:
            return home % homes
        return place_of(home, self.ids, "best_response")

    def _checked(self, noise: ArrayLike | Lie) -> Floats:
        means = np.asarray(noise.noise_kw if isinstance(noise, Lie) else noise, dtype=float)
        if means.shape[-len(self.noise_shape) :] != self.noise_shape:
            raise InputError(
                f"The noise's shape is {means.shape}; it must end in {self.noise_shape}."
            )
        return means
