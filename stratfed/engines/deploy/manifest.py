"""deployment.toml: what a folder is, where its centre listens, and who may join."""

import re
import tomllib
from pathlib import Path
from typing import Literal, Self

import tomli_w
from pydantic import Field, ValidationError, field_validator

from stratfed.engines.processes import store
from stratfed.scenario import InputError
from stratfed.scenario.values import Table

Role = Literal["centre", "home", "invitation"]


class Entry(Table):
    id: str
    max_days: int = Field(ge=1)
    public_key: str


class Manifest(Table):
    format: Literal[1] = 1
    role: Role
    address: str
    id: str = ""
    roster: list[Entry] = []

    @field_validator("address")
    @classmethod
    def _is_an_address(cls, address: str) -> str:
        split_address(address)
        return address

    @classmethod
    def read(cls, folder: Path, role: Role) -> Self:
        path = folder / "deployment.toml"
        try:
            manifest = cls.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Give a {role} folder.") from None
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            raise InputError(f"{path}: {place}: {problem['msg']}.") from None
        except ValueError as error:
            raise InputError(f"{path} cannot be read as UTF-8 TOML: {error}.") from None
        if manifest.role != role:
            raise InputError(f"{folder} is a {manifest.role} folder. Give a {role} folder.")
        return manifest

    def write(self, folder: Path) -> None:
        tables = {"format": self.format} | self.model_dump(exclude_defaults=True)
        store(folder / "deployment.toml", tomli_w.dumps(tables).encode())


def split_address(address: str) -> tuple[str, int]:
    match = re.fullmatch(r"([A-Za-z0-9][A-Za-z0-9.-]*):([0-9]{1,5})", address)
    if not match or not 0 < int(match[2]) < 2**16:
        raise InputError(f"The address {address!r} is not HOST:PORT, with a name or IPv4 host.")
    return match[1], int(match[2])
