"""The game in memory: K-means is fitted once, then any number of profiles are played."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from stratfed.arrays import Floats
from stratfed.centre.aggregate import fedavg
from stratfed.centre.calendar import played_days
from stratfed.centre.schedule import ABSENT, mean_peak, plan_days
from stratfed.game.fused import Fused
from stratfed.game.outcome import Detail, Outcome
from stratfed.game.threads import all_cores, map_batches
from stratfed.home.home import Home, load_homes
from stratfed.home.noise import noised
from stratfed.home.search import Reply, best_reply, threshold_lies
from stratfed.scenario import InputError, Scenario

BATCH_BYTES = 2**21
TOLERANCE_FLOOR = 1e-12


class Game:
    def __init__(
        self, scenario: Scenario, homes: list[Home] | None = None, threads: int | None = None
    ) -> None:
        self.scenario = scenario
        self.homes = homes or load_homes(scenario)
        self.threads = threads or all_cores()
        self.ids = [home.id for home in self.homes]
        self.calendar = played_days({home.id: home.meter.dates for home in self.homes})
        days = np.array([len(home.training_kw) for home in self.homes])
        self.weights = days / days.sum()
        self.noise_shape = (len(self.homes), scenario.data.slots)

    @cached_property
    def representatives(self) -> Floats:
        """(homes, clusters, slots), before noise."""
        return np.stack([home.representatives for home in self.homes])

    @cached_property
    def load_kw(self) -> Floats:
        """(days, slots): the homes' true total, before charging."""
        loads = (self.calendar.align(i, home.meter.load_kw) for i, home in enumerate(self.homes))
        return sum(loads, np.zeros(1))

    @cached_property
    def scenario_noise(self) -> Floats:
        """The profile that the scenario's `noise.mean_kw` gives."""
        return np.stack([home.mean_kw for home in self.homes])

    @cached_property
    def truthful(self) -> Outcome:
        return self.play(np.zeros(self.noise_shape))

    @cached_property
    def cheapest_cost(self) -> Floats:
        """(homes,): each home's cost if it scheduled itself."""
        dates, present = self.calendar.dates, self.calendar.present
        return np.array(
            [home.cheapest_cost(dates[present[i]]) for i, home in enumerate(self.homes)]
        )

    @cached_property
    def tolerance(self) -> Floats:
        """(homes,): the least gain that counts."""
        at_stake = self.truthful.cost - self.cheapest_cost
        floor = TOLERANCE_FLOOR * np.maximum(1, np.abs(self.truthful.cost))
        return np.maximum(self.scenario.search.tolerance * at_stake * self.weights, floor)

    @cached_property
    def work(self) -> int:
        """Roughly the multiply-adds in one profile, to size batches by."""
        (homes, days), slots = self.calendar.rows.shape, self.scenario.data.slots
        draws = self.scenario.noise.draws if np.any(self.scenario.noise.std_kw) else 1
        return draws * days * (homes * (self.scenario.model.clusters * slots + 50) + 8 * slots)

    def play(self, noise: ArrayLike) -> Outcome:
        """Play noise means in kW, shaped (..., homes, slots)."""
        noise = self.checked(noise)
        batch = noise.shape[: -len(self.noise_shape)]
        fused = self._fused
        results = self._in_batches(
            lambda some: self._mean_over_draws(fused.play(self._models(some))),
            noise.reshape(-1, *self.noise_shape),
        ).reshape(*batch, len(self.homes) + 2)
        return Outcome(results[..., :-2], results[..., -2], results[..., -1])

    def best_response(self, home: int, noise: ArrayLike) -> Reply:
        """The cheapest noise found for one home, with the others' held as in `noise`."""
        profile, members = self.checked(noise, batch=False), np.array([home])
        others = self.weights.copy()
        others[home] = 0
        rest = fedavg(self._reports(profile[None])[0], others)

        def costs(candidates: Floats) -> Floats:
            own = self._reports(candidates[:, None], members)[:, :, 0]
            models = (rest + self.weights[home] * own).reshape(-1, *rest.shape[1:])
            return self._mean_over_draws(self._fused.costs(models, members))[:, 0]

        bound = self.scenario.noise.bound_kw
        lies = threshold_lies(self.homes[home].price.mean(axis=0), bound)
        return best_reply(
            lambda candidates: self._in_batches(costs, candidates),
            profile[home],
            np.vstack([lies, np.zeros(lies.shape[1])]),
            bound,
            self.tolerance[home] / 4,
        )

    def detail(self, noise: ArrayLike) -> Detail:
        """One profile with its reports, model and schedules, step by step as on Flower."""
        reports = self._reports(self.checked(noise, batch=False)[None])[0]
        models = fedavg(reports, self.weights)
        labels = np.stack(
            [self.calendar.align(i, h.label(models).T, ABSENT).T for i, h in enumerate(self.homes)],
            axis=1,
        )
        energy = np.array([home.energy_kwh for home in self.homes])
        charging: Floats = np.zeros(1)
        peaks = []
        for model, labelled in zip(models, labels, strict=True):
            plan = plan_days(self.scenario, model, labelled, energy)
            charging = charging + plan.charging_kw / len(models)
            realised = self.load_kw + plan.charging_kw.sum(axis=0)
            peaks.append([mean_peak(plan.believed_kw), mean_peak(realised)])
        dates, present = self.calendar.dates, self.calendar.present
        cost = np.full(present.shape, np.nan)
        for i, (home, here) in enumerate(zip(self.homes, present, strict=True)):
            cost[i, here] = home.daily_cost(dates[here], charging[i, here])
        outcome = Outcome(np.nanmean(cost, axis=1), *np.mean(peaks, axis=0))
        return Detail(outcome, reports.mean(axis=0), models.mean(axis=0), charging, cost)

    def checked(self, noise: ArrayLike, batch: bool = True) -> Floats:
        noise = np.asarray(noise, dtype=float)
        if (noise.shape[-len(self.noise_shape) :] if batch else noise.shape) != self.noise_shape:
            wanted = "end in" if batch else "be"
            raise InputError(
                f"The noise's shape is {noise.shape}; it must {wanted} {self.noise_shape}."
            )
        return noise

    @cached_property
    def _fused(self) -> Fused:
        return Fused(self.homes, self.calendar, self.load_kw)

    @cached_property
    def _draws_kw(self) -> Floats:
        """(draws, homes, clusters, slots)."""
        return np.stack(np.broadcast_arrays(*(home.draws_kw for home in self.homes)), axis=1)

    @cached_property
    def _floor_kw(self) -> Floats:
        return np.array([home.floor_kw for home in self.homes])[:, None, None]

    def _reports(self, noise: Floats, homes: slice | np.ndarray = slice(None)) -> Floats:
        """(profiles, draws, homes, clusters, slots)."""
        if not np.abs(noise).max(initial=0) <= 1e9:
            raise InputError("The noise must be finite, and within 1e9 kW.")
        noise = noise[:, None, :, None] + self._draws_kw[:, homes]
        return noised(self.representatives[homes], noise, self._floor_kw[homes])

    def _models(self, noise: Floats) -> Floats:
        """(profiles * draws, clusters, slots)."""
        return fedavg(self._reports(noise).reshape(-1, *self.representatives.shape), self.weights)

    def _mean_over_draws(self, results: Floats) -> Floats:
        return results.reshape(-1, len(self._draws_kw), results.shape[1]).mean(axis=1)

    def _in_batches(self, function: Callable[[Floats], Floats], noise: Floats) -> Floats:
        draws = len(self._draws_kw)
        size = draws * (2 * self.calendar.rows.size + 8 * self.representatives.size)
        return map_batches(
            function, noise, max(BATCH_BYTES // size, 8 // draws, 1), self.work, self.threads
        )
