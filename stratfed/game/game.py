"""The game in memory: homes fit their models once, then any number of profiles are played."""

import copy
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stratfed.arrays import Floats, Ints
from stratfed.centre.calibration import feeder_of
from stratfed.closed import Closed
from stratfed.game import _fast
from stratfed.game.batches import Batches, in_threads
from stratfed.game.evaluator import Evaluator
from stratfed.game.families import best_in_families
from stratfed.game.outcome import Detail, Outcome
from stratfed.game.playing import Playing
from stratfed.game.profiles import checked_lies, checked_noise
from stratfed.game.reports import best_by_slot, best_report
from stratfed.home.building import build_homes, shared_period
from stratfed.home.lie import Lie
from stratfed.home.lie_kinds import REPORT, LieKind
from stratfed.home.search import Reply, reach_of, tolerance_of
from stratfed.home.space import Space, deepened, full_space_of, space_of
from stratfed.home.users_lie import searched_kinds
from stratfed.meters.calendar import Calendar
from stratfed.meters.source import MeterSource
from stratfed.readers.meter import data_digest
from stratfed.scenario import InputError, load_scenario
from stratfed.scenario.games import stages_of
from stratfed.scenario.loading import Source
from stratfed.scenario.players import Player, place_of, players_of
from stratfed.scenario.stages import is_users

_MADE_FOR_PLAY = "_single", "_plain", "_path", "_daily"


class Game(Closed):
    """Homes, a centre, and the stages between them.

    A *profile* is every home's noise mean in kW: an array of `noise_shape`, which is
    (homes, slots), or (homes, rows, slots) under `noise.per_representative`, or (homes, *shape)
    for parameters that are not rows of slots. For other kinds of lie, a profile is a `Lie`.
    With `[cars]`, playing a profile plays the whole period.

    Args:
        scenario: A `Scenario`, a TOML file, a bundled name, or a dict of tables.
        data: Readings in place of `data.path`: a pandas DataFrame in any layout that a file may
            have, or an array (homes, days, slots) in kW, whose days start on 2013-01-01.
        threads: How many to play on. Omitted: one for each core.

    Attributes:
        scenario: The checked `Scenario`.
        ids: The homes' ids, in the order of every axis of homes.
        noise_shape: The shape of one profile.
        evaluator: The reference evaluator, which plays every stage as Flower's apps do.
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
        meters = self.source.meters_for(self.scenario)
        self.homes, self._fleet = build_homes(self.scenario, meters, self.source)
        self.ids = [home.id for home in self.homes]
        self._spaces: dict[tuple[Any, ...], Space] = {}

        feeder = feeder_of(self.scenario, [home.meter for home in self.homes], self.source)
        period = shared_period(self.scenario, self.homes)
        self.evaluator = Evaluator(self.scenario, self.homes, period, feeder)
        self.kinds = self.evaluator.kinds
        self.noise_shape = self.evaluator.noise_shape
        clients = self.evaluator.clients
        self.scenario_noise = np.stack([client.scenarios_lie.noise_kw for client in clients])
        self.training: Game = self
        if self.scenario.data.held_out:
            twin = copy.copy(self)
            period = shared_period(self.scenario, self.homes, held_out=False)
            twin.evaluator = Evaluator(self.scenario, self.homes, period, feeder)
            twin.evaluator.reuse_fits(self.evaluator)
            twin.training = twin
            self.training = twin

    def __repr__(self) -> str:
        days = len(self.calendar.dates)
        return f"<Game: {len(self.ids)} homes, {days} days, {self.scenario.data.slots} slots>"

    def __getstate__(self) -> dict[str, Any]:
        """For pickle. What was compiled for play holds closures, and is made again when needed."""
        return {name: value for name, value in vars(self).items() if name not in _MADE_FOR_PLAY}

    def play(self, noise: ArrayLike | Lie) -> Outcome:
        """The outcome of a profile, or of a whole array of them, shaped (..., *noise_shape).

        Any noise is played as given. Only searches keep within `noise.bound_kw`.
        """
        # This only batches. `Evaluator.charge` tells the story of one profile.
        if isinstance(noise, Lie):
            lies = self._checked(noise)
            batch_shape = lies.noise_kw.shape[: -len(self.noise_shape)]
            flat = lies.mapped(lambda field: field.reshape(-1, *field.shape[len(batch_shape) :]))
            outcomes = self._play_lies(flat)
        else:
            means = checked_noise(noise, self.noise_shape)
            if means.shape == self.noise_shape and self._single:
                return self._single(means)
            batch_shape = means.shape[: -len(self.noise_shape)]
            outcomes = self._play_noise(means.reshape(-1, *self.noise_shape))
        return outcomes.mapped(lambda array: array.reshape(batch_shape + array.shape[1:]))

    def detail(self, noise: ArrayLike | Lie) -> Detail:
        """One profile with its reports, model, charging and daily costs."""
        return self.evaluator.detail(self.profile_of(noise))

    def best_response(
        self, home: int | str | Sequence[int], noise: ArrayLike | Lie, space: Space | None = None
    ) -> Reply:
        """The cheapest lie found for a home, while the others keep to the profile `noise`.

        It tries the kinds in `clients.lies`: every slot of the noise, while homes lie in reports
        alone, and a small family of each other kind. `regret` searches harder.

        Args:
            home: A place or an id. Given several, they lie together for their least mean cost.
            noise: A profile, in kW.
            space: Where to search for noise. Omitted: as the `noise` and `search` tables say.
        """
        profile = self.profile_of(noise)
        movers = np.array([self._place(one) for one in np.atleast_1d(home).tolist()])
        kinds = searched_kinds(self.scenario)
        space = space or self.space(movers.tolist())
        reach = self.reach_of(movers)
        changed = profile.copy()
        replies = []

        def take(reply: Reply) -> None:
            changed[movers] = reply.lie
            replies.append(reply)

        if REPORT in kinds and (profile.is_in_reports_alone or space.is_full):
            kinds.remove(REPORT)
            least = float(self.cost_bound[movers].mean())
            most_kw = self.scenario.search.max_std_kw
            take(best_report(self._playing, profile, movers, space, reach, least, most_kw))
        if kinds:
            take(best_in_families(self, changed, movers, [kind.name for kind in kinds]))
        for kind in kinds:
            if kind.has_direction and space.is_full:
                own = replace(
                    deepened(self.space(movers.tolist(), kind)), roughness=space.roughness
                )
                take(best_by_slot(self.play, changed, movers, kind.field, own, reach))
        return replace(replies[-1], gain=sum(reply.gain for reply in replies), profile=changed)

    def profile_of(self, noise: ArrayLike | Lie) -> Lie:
        """One profile as a `Lie` whose fields all have an axis of homes. They are read-only."""
        lie = noise if isinstance(noise, Lie) else Lie(checked_noise(noise, self.noise_shape))
        profile = self._checked(lie)
        if profile.noise_kw.shape != self.noise_shape:
            shape = profile.noise_kw.shape
            raise InputError(f"The noise's shape is {shape}; it must be {self.noise_shape}.")
        return profile

    def changed(self, keys: Mapping[str, Any]) -> "Game":
        """A game on the same readings, with other values for some dotted keys."""
        return Game(load_scenario(self.scenario, keys), self.source, self.threads)

    def reuse_fits(self, other: "Game") -> None:
        """Spare the homes their fits, by taking those of a game with the same days and model."""
        self.evaluator.reuse_fits(other.evaluator)
        self.training.evaluator.reuse_fits(other.evaluator)

    @property
    def calendar(self) -> Calendar:
        """The days played: their `dates`, and `present`, (homes, days)."""
        return self.evaluator.street.calendar

    @property
    def weights(self) -> Floats:
        """(homes,): each home's share of all training days. It is read-only."""
        return np.broadcast_to(self.evaluator.weights, len(self.ids))

    @property
    def owners(self) -> list[int]:
        """The places of the homes that have a car."""
        return self.evaluator.street.owners

    @property
    def representatives(self) -> Floats:
        """(homes, *shape): each home's true parameters. K-means' are days, in kW."""
        return np.stack([client.fits.parameters[0] for client in self.evaluator.clients])

    @cached_property
    def truthful(self) -> Outcome:
        """The outcome when every noise mean is zero."""
        return self.play(Lie())  # not as an array, for which a single call would be compiled

    @cached_property
    def least_cost(self) -> Floats:
        """(homes,): each home's cost a day if it scheduled itself. NaN where no bound is known."""
        return np.array([client.cost.least() for client in self.evaluator.clients])

    @cached_property
    def cost_bound(self) -> Floats:
        """(homes,): `least_cost`, or NaN where a payment, discharge or shortfall could be less."""
        centre = self.scenario.centre
        dearest = max(home.price.max() for home in self.homes)
        pays_to_be_short = self.scenario.cars and self.scenario.cars.short_price < dearest
        is_open = centre.payment or is_users(centre.scheduler) or pays_to_be_short
        return self.least_cost * (np.nan if is_open else 1)

    @cached_property
    def reach(self) -> Floats:
        """(homes,), per day: a home's truthful less its least cost, times its weight."""
        return reach_of(self.truthful.cost, self.least_cost, self.weights)

    def reach_of(self, homes: Sequence[int] | Ints) -> float:
        """The same for a coalition's mean cost. Its members' add up, as their weights do."""
        return float(self.reach[homes].sum())

    @cached_property
    def tolerance(self) -> Floats:
        """(homes,): the least gain a day that a home moves for."""
        return tolerance_of(self.scenario, self.reach)

    def tolerance_of(self, homes: Sequence[int] | Ints) -> float:
        """The same for a coalition's mean cost."""
        return float(self.tolerance[homes].sum())

    @cached_property
    def shared_interest(self) -> bool:
        """Whether all homes' bills move together, so that each gain is everyone's."""
        is_in_reports = self.scenario.clients.lies == ["report"]  # other lies set homes at odds
        return is_in_reports and self._daily is not None and self._daily.has_shared_interest()

    def space(self, homes: Sequence[int], kind: LieKind = REPORT) -> Space:
        """Where one home, or a coalition, searches. Homes are given by their places."""
        key = kind.name, *homes
        if key not in self._spaces:
            own = [self.homes[place] for place in homes]
            shape = kind.shape(self.noise_shape[1:], self.scenario.data.slots)
            self._spaces[key] = space_of(own, self.weights[list(homes)].sum(), shape, kind.bound_kw)
        return self._spaces[key]

    def full_space(self, homes: Sequence[int], profile: Lie | None = None) -> Space:
        """The same for the search that checks regrets, at any `profile`."""
        has_other_lies = profile is not None and not profile.is_in_reports_alone
        if self.has_rough_costs or has_other_lies or REPORT not in searched_kinds(self.scenario):
            return deepened(self.space(homes))
        own = [self.homes[place] for place in homes]
        return full_space_of(own, len(self.homes), self.noise_shape[1:])

    @property
    def has_rough_costs(self) -> bool:
        """Whether chargers switch on and off, so that small gains are luck: see `regret`."""
        return stages_of(self.scenario).has_rough_costs

    @cached_property
    def players(self) -> list[Player]:
        """Who searches for lies: each home with a car alone, and a coalition together."""
        return players_of(self.scenario, self.ids, self.owners)

    @property
    def rolling(self) -> Evaluator:
        """Another name for `evaluator`: its `period`, `sessions` and `street.baselines()`."""
        return self.evaluator

    @property
    def work(self) -> int:
        """Roughly the multiply-adds in one profile, by which studies size their tasks."""
        draws = self.scenario.noise.draws if self.scenario.may_have_variance else 1
        return Batches(self.evaluator, self._path, draws, self.threads).work

    @property
    def threads_for_lies(self) -> int:
        """How many profiles the reference evaluator can usefully play at once."""
        return Batches(self.evaluator, None, 1, self.threads).threads

    def searches_at_once(self, profile: Lie) -> int:
        """How many players can usefully search a profile at once, each on a thread."""
        is_compiled = self._playing(profile).path and searched_kinds(self.scenario) == [REPORT]
        threads = self._plain.batches.threads
        # With fewer players than this, threads would idle: they share each search's batches.
        return threads if is_compiled and len(self.players) >= 4 * threads else 1

    def sessions_as_json(self) -> dict[str, Any]:
        """Under the key "sessions": where they came from, and what became of them; or nothing."""
        if not self._fleet:
            return {}
        sessions = {
            "origin": self._fleet.origin,
            "cars": len(self.owners),
            "scheduled": len(self.evaluator.sessions),
            "notes": dict(self._fleet.notes + self.evaluator.notes),
        }
        return {"sessions": sessions}

    def digest(self) -> str:
        """Tells this game from any with other keys, readings, prices, sessions or substation."""
        digest = hashlib.sha256(self.scenario.model_dump_json().encode())
        digest.update(data_digest([home.meter for home in self.homes]).encode())
        for home in self.homes:
            digest.update(home.price.tobytes())
            if home.driver:
                for array in home.driver.plug_in, home.driver.plug_out, home.driver.kwh:
                    digest.update(array.tobytes())
                if not home.driver.is_exact:
                    digest.update(home.driver.stated_late_min.tobytes())
                    digest.update(home.driver.stated_kwh.tobytes())
        if self.evaluator.feeder:
            digest.update(self.evaluator.feeder.model_dump_json().encode())
        return digest.hexdigest()

    def per_car(self, cost: Floats) -> Floats:
        """(...): the mean of (..., homes) over the homes that have a car; zero if none has."""
        owners = self.owners
        return cost[..., owners].mean(axis=-1) if owners else np.zeros(cost.shape[:-1])

    def _checked(self, lie: Lie) -> Lie:
        return checked_lies(lie, self.kinds.values(), self.noise_shape, self.scenario.data.slots)

    def _play_noise(self, noise: Floats) -> Outcome:
        if not len(noise):
            return Outcome(np.empty((0, len(self.ids))), np.empty(0), np.empty(0))
        return self._plain.outcomes(noise)

    def _play_lies(self, lies: Lie) -> Outcome:
        """For a batch of profiles. Those that differ only in their noise means play together."""
        others = lies.replaced(noise_kw=0.0).told()
        if not others:
            return self._play_noise(lies.noise_kw)
        if lies.is_in_reports_alone and (lies.std_kw == lies.std_kw[0]).all():
            return self._playing(lies[0]).outcomes(lies.noise_kw)
        profiles = [lies[number] for number in range(len(lies.noise_kw))]
        if lies.is_in_reports_alone:
            return Outcome.joined([self._play_lies(profile[None]) for profile in profiles])
        charge = self.evaluator.charge
        outcomes = in_threads(lambda own: charge(own).outcome, profiles, self.threads_for_lies)
        return Outcome.stacked(outcomes)

    def _playing(self, profile: Lie) -> Playing:
        """For noise means, beside the other lies of a profile."""
        if profile.replaced(noise_kw=0.0).is_truth:
            return self._plain
        return Playing(self.evaluator, profile, self._path, self.threads)

    @cached_property
    def _plain(self) -> Playing:
        return Playing(self.evaluator, Lie(), self._path, self.threads)

    @cached_property
    def _single(self) -> _fast.SinglePlay | None:
        return _fast.SinglePlay.of(self._plain.training, self._path)

    @cached_property
    def _daily(self) -> _fast.DailyGame | None:
        return _fast.DailyGame.of(self.evaluator)

    @cached_property
    def _path(self) -> _fast.Path | None:
        return _fast.path_for(self._daily) if self._daily else None

    def _place(self, home: int | str) -> int:
        homes = len(self.ids)
        if isinstance(home, int) and -homes <= home < homes:
            return home % homes
        return place_of(home, self.ids, "best_response")
