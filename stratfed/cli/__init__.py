"""The `stratfed` command. Each command imports its own work, so that `--help` is quick."""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
import typer.core

from stratfed.cli import deploy, live
from stratfed.cli.options import (
    Address,
    AsJson,
    At,
    Data,
    Evenly,
    Learn,
    Out,
    Settings,
    Source,
    Workers,
)
from stratfed.cli.terminal import Terminal

if TYPE_CHECKING:
    from stratfed.scenario import Scenario

# Even for plain help Typer would import Rich, which doubles the time, and garble the text.
typer.core.HAS_RICH = False

app = typer.Typer(
    help="Who gains by lying in federated smart-meter clustering, and what it costs the grid.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    suggest_commands=False,  # Click does, and both together say it twice
    pretty_exceptions_enable=False,  # they print local variables, which hold readings
)
app.add_typer(deploy.app, name="deploy")


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(f"stratfed {version('stratfed')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # an id may be beyond the locale


def _not_for_defend(scenario: "Scenario") -> "Scenario":
    """The scenario, unless it sets a key that only `defend` would use."""
    from stratfed.scenario.idle import refuse_keys_of_defend

    refuse_keys_of_defend(scenario)
    return scenario


def _to_sweep(
    source: str, data: Path | None, settings: list[str] | None, terminal: Terminal
) -> "Scenario":
    """The scenario, unless it is given a key that its sweep would not use."""
    from stratfed.scenario.idle import refuse_keys_of_searches

    scenario = _not_for_defend(terminal.scenario(source, data, settings))
    refuse_keys_of_searches(scenario, terminal.overrides(data, settings))
    return scenario


@app.command()
def solve(
    scenario: Source = "default",
    data: Data = None,
    out: Out = None,
    settings: Settings = None,
    confirm: Annotated[bool, typer.Option(help="Replay one equilibrium on Flower.")] = True,
    as_json: AsJson = False,
) -> None:
    """Find where the game settles, and confirm it on Flower."""
    with Terminal(as_json) as terminal:
        from stratfed.cli.solve import solve

        loaded = _not_for_defend(terminal.scenario(scenario, data, settings))
        solve(loaded, out, confirm, terminal)


@app.command()
def run(
    scenario: Source = "default",
    data: Data = None,
    out: Out = None,
    settings: Settings = None,
    learn: Learn = False,
    as_json: AsJson = False,
) -> None:
    """Simulate one federation on Flower, with the scenario's noise."""
    with Terminal(as_json) as terminal:
        from stratfed.cli.run import run
        from stratfed.engines.simulation import simulate

        loaded = _not_for_defend(terminal.scenario(scenario, data, settings, learn))
        run(loaded, out, simulate, terminal)


@app.command()
def plan(
    scenario: Source = "default",
    at: At = None,
    evenly: Evenly = False,
    data: Data = None,
    out: Out = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Schedule the cars that are plugged in now, as CSV and as OCPP charging profiles."""
    with Terminal(as_json) as terminal:
        from stratfed.cli.plan import plan

        plan(terminal.real_scenario(scenario, data, settings, "plan"), at, evenly, out, terminal)


for command in live.serve, live.bills, live.renew:
    app.command()(command)


@app.command()
def sweep(
    scenario: Source = "paper-4",
    data: Data = None,
    out: Out = None,
    settings: Settings = None,
    address: Address = None,
    workers: Workers = None,
    export: Annotated[bool, typer.Option(help="Write CSV and .nfg however large.")] = False,
    as_json: AsJson = False,
) -> None:
    """Tabulate a grid of noise or scenario values, on Ray. Run it again to resume."""
    with Terminal(as_json) as terminal:
        from stratfed.cli.sweep import sweep
        from stratfed.engines.tasks import Cluster

        cluster = Cluster(address, workers)
        loaded = _to_sweep(scenario, data, settings, terminal)
        sweep(loaded, out, cluster, export, terminal)


@app.command()
def paper(
    data: Data = None, out: Out = None, settings: Settings = None, as_json: AsJson = False
) -> None:
    """Redraw the paper's figures, and check its findings."""
    with Terminal(as_json) as terminal:
        from stratfed.cli.paper import paper

        paper(lambda name: _to_sweep(name, data, settings, terminal), out, terminal)


@app.command()
def defend(
    scenario: Source = "default",
    data: Data = None,
    out: Out = None,
    settings: Settings = None,
    address: Address = None,
    workers: Workers = None,
    as_json: AsJson = False,
) -> None:
    """Say which charging scheme to run, after homes adapt to each. Run it again to resume."""
    with Terminal(as_json) as terminal:
        from stratfed.cli.defend import defend

        defend(terminal.scenario(scenario, data, settings), out, address, workers, terminal)


@app.command()
def inspect(
    path: Annotated[
        Path, typer.Argument(help="One file, folder or zip; or a scenario, for all its files.")
    ],
    out: Out = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Show what was read from meter, session or price files, and what was left out."""
    with Terminal(as_json) as terminal:
        from stratfed.cli.inspect import inspect, with_its_path

        if path.suffix == ".toml":
            inspect(terminal.scenario(str(path), None, settings), out, terminal)
        else:
            settings = with_its_path(path, settings or [])
            inspect(terminal.scenario("default", path, settings), out, terminal)
