"""Writing the centre's folder and the homes'. Each can be moved to another host as it is."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from stratfed.engines.deploy.keys import write_certificates, write_home_key
from stratfed.engines.deploy.manifest import Entry, Manifest, split_address
from stratfed.home.home import Home, build_homes
from stratfed.meters import load_meters
from stratfed.meters.slots import slot_names
from stratfed.protocol.job import public_part
from stratfed.scenario import InputError, Scenario, load_scenario
from stratfed.scenario.loading import changed
from stratfed.scenario.per_home import per_home


def write_deployment(folder: Path, scenario: Scenario, homes: list[Home], address: str) -> None:
    """centre/, invitation/ and, in the homes' order, home-1/, home-2/ and so on."""
    host, _ = split_address(address)
    with _new_folder(folder):
        centre, invitation, roster = folder / "centre", folder / "invitation", []
        centre.mkdir(0o700)
        write_certificates(centre, host)
        public = public_part(scenario)
        _write_scenario(centre, public)
        invitation.mkdir()
        shutil.copy(centre / "ca.crt", invitation)
        alpha = scenario.centre.alpha
        _write_scenario(invitation, _for_a_home(changed(public, {"centre.alpha": np.max(alpha)})))
        Manifest(role="invitation", address=address).write(invitation)
        for number, home in enumerate(homes, 1):
            own = folder / f"home-{number}"
            own.mkdir(0o700)
            _write_readings(own / "meters.csv", home)
            tables = {"slots": scenario.data.slots, "held_out": scenario.data.held_out}
            keys: dict[str, Any] = {"data": tables | {"path": own / "meters.csv", "unit": "kW"}}
            if home.scenario.clients.price == "paper":  # it depends on the other homes
                keys["clients.price"] = home.price[0].tolist()
            key = _furnish(own, invitation, home.id, _for_a_home(changed(home.scenario, keys)))
            roster.append(Entry(id=home.id, max_days=len(home.training_kw), public_key=key))
        Manifest(role="centre", address=address, roster=roster).write(centre)


def join(invitation: Path, folder: Path, home_id: str, overrides: dict[str, Any]) -> int:
    """A home makes its own folder and key. Returns its number of training days."""
    Manifest.read(invitation, "invitation")
    scenario = load_scenario(invitation / "scenario.toml")
    if scenario.noise.function or scenario.clients.cost or ":" in scenario.centre.aggregator:
        raise InputError(f"{invitation} names code for the home to run. Ask for a plain one.")
    for key, reveals_more in {
        "model.min_days": scenario.model.min_days < Scenario().model.min_days,
        "model.rounds": scenario.model.rounds > 1,
        "federation.learning_rounds": scenario.federation.learning_rounds > 0,
        "centre.alpha": bool(scenario.centre.alpha),
        "model.blocks": scenario.model.blocks > 1,
    }.items():
        if reveals_more and key not in overrides:
            raise InputError(
                f"{invitation} asks for a {key} under which a home reveals more than usual. To "
                f"agree, add --set {key}={attrgetter(key)(scenario)}."
            )
    with _new_folder(folder):
        _furnish(folder, invitation, home_id, changed(scenario, overrides), copy_data=False)
        return len(read_home(folder).training_kw)


def admit(folder: Path, entry: Entry) -> None:
    manifest = Manifest.read(folder, "centre")
    if any(old.public_key == entry.public_key and old.id != entry.id for old in manifest.roster):
        raise InputError("Another home on the roster has this key. Each needs its own.")
    roster = {old.id: old for old in manifest.roster} | {entry.id: entry}
    per_home(load_scenario(folder / "scenario.toml"), "centre.alpha", len(roster))
    manifest.model_copy(update={"roster": list(roster.values())}).write(folder)


def read_home(folder: Path) -> Home:
    home_id, path = Manifest.read(folder, "home").id, folder / "scenario.toml"
    scenario = load_scenario(path)
    meters = load_meters(scenario.data, scenario.seed) if scenario.data.path else []
    if len(meters) != 1:
        raise InputError(f"{path} gives {len(meters)} homes. Set data.path and data.homes to one.")
    return build_homes(scenario, [replace(meters[0], id=home_id)])[0]


@contextmanager
def _new_folder(folder: Path) -> Iterator[None]:
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Choose another --out.")
    existed = folder.exists()
    folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        for made in list(folder.iterdir()) if existed else [folder]:
            shutil.rmtree(made) if made.is_dir() else made.unlink()
        raise


def _furnish(
    folder: Path, invitation: Path, home_id: str, scenario: Scenario, copy_data: bool = True
) -> str:
    address = Manifest.read(invitation, "invitation").address
    shutil.copy(invitation / "ca.crt", folder)
    _write_scenario(folder, scenario, copy_data)
    Manifest(role="home", address=address, id=home_id).write(folder)
    public_key = write_home_key(folder / "home.key")
    (folder / "home.pub").write_text(public_key + "\n")
    return public_key


def _for_a_home(scenario: Scenario) -> Scenario:
    return changed(scenario, {"centre": {"alpha": scenario.centre.alpha}, "sweep": {}})


def _write_scenario(folder: Path, scenario: Scenario, copy_files: bool = True) -> None:
    """With the files that it names copied beside it."""

    def local(path: str) -> str:
        if Path(path).parent == folder.resolve():
            return Path(path).name
        copy = folder / f"{len(list(folder.iterdir()))}-{Path(path).name}"
        (shutil.copytree if Path(path).is_dir() else shutil.copy)(path, copy)
        return copy.name

    def portable(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: portable(item, name) for name, item in value.items()}
        if isinstance(value, str) and ".py:" in value:
            file, _, function = value.rpartition(":")
            return f"{local(file)}:{function}"
        return local(value) if key == "path" else value

    tables = scenario.model_dump(mode="json", exclude_none=True, exclude={"sweep"})
    text = tomli_w.dumps(portable(tables) if copy_files else tables)
    (folder / "scenario.toml").write_text(text, encoding="utf-8")


def _write_readings(path: Path, home: Home) -> None:
    load_kw = home.meter.load_kw
    if load_kw.shape[1] <= 2:  # as quarters of a day: night, day, day, night
        load_kw = load_kw[:, [-1, 0, 0, -1]]
    with path.open("w") as file:
        print("customer", "date", *slot_names(load_kw.shape[1]), sep=",", file=file)
        for date, day in zip(home.meter.dates, load_kw.tolist(), strict=True):
            print("home", date, *day, sep=",", file=file)
