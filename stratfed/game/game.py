"""The game in memory: K-means is fitted once, then any number of profiles are played."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stratfed.arrays import Floats, Ints
from stratfed.game._fast.fused import Fused, by_totals, can_fuse
from stratfed.game.models import Models
from stratfed.game.outcome import Detail, Outcome
from stratfed.game.stepwise import Stepwise
from stratfed.game.threads import all_cores, map_batches
from stratfed.home.home import Home, load_homes
from stratfed.home.search import Reply, Space, best_reply, space_of, tolerance_of
from stratfed.scenario import InputError, Scenario
from stratfed.scenario.players import place_of

BATCH_BYTES = 2**21
STEPWISE_SLOWDOWN = 50


class Game:
    """With held-out days, a game is judged on those, and its twin `training` on the rest."""

    def __init__(
        self,
        scenario: Scenario,
        homes: list[Home] | None = None,
        threads: int | None = None,
        on_training_days: bool = False,
        data: Any = None,
    ) -> None:
        """`data` is a pandas DataFrame of readings, in place of `data.path`."""
        self.scenario = scenario
        self.homes = homes or load_homes(scenario, data)
        self.threads = threads or all_cores()
        self.ids = [home.id for home in self.homes]
        self.steps = Stepwise(scenario, self.homes, held_out=not on_training_days)
        self.calendar = self.steps.calendar
        self.training: Game = self
        if scenario.data.held_out and not on_training_days:
            self.training = Game(scenario, self.homes, threads, on_training_days=True)
        days = np.array([len(home.training_kw) for home in self.homes])
        self.weights = days / days.sum()
        self.scenario_noise = np.stack([home.mean_kw for home in self.homes])
        self.noise_shape = self.scenario_noise.shape
        self.draws = scenario.noise.draws if any(home.has_variance for home in self.homes) else 1
        self._spaces: dict[tuple[int, ...], Space] = {}

    @property
    def representatives(self) -> Floats:
        """(homes, clusters, slots), before noise."""
        return self._models.representatives

    @cached_property
    def truthful(self) -> Outcome:
        return self.play(np.zeros(self.noise_shape))

    @cached_property
    def least_cost(self) -> Floats:
        """(homes,): each home's cost if it scheduled itself. No lie can beat it."""
        return self.steps.least_costs()

    @cached_property
    def tolerance(self) -> Floats:
        """(homes,): the least gain that counts."""
        return tolerance_of(self.scenario, self.truthful.cost, self.least_cost, self.weights)

    def tolerance_of(self, homes: Sequence[int] | Ints) -> float:
        """For a coalition's mean cost. The weights in it add up, as its reach does."""
        return float(self.tolerance[homes].sum())

    @cached_property
    def shared_interest(self) -> bool:
        """Whether all homes' bills move together, so that each gain is everyone's."""
        return isinstance(self._path, Fused) and self._path.shared_interest

    @cached_property
    def work(self) -> int:
        """Roughly the multiply-adds in one profile, to size batches by."""
        (homes, days), slots = self.calendar.rows.shape, self.scenario.data.slots
        work = self.draws * days * (homes * (self.scenario.model.clusters * slots + 50) + 8 * slots)
        return work if can_fuse(self.steps) else work * STEPWISE_SLOWDOWN

    def play(self, noise: ArrayLike) -> Outcome:
        """Play noise means in kW, shaped (..., homes, slots)."""
        noise = self._checked(noise)
        path, models = self._path, self._models
        results = self._in_batches(
            lambda some: path.play(models.of(some)), noise.reshape(-1, *self.noise_shape)
        ).reshape(*noise.shape[: -len(self.noise_shape)], len(self.homes) + 2)
        return Outcome(results[..., :-2], results[..., -2], results[..., -1])

    def best_response(
        self, home: int | str | Sequence[int], noise: ArrayLike, space: Space | None = None
    ) -> Reply:
        """The cheapest noise found for a home, with the others' held as in `noise`.

        Given several homes, it is the one noise for them all of least mean cost.
        """
        profile, movers = (
            self._checked(noise, batch=False),
            np.array([self._place(one) for one in np.atleast_1d(home).tolist()]),
        )
        space, current = space or self.space(movers.tolist()), profile[movers[0]]
        models_of = self._models.of_deviations(profile, movers)
        around = models_of(current[None])[0] if len(space.steps) else None
        cost_of = self._path.mean_cost_of(movers, around)
        return best_reply(
            lambda trials: self._in_batches(lambda some: cost_of(models_of(some)), trials, 96),
            current,
            space,
            self.tolerance_of(movers),
            float(self.least_cost[movers].mean()),
        )

    def adopt_reply(self, homes: list[int], noise: Floats, space: Space | None = None) -> bool:
        """Write the homes' best response into `noise`, if its gain counts."""
        reply = self.best_response(homes, noise, space)
        if counts := bool(reply.gain > self.tolerance_of(homes)):
            noise[homes] = reply.noise
        return counts

    def space(self, movers: Sequence[int]) -> Space:
        if (key := tuple(movers)) not in self._spaces:
            weight = self.weights[list(key)].sum()
            self._spaces[key] = space_of([self.homes[i] for i in key], weight)
        return self._spaces[key]

    def detail(self, noise: ArrayLike) -> Detail:
        """One profile with its reports, model and schedules, step by step as on Flower."""
        reports, models = self._models.last_round(self._checked(noise, batch=False)[None])
        draws = self.steps.each(models)
        sums = [np.asarray(part) for part in next(draws)]
        feeder_kw = [sums[0].sum(axis=0)]
        for parts in draws:
            feeder_kw.append(parts[0].sum(axis=0))
            for total, part in zip(sums, parts, strict=True):
                total += part
        charging, cost, peaks = (np.divide(total, len(models), out=total) for total in sums)
        outcome = Outcome(np.nanmean(cost, axis=1), *peaks)
        model = models.reshape(-1, *reports.shape[2:]).mean(axis=0)
        return Detail(outcome, reports.mean(axis=0), model, charging, cost, np.array(feeder_kw))

    @cached_property
    def _models(self) -> Models:
        return Models(self.scenario, self.homes, self.weights)

    @cached_property
    def _path(self) -> Fused | Stepwise:
        return Fused(self.steps) if can_fuse(self.steps) else self.steps

    def _place(self, home: int | str) -> int:
        is_place = isinstance(home, int) and -len(self.ids) <= home < len(self.ids)
        return int(home) % len(self.ids) if is_place else place_of(home, self.ids, "best_response")

    def _checked(self, noise: ArrayLike, batch: bool = True) -> Floats:
        noise = np.asarray(noise, dtype=float)
        if (noise.shape[-len(self.noise_shape) :] if batch else noise.shape) != self.noise_shape:
            wanted = "end in" if batch else "be"
            raise InputError(
                f"The noise's shape is {noise.shape}; it must {wanted} {self.noise_shape}."
            )
        return noise

    def _in_batches(
        self, per_draw: Callable[[Floats], Floats], noise: Floats, least: int = 8
    ) -> Floats:
        def mean_over_draws(some: Floats) -> Floats:
            results = per_draw(some)
            return results.reshape(-1, self.draws, *results.shape[1:]).mean(axis=1)

        size = self.draws * (2 * self.calendar.rows.size + 8 * self.representatives.size)
        size += 8 * self.draws * self.steps.load_kw.size * by_totals(self.steps)
        most = max(BATCH_BYTES // size, least // self.draws, 1)
        threads = self.threads if isinstance(self._path, Fused) else 1
        return map_batches(mean_over_draws, noise, most, self.work, threads)
