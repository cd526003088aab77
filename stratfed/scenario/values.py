"""The kinds of value that scenario keys take."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


def _spelled_infinity(value: object) -> object:
    return "inf" if value == float("inf") else value


Number = Annotated[float, BeforeValidator(_not_a_flag), Field(ge=-1e9, le=1e9)]
Amount = Annotated[float, BeforeValidator(_not_a_flag), Field(ge=0, le=1e9)]
Count = Annotated[int, BeforeValidator(_not_a_flag), Field(ge=1)]
Index = Annotated[int, BeforeValidator(_not_a_flag), Field(ge=0)]
HomeId = Annotated[str, Field(coerce_numbers_to_str=True)]
Share = Annotated[float, Field(ge=0, le=1)]
Norm = Annotated[
    Annotated[Amount, Field(ge=1)] | Literal["inf"], BeforeValidator(_spelled_infinity)
]
Delta = Literal[-1, 0, 1]
Window = Annotated[
    str, Field(pattern=r"^([01]?\d|2[0-3]):[0-5]\d-(([01]?\d|2[0-3]):[0-5]\d|24:00)$")
]
Plugin = Annotated[str, Field(pattern=r"^.+:\w+$")]
Matrix = list[list[Number]]


class Table(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class Times(Table):
    """Keys that settle what a file's dates and times leave open."""

    date_order: Literal["day-first", "month-first"] | None = None
    """For dates such as 02/01/2013, where the file does not show the order."""
    stamps: Literal["start", "end"] | None = None
    """Which end of its interval a time marks, where the file does not show it."""
    timezone: str | None = None
    """Such as "Australia/Sydney". Times with a UTC offset are moved to it; others follow it."""
