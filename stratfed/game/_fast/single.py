"""One profile in one compiled call, for outside optimisers, which play them singly.

It calls the same loops as a batch. What it spares is the Python between them, which for a small
game takes three times as long as they do.
"""

from typing import NamedTuple

import numba
import numpy as np

from stratfed.arrays import Floats
from stratfed.centre.aggregate import FedAvg, fedavg
from stratfed.charging.schedulers.closed_forms import Rule
from stratfed.compiled import compiled
from stratfed.game._fast.cases import Days
from stratfed.game._fast.feeder_path import FeederPath
from stratfed.game._fast.kernel import play_feeder
from stratfed.game._fast.path import Path, Payments
from stratfed.game.outcome import Outcome
from stratfed.game.training import Training
from stratfed.home.lie_kinds import LARGEST_KW, REPORT
from stratfed.models.labels import Tiled, label_tiled

BELIEVED, REALISED, SHORT = -3, -2, -1
"""The places of the peaks and the shortfall, after the homes' costs, in the compiled answer."""


class _Street(NamedTuple):
    """All that no profile changes."""

    told_kw: Floats
    """(homes, clusters, slots)."""
    floor_kw: Floats
    """(homes,)."""
    weights: Floats
    tiles: Tiled
    days: Days
    billing: Payments
    fixed_costs: Floats


class SinglePlay:
    """Called with noise means (homes, slots) in kW, it gives their `Outcome`."""

    def __init__(self, training: Training, path: FeederPath) -> None:
        self._street = _Street(
            told_kw=np.ascontiguousarray(training.told[0]),
            floor_kw=training.floor_kw.ravel(),
            weights=training.weights,
            tiles=path.kmeans.played.tiles,
            days=path.days,
            billing=path.billing,
            fixed_costs=path.fixed_costs,
        )
        self._rule = path.rule
        arguments = np.zeros((2, 2)), self._street, self._rule
        # The types are settled here, since working them out at each call takes as long as the play.
        self._play = _play_one.compile(tuple(map(numba.typeof, arguments)))

    @staticmethod
    def of(training: Training, path: Path | None) -> "SinglePlay | None":
        """None unless reports are the paper's, and the model is their mean."""
        noise = training.scenario.noise
        is_plain = not (noise.per_representative or noise.step_kw or noise.function)
        is_sure = not training.scenario.may_have_variance
        is_a_mean = type(training.aggregator) is FedAvg and training.scenario.model.rounds == 1
        if not (is_plain and is_sure and is_a_mean and type(path) is FeederPath):
            return None
        if path.kmeans.calibration or training.scenario.centre.payment:
            return None
        return SinglePlay(training, path)

    def __call__(self, noise_kw: Floats) -> Outcome:
        """The shape must have been checked."""
        numbers = self._play(np.ascontiguousarray(noise_kw), self._street, self._rule)
        if not len(numbers):
            REPORT.checked(noise_kw)  # which says what is wrong
        cost = numbers[:BELIEVED]
        # With `...`, each stays an array, as it is in a batch.
        return Outcome(cost, numbers[BELIEVED, ...], numbers[REALISED, ...], numbers[SHORT, ...])


@compiled(reorder=False)
def _play_one(noise_kw: Floats, street: _Street, rule: Rule | None) -> Floats:
    """The fields of an `Outcome`, end to end; or nothing, if the noise is out of range."""
    homes, clusters, slots = street.told_kw.shape
    for value_kw in noise_kw.flat:
        if not abs(value_kw) <= LARGEST_KW:
            return np.empty(0)

    reports = np.empty((1, homes, clusters, slots))
    for home in range(homes):
        floor_kw = street.floor_kw[home]
        for row in range(clusters):
            for slot in range(slots):
                noised_kw = street.told_kw[home, row, slot] + noise_kw[home, slot]
                reports[0, home, row, slot] = max(noised_kw, floor_kw)
    models = fedavg(reports, street.weights)

    days = street.days
    labels = label_tiled(street.tiles, models, days.present.size).reshape(1, homes, len(days.kind))
    no_shift_kw = np.zeros((1, slots))
    payers = street.billing.payers
    tally = play_feeder(models, labels, no_shift_kw, days, payers, rule, np.bool_(True))

    numbers = np.zeros(homes + len((BELIEVED, REALISED, SHORT)))
    for home in range(homes):
        bill = tally.bills[0, street.billing.payer_of[home]] * street.billing.scale[home]
        numbers[home] = bill + street.fixed_costs[home]
    numbers[BELIEVED] = tally.believed_peak_kw[0]
    numbers[REALISED] = tally.realised_peak_kw[0]
    return numbers
