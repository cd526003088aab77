"""What one home can gain alone, at 2 slots. Costs are per day."""

from dataclasses import dataclass

import numpy as np

from stratfed.arrays import Flags, Floats
from stratfed.studies.sweep.analysis import SweptGame

Place = tuple[int, int]
"""In a grid of means: along the day axis, then along the night axis."""


@dataclass(frozen=True)
class MeanGrid:
    """A home's outcomes over both components of its noise mean, without variance.

    Attributes:
        day_kw: (day means,): ascending, and zero is among them.
        night_kw: (night means,): the same.
        cost: (day means, night means).
        believed_peak_kw: (day means, night means).
        realised_peak_kw: (day means, night means).
        tolerance: Costs that differ by no more than this count as equal.
    """

    day_kw: Floats
    night_kw: Floats
    cost: Floats
    believed_peak_kw: Floats
    realised_peak_kw: Floats
    tolerance: float

    @property
    def truth(self) -> Place:
        """Where both components are zero."""
        return int(np.abs(self.day_kw).argmin()), int(np.abs(self.night_kw).argmin())

    @property
    def truthful_cost(self) -> float:
        """The cost without noise."""
        return float(self.cost[self.truth])

    @property
    def least_cost(self) -> float:
        """The least on this grid."""
        return float(self.cost.min())

    @property
    def is_best(self) -> Flags:
        """(day means, night means): which lies reach the least cost. Many usually tie."""
        return self.cost <= self.least_cost + self.tolerance

    @property
    def smallest_best_lie(self) -> Place:
        """The best lie that is nearest to truth, by Euclidean distance."""
        size_kw = np.hypot(self.day_kw[:, None], self.night_kw[None, :])
        size_if_best_kw = np.where(self.is_best, size_kw, np.inf)
        day, night = np.unravel_index(size_if_best_kw.argmin(), size_kw.shape)
        return int(day), int(night)

    @property
    def cost_by_day_mean(self) -> Floats:
        """(day means,): the cost while the night component stays at zero."""
        _, zero_night = self.truth
        return self.cost[:, zero_night]

    @property
    def cost_by_night_mean(self) -> Floats:
        """(night means,): the cost while the day component stays at zero."""
        zero_day, _ = self.truth
        return self.cost[zero_day, :]


@dataclass(frozen=True)
class VarianceGrid:
    """A home's expected cost over its noise's standard deviation, at some fixed means.

    Attributes:
        deviation_kw: (deviations,): ascending from zero.
        day_kw: (means,): the fixed day means. The night mean is zero.
        cost: (deviations, means).
        draws: How many random draws of the noise each cost averages.
    """

    deviation_kw: Floats
    day_kw: Floats
    cost: Floats
    draws: int

    @property
    def gain(self) -> Floats:
        """(deviations, means): how far the cost is below that of the same mean without variance."""
        gain: Floats = self.cost[0] - self.cost
        return gain


@dataclass(frozen=True)
class LoneHome:
    """All that the findings about one home are judged from."""

    id: str
    means: MeanGrid
    variance: VarianceGrid


def lone_home(over_means: SweptGame, over_variance: SweptGame) -> LoneHome:
    """From one home's sweeps of the scenarios paper-2 and paper-variance."""
    day, night = over_means.axes
    means = MeanGrid(
        day_kw=day.column,
        night_kw=night.column,
        cost=over_means.column("mean_cost"),
        believed_peak_kw=over_means.column("believed_peak_kw"),
        realised_peak_kw=over_means.column("realised_peak_kw"),
        tolerance=float(over_means.tolerance[0]),
    )
    deviation, fixed_day = over_variance.axes
    variance = VarianceGrid(
        deviation_kw=deviation.column,
        day_kw=fixed_day.column,
        cost=over_variance.column("mean_cost"),
        draws=over_variance.game.scenario.noise.draws,
    )
    return LoneHome(over_means.game.ids[0], means, variance)


def is_least_only_on_edge(values: Floats, tolerance: float) -> bool:
    """Whether nothing inside a grid's border comes within `tolerance` of its least value."""
    inside = (slice(1, -1),) * values.ndim
    return bool(values[inside].min() > values.min() + tolerance)
