"""Every scenario key, with its default and its meaning."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

MAX_HOMES = 10_000


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


Number = Annotated[float, BeforeValidator(_not_a_flag), Field(ge=-1e9, le=1e9)]
Amount = Annotated[float, BeforeValidator(_not_a_flag), Field(ge=0, le=1e9)]
Count = Annotated[int, BeforeValidator(_not_a_flag), Field(ge=1)]
Index = Annotated[int, BeforeValidator(_not_a_flag), Field(ge=0)]
HomeId = Annotated[str, Field(coerce_numbers_to_str=True)]
Tariff = Literal["time-of-use", "paper"] | list[Number]


class Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class Data(Table):
    path: Path | None = None
    """The meter file. Omitted: synthetic homes."""
    homes: Annotated[Count, Field(le=MAX_HOMES)] | list[HomeId] | None = None
    """The first n homes, or a list of ids. Omitted: all in the file, or 8 synthetic ones."""
    slots: Annotated[Count, Field(le=1440)] = 48
    """Slots in a day. Two slots are day (06:00-18:00) and night."""
    unit: Literal["kWh", "Wh", "kW", "W"] | None = None
    """The readings' unit, where the file does not say and it is not kWh per interval."""
    synthetic_days: Annotated[Count, Field(le=3660)] = 365
    """Days per synthetic home."""


class Model(Table):
    clusters: Annotated[Count, Field(le=10_000)] = 4
    """Representatives per home, and rows of the shared model."""
    min_days: Count = 3
    """The fewest days behind any representative. 1 is plain K-means, which can reveal a day."""


class Clients(Table):
    energy_kwh: Amount | list[Amount] = 10.0
    """Each day's charging need: one value, or one per home."""
    price: Tariff | list[Tariff] = "time-of-use"
    """Money per kWh: one price per slot or a tariff; or one of those per home."""


class Noise(Table):
    bound_kw: Amount = 1.0
    """Searches keep the noise mean within this bound."""
    mean_kw: Number | list[Number] | list[list[Number]] = 0.0
    """The noise mean for `run`: one value, one per slot, or one such list per home."""
    std_kw: Amount | list[Amount] = 0.0
    """The noise's standard deviation: one value, or one per home."""
    draws: Annotated[Count, Field(le=1024)] = 32
    """Random draws that costs average over, when the noise has a variance."""


class Centre(Table):
    scope: Literal["feeder", "home"] = "feeder"
    """Flatten the feeder's total load, or each home's own."""


class Search(Table):
    tolerance: Amount = 0.001
    """A gain counts above this share of (truthful - cheapest cost), times the home's weight."""
    max_rounds: Count = 30
    """Rounds of best responses before a search is called unsettled."""


class Axis(Table):
    slot: Index | None = None
    """Add the value, in kW, to this slot of the noise mean. Slots count from 0."""
    direction: Literal["heuristic"] | list[Number] | None = None
    """Add the value times this vector to the noise mean; "heuristic" is the paper's."""
    key: str | None = None
    """Set this scenario key, such as "model.clusters" or, for a variance, "noise.std_kw"."""
    home: Index | str | None = None
    """Whose value it is: a place counted from 0, or an id in quotes. Omitted: every home's."""
    values: Annotated[list[Any], Field(min_length=1)] | None = None
    """The values to try."""
    start: Number | None = None
    """Instead of `values`: the first of `count` evenly spaced values."""
    stop: Number | None = None
    """The last of them."""
    count: Count | None = None
    """How many."""

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if [self.slot, self.direction, self.key].count(None) != 2:
            raise ValueError("needs exactly one of slot, direction and key")
        if [self.start, self.stop, self.count].count(None) != (3 if self.values else 0):
            raise ValueError("needs either values, or start, stop and count")
        return self


class Sweep(Table):
    axes: Annotated[list[Axis], Field(max_length=12)] = []
    """The grid's axes, each a `[[sweep.axes]]` table."""
    tolerance: Amount | None = None
    """The regret, in money per day, that an equilibrium may have. Omitted: as in searches."""


class Federation(Table):
    deadline_s: Annotated[Amount, Field(gt=0)] = 120.0
    """Seconds the centre waits for homes to join, and for each exchange."""


class Scenario(Table):
    format: Literal[1] = 1
    """The version of the scenario format."""
    seed: Annotated[int, BeforeValidator(_not_a_flag), Field(ge=0, lt=2**32)] = 0
    """Seeds synthetic homes, K-means, the noise and the searches."""
    data: Data = Data()
    model: Model = Model()
    clients: Clients = Clients()
    noise: Noise = Noise()
    centre: Centre = Centre()
    search: Search = Search()
    sweep: Sweep = Sweep()
    federation: Federation = Federation()
