"""Checks on what homes send. Past this module, a reply can be trusted to be well formed."""

from dataclasses import dataclass

import numpy as np
from flwr.app import Message

from stratfed.arrays import Dates, Floats, Ints
from stratfed.charging.terms import Terms
from stratfed.scenario import Scenario
from stratfed.scenario.schema import MAX_DAYS

LARGEST = 1e12


class BadReply(Exception):
    """Why a reply was refused. It never repeats a number from the reply."""


@dataclass(frozen=True)
class Report:
    id: str
    place: int
    reports: Floats
    shares: Floats
    days: int


@dataclass(frozen=True)
class Labels:
    dates: Dates
    labels: Ints
    terms: Terms


@dataclass(frozen=True)
class Trials:
    reports: Floats
    """(trials, 1 or draws, clusters, slots). When `done`, the one that the home keeps."""
    done: bool
    moved: bool


def read_report(reply: Message, scenario: Scenario) -> Report:
    reports = _array(reply, "reports", (None, scenario.model.clusters, scenario.data.slots))
    if len(reports) not in (1, scenario.noise.draws):
        raise BadReply("it sent the wrong number of draws")
    shares = _array(reply, "shares", (None, scenario.model.clusters), largest=1)
    if len(shares) not in (1, len(reports)) or shares.min() < 0:
        raise BadReply("its rows' weights are out of range")
    shares = shares / np.maximum(shares.sum(axis=1, keepdims=True), 1)
    if _array(reply, "held_out", ()) != scenario.data.held_out:
        raise BadReply("it holds out other days than the centre")
    if (days := _array(reply, "days", (), whole=True)) < 1:
        raise BadReply("its weight is out of range")
    named = reply.content.config_records.get("home")
    if not named or not isinstance(named.get("id"), str):
        raise BadReply("it did not say which home it is")
    place = named.get("place")
    place = place if isinstance(place, int) else 0
    return Report(str(named["id"]), place, reports, shares, int(days))


def read_labels(reply: Message, models: int, scenario: Scenario) -> Labels:
    dates = _array(reply, "dates", (None,), whole=True)
    if not 0 < len(dates) <= MAX_DAYS or (np.diff(dates) <= 0).any():
        raise BadReply("its dates are missing or out of order")
    labels = _array(reply, "labels", (models, len(dates), scenario.model.blocks), whole=True)
    if labels.min() < 0 or labels.max() >= scenario.model.clusters:
        raise BadReply("it sent a label that is out of range")
    return Labels(
        dates.astype("datetime64[D]"), labels, _terms(reply, len(dates), scenario.data.slots)
    )


def _terms(reply: Message, days: int, slots: int) -> Terms:
    need, limit_kw = float(_array(reply, "need", ())), _array(reply, "limit_kw", (slots,))
    if need < 0 or limit_kw.min() < 0 or limit_kw.sum() < need * (1 - 1e-9):
        raise BadReply("its need cannot be met within its limits")
    weights, delta = _array(reply, "weights", (None, slots)), _array(reply, "delta", (), True)
    norm = float(_array(reply, "norm", (), largest=np.inf))
    if len(weights) not in (1, days) or norm < 1 or abs(delta) > 1:
        raise BadReply("its cost is of no known form")
    return Terms(need, np.minimum(limit_kw, need), weights, norm, int(delta))


def read_trials(reply: Message, reports: Floats, most: int) -> Trials:
    trials = _array(reply, "reports", (None, None, *reports.shape[2:]))
    if not 0 < len(trials) <= most or trials.shape[1] not in (1, len(reports)):
        raise BadReply("it sent the wrong number of trials")
    return Trials(trials, bool(_array(reply, "done", ())), bool(_array(reply, "moved", ())))


def read_cost(reply: Message) -> float:
    return float(_array(reply, "cost", ()))


def _array(
    reply: Message,
    name: str,
    shape: tuple[int | None, ...],
    whole: bool = False,
    largest: float = LARGEST,
) -> np.ndarray:
    if reply.has_error():
        raise BadReply(f"it failed: {reply.error.reason!a:.300}")
    try:
        array = reply.content.array_records["arrays"][name].numpy()
    except Exception:
        raise BadReply(f"its {name} are missing or unreadable") from None
    sizes = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(size not in (None, got) for size, got in sizes):
        raise BadReply(f"it sent {name} of the wrong shape")
    if array.dtype.kind not in ("iu" if whole else "iuf"):
        raise BadReply(f"it sent {name} of the wrong type")
    if not (np.abs(array.astype(float)) <= largest).all():
        raise BadReply(f"it sent {name} that are not finite")
    return array.astype(np.int64 if whole else float)
