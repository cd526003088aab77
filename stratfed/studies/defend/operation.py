"""The study for an operator: real cars, every day of the readings, and advice by money."""

from collections.abc import Iterable
from itertools import accumulate
from operator import attrgetter, itemgetter

from stratfed.charging.billing import Guarantee
from stratfed.game.game import Game
from stratfed.game.harm import most_harmful
from stratfed.game.street import BASELINES, CHEAPEST, EQUAL_SHARES, EVENLY, NO_CARS, PERFECT, TIMERS
from stratfed.home.lie import Lie
from stratfed.meters.source import MeterSource
from stratfed.scenario import Scenario
from stratfed.studies.defend.advice import NO_SCHEME, advice_for_operation
from stratfed.studies.defend.attacks import Attack, deciding_attacks, is_deciding
from stratfed.studies.defend.gaps import filled
from stratfed.studies.defend.observed import Observed
from stratfed.studies.defend.rating import Rating, given_rating, guessed_kw
from stratfed.studies.defend.remedy import without_remedy
from stratfed.studies.defend.replay import Replay
from stratfed.studies.defend.study import Study
from stratfed.studies.defend.trial import Trial, trial_of
from stratfed.studies.defend.uptake import add_scheme, without_a_centre
from stratfed.studies.defend.verdict import Json, Judge

HARMFUL_SHARES = 0.1, 0.25, 1.0


class Advice(Study):
    """The lies that pay count. `estimated` says how much of the data was made up."""

    searches_every_slot = False

    def __init__(self, scenario: Scenario, source: MeterSource, threads: int | None) -> None:
        plain = without_remedy(scenario)
        meters, source, self.estimated = filled(plain, source)
        if not given_rating(plain):
            plain = plain.replaced({"defend.rating_kw": float(guessed_kw(meters))})
        rating = given_rating(plain)
        assert rating
        self.rating: Rating = rating
        super().__init__(scenario, Game(plain, source, threads))

    def verdict(self, attacks: list[list[Attack]]) -> Json:
        """See `Study.verdict`."""
        judge = self._judge(BASELINES)
        trials = [self._trial(place, own) for place, own in enumerate(attacks)]
        verdict = self._advised(judge, trials)
        names = [remedy.name for remedy in self.remedies]
        for figures in verdict["defences"]:
            replay = self.replays[names.index(figures["name"])]
            figures["exact"] = judge.outcome(replay.with_exact_drivers().play(Lie()))
            # The search is slow, so it is kept for the scheme and for the plain guarantee.
            is_free = figures["lies"]["report"]["result"] == "breaks even"
            is_free |= figures["billing"] == "guarantee"
            if is_free and figures["name"] in (verdict["scheme"], "guarantee"):
                figures |= _harm(replay, judge, figures)

        verdict |= self._about_the_street(judge, verdict)
        scheme = names.index(verdict["scheme"])
        replays = self.replay, self.replays[scheme]
        add_scheme(verdict["uptake"], *replays, self.meters, trials[scheme], self.rating)
        return verdict | {"highest_day": _highest_day(trials[scheme], judge.baselines)}

    def brief_verdict(self) -> Json:
        """The same advice, for one of many streets.

        Lies make an option no better, so they are searched only for a remedy that would be advised.
        """
        judge = self._judge([name for name in BASELINES if name not in (PERFECT, CHEAPEST)])
        verdict = self._advised(judge, [])
        if verdict["recommendation"] != NO_SCHEME and verdict["benchmarks"][NO_CARS]["holds"]:
            trials = [self._trial(place, []) for place in range(len(self.remedies))]
            unsearched = {remedy.name: place for place, remedy in enumerate(self.remedies)}
            verdict = self._advised(judge, trials)
            while (place := unsearched.pop(verdict["recommendation"], None)) is not None:
                trials[place] = self._trial(place, deciding_attacks(self.games[place]))
                verdict = self._advised(judge, trials)
            for figures in verdict["defences"]:
                if figures["name"] == verdict["recommendation"]:
                    replay = self.replays[
                        [own.name for own in self.remedies].index(figures["name"])
                    ]
                    figures["exact"] = judge.outcome(replay.with_exact_drivers().play(Lie()))
        return verdict | self._about_the_street(judge, verdict)

    def _judge(self, names: Iterable[str]) -> Judge:
        baselines = {name: self.replay.baseline(name) for name in names}
        baselines[EQUAL_SHARES] = self.replay.baseline(EQUAL_SHARES, self.rating.peak_kw)
        return self.judge(self.replay.play(Lie()), baselines, self.rating)

    def _trial(self, place: int, attacks: list[Attack]) -> Trial:
        replay = self.replays[place]
        counted = [own for own in attacks if own.result == "pays" and is_deciding(own, replay.game)]
        return trial_of(self.remedies[place], replay, attacks, counted, self.rating)

    def _advised(self, judge: Judge, trials: list[Trial]) -> Json:
        figures = self.figures(judge, trials, judge.baselines[TIMERS])
        # Without the guarantee, homes would do better with timers than by charging evenly.
        street = self.base.evaluator.street
        subsidy = street.operator_cost(street.baseline(EVENLY, Guarantee(self.base.scenario)))
        figures["benchmarks"][EVENLY]["operator_cost_per_year"] = judge.per_car_and_year(subsidy)
        return figures | advice_for_operation(figures, self.scenario.defend)

    def _about_the_street(self, judge: Judge, verdict: Json) -> Json:
        exact = self.replay.with_exact_drivers()
        for name in TIMERS, EVENLY, EQUAL_SHARES:
            limit_kw = self.rating.peak_kw if name == EQUAL_SHARES else float("inf")
            verdict["benchmarks"][name]["exact"] = judge.outcome(exact.baseline(name, limit_kw))
        return {
            "uptake": without_a_centre(self.replay, self.meters, self.rating),
            "days": len(self.meters[0].dates),
            "estimated": self.estimated,
            **self.base.sessions_as_json(),
        }


def _harm(replay: Replay, judge: Judge, figures: Json) -> Json:
    """What homes could do to a remedy with nothing to gain."""
    played = [replay.play(most_harmful(replay.game, share).lies) for share in HARMFUL_SHARES]
    worst = judge.outcome(max(played, key=attrgetter("highest_kw")))
    # More homes can do whatever fewer can, though a search may miss it.
    highest_kw = accumulate((own.highest_kw for own in played), max)
    return {
        "most_harmful": [
            {"share": share, "highest_kw": own_kw}
            for share, own_kw in zip(HARMFUL_SHARES, highest_kw, strict=True)
        ],
        "if_indifferent": max(
            worst, figures["if_indifferent"] or worst, key=itemgetter("highest_kw")
        ),
    }


def _highest_day(trial: Trial, baselines: dict[str, Observed]) -> Json:
    """The date of the scheme's highest load: each step's load in kW, under three ways to charge."""
    scheme = trial.adapted
    dates = scheme.times.astype("M8[D]")
    is_that_day = dates == dates[scheme.highest_step]
    ways = {NO_CARS: baselines[NO_CARS], TIMERS: baselines[TIMERS], "scheme": scheme}
    return {
        "date": str(dates[scheme.highest_step]),
        "load_kw": {
            name: own.total_kw.max(axis=0)[is_that_day].tolist() for name, own in ways.items()
        },
    }
