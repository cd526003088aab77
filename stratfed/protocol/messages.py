"""The records that homes send, as named arrays, and the centre's checks on them.

Each record has a writer, which a home calls, and a reader, which the centre calls. Past a reader, a
reply can be trusted to be well formed.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stratfed.arrays import Dates, Floats
from stratfed.charging.terms import Terms
from stratfed.home.statements import Claim, DayCodes, Report
from stratfed.models.interface import Codes, Model
from stratfed.scenario import Scenario
from stratfed.scenario.schema import MAX_DAYS, Centre
from stratfed.scenario.stages import has_shape

Arrays = Mapping[str, np.ndarray]
Values = dict[str, object]
"""By name, anything that NumPy can make an array of."""

LARGEST = 1e12
"""Far above any load or cost, and far below overflow."""
ROUNDING = 1e-9


class BadReplyError(Exception):
    """Why a reply was refused. It never repeats a number from the reply."""


@dataclass(frozen=True)
class Trials:
    """A home's answer in its turn of live learning."""

    reports: Floats
    """(trials, 1 or draws, rows, slots). When `done`, the one report that the home keeps."""
    done: bool
    moved: bool = False
    """Whether it ends its turn with another lie than it began with."""


def write_report(report: Report, scenario: Scenario) -> Values:
    """A report, with the share of days that the home held out."""
    return {
        "reports": report.parameters,
        "shares": report.shares,
        "days": report.days,
        "held_out": scenario.data.held_out,
    }


def read_report(
    arrays: Arrays, scenario: Scenario, rows: int | None, refits: int | None = None
) -> Report:
    """A report with `rows` rows, or any number if that is None; in rolling operation, per refit."""
    one_model = rows, scenario.data.slots
    shape = one_model if refits is None else (refits, *one_model)
    parameters = checked(arrays, "reports", (None, *shape))
    draws = len(parameters)
    rows = parameters.shape[-2]
    if draws not in (1, scenario.noise.draws):
        raise BadReplyError("it sent the wrong number of draws")
    shares = checked(arrays, "shares", (None, rows), largest=1)
    if len(shares) not in (1, draws) or shares.min() < 0:
        raise BadReplyError("its rows' weights are out of range")
    shares = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1)
    if checked(arrays, "held_out", ()) != scenario.data.held_out:
        raise BadReplyError("it holds out other days than the centre")
    days = int(checked(arrays, "days", (), whole=True))
    if days < 1:
        raise BadReplyError("its weight is out of range")
    return Report(parameters, shares, days)


def write_claim(claim: Claim) -> Values:
    """A claim. Dates travel as days since 1970."""
    terms = claim.terms
    return {
        "dates": claim.dates.astype(np.int64),
        "need": terms.need,
        "limit_kw": terms.offered_kw,
        "weights": terms.weights,
        "norm": terms.norm,
        "delta": terms.delta,
    }


def check_prices_told(arrays: Arrays, centre: Centre) -> None:
    """A claim has zeros for prices that the home withholds. They must not be taken for prices."""
    if centre.uses_prices and not checked(arrays, "tells_prices", ()):
        raise BadReplyError(
            "it withholds its prices. Set centre.alpha, centre.price_weight or centre.billing in "
            "its own scenario too"
        )


def read_dates(arrays: Arrays) -> Dates:
    """A home's dates, in order."""
    dates = checked(arrays, "dates", (None,), whole=True)
    if len(dates) > MAX_DAYS or (np.diff(dates) <= 0).any():
        raise BadReplyError("its dates are too many or out of order")
    return dates.astype("datetime64[D]")


def read_claim(arrays: Arrays, slots: int) -> Claim:
    """A claim whose need can be met."""
    dates = read_dates(arrays)
    need = float(checked(arrays, "need", ()))
    limit_kw = checked(arrays, "limit_kw", (slots,))
    if need < 0 or limit_kw.min() < 0 or limit_kw.sum() < need * (1 - ROUNDING):
        raise BadReplyError("its need cannot be met within its limits")
    weights = checked(arrays, "weights", (None, slots))
    delta = int(checked(arrays, "delta", (), whole=True))
    norm = float(checked(arrays, "norm", (), largest=np.inf))
    if len(weights) not in (1, len(dates)) or norm < 1 or abs(delta) > 1:
        raise BadReplyError("its cost is of no known form")
    terms = Terms(need, limit_kw, weights, norm, delta)
    return Claim(dates, terms)


def write_day_codes(codes: DayCodes) -> Values:
    """A home's codes. Those of past days travel only if they differ."""
    if codes.past is codes.scheduled:
        return {"codes": codes.scheduled}
    return {"codes": codes.scheduled, "past_codes": codes.past}


def read_day_codes(arrays: Arrays, model: Model, models: int, days: int) -> DayCodes:
    """See `read_codes`."""
    scheduled = read_codes(arrays, model, models, days)
    if "past_codes" not in arrays:
        return DayCodes(scheduled, scheduled)
    return DayCodes(scheduled, read_codes({"codes": arrays["past_codes"]}, model, models, days))


def read_codes(arrays: Arrays, model: Model, models: int, days: int) -> Codes:
    """(models, days, numbers): codes that `model` could have made."""
    shape = models, days, model.numbers
    if model.labels is None:
        is_whole = "codes" in arrays and arrays["codes"].dtype.kind in "iu"
        return checked(arrays, "codes", shape, whole=is_whole)
    labels = checked(arrays, "codes", shape, whole=True)
    if labels.min() < 0 or labels.max() >= model.labels:
        raise BadReplyError("it sent a label that is out of range")
    return labels


def write_trials(trials: Trials) -> Values:
    """A home's trials, or its final report."""
    return {"reports": trials.reports, "done": int(trials.done), "moved": int(trials.moved)}


def read_trials(arrays: Arrays, standing: Floats, most: int) -> Trials:
    """At most `most` trials, each shaped as the home's `standing` report (draws, rows, slots)."""
    draws, rows, slots = standing.shape
    reports = checked(arrays, "reports", (None, None, rows, slots))
    if len(reports) > most or reports.shape[1] not in (1, draws):
        raise BadReplyError("it sent the wrong number of trials")
    return Trials(reports, bool(checked(arrays, "done", ())), bool(checked(arrays, "moved", ())))


def read_cost(arrays: Arrays) -> float:
    """A home's mean cost per day."""
    return float(checked(arrays, "cost", ()))


def checked(
    arrays: Arrays,
    name: str,
    shape: tuple[int | None, ...],
    whole: bool = False,
    largest: float = LARGEST,
) -> np.ndarray:
    """The named array, if it is there, has this shape (None: any length) and is finite."""
    if name not in arrays:
        raise BadReplyError(f"its {name} are missing")
    array = arrays[name]
    if not has_shape(array, shape):
        raise BadReplyError(f"it sent {name} of the wrong shape")
    if array.dtype.kind not in ("iu" if whole else "iuf"):
        raise BadReplyError(f"it sent {name} of the wrong type")
    if not (np.abs(array.astype(float)) <= largest).all():
        raise BadReplyError(f"it sent {name} that are not finite")
    return array.astype(np.int64 if whole else float)
