"""Starting `stratfed serve`, for a real street or for the demo."""

import asyncio
import signal
import tempfile
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from pathlib import Path

from stratfed.cli.deploy import run_scenario
from stratfed.cli.terminal import Terminal
from stratfed.engines.folders import held
from stratfed.live.access import FILE_NAME
from stratfed.live.record import FILE_NAME as RECORD
from stratfed.live.record import Record
from stratfed.live.serving import LOOPBACK, Running, Setup, running
from stratfed.live.sources import Source, from_deployment, from_files
from stratfed.scenario import InputError, Scenario, load_scenario
from stratfed.scenario.idle import refuse_keys_of_studies


def serve_street(
    source: str,
    data: Path | None,
    settings: list[str] | None,
    out: Path | None,
    host: str,
    port: int,
    terminal: Terminal,
) -> None:
    """Until it is stopped."""
    if Path(source).is_dir():
        centre = Path(source).resolve()
        if data:
            raise InputError("--data: a deployment's homes keep their own readings. Omit it.")
        scenario = run_scenario(centre, settings, terminal, is_plan=False)
        if not scenario.cars:
            raise InputError(f"{centre} was made without [cars]. Run `deploy init` again with it.")
        forecasts = from_deployment(centre, scenario)
    else:
        scenario = terminal.real_scenario(source, data, settings, "serve")
        forecasts = from_files(scenario)
        if not scenario.data.path:
            terminal.say("These homes are synthetic. For real ones, set data.path or give --data.")
    setup = Setup((out or Path("street")).resolve(), host, port, say=terminal.say)
    _serve(scenario, forecasts, setup, lambda street: street.service.run(), terminal)


def serve_demo(
    source: str,
    data: Path | None,
    settings: list[str] | None,
    out: Path | None,
    host: str,
    port: int,
    terminal: Terminal,
) -> None:
    """Each demo starts afresh. Without `out`, it leaves nothing behind."""
    from stratfed.live.demo import KEYS, Demo

    if source != "default" or data or host != LOOPBACK:
        raise InputError(
            "--demo has its own homes, on loopback. Omit the scenario, --data and --host."
        )
    overrides = terminal.overrides(None, settings)
    scenario = load_scenario(source, KEYS | overrides)
    refuse_keys_of_studies(scenario, "serve", overrides)
    demo = Demo(scenario)
    with tempfile.TemporaryDirectory(prefix="stratfed-demo-") as scratch:
        folder = (out or Path(scratch)).resolve()
        if (folder / RECORD).exists():
            with held(folder), closing(Record(folder)) as record:
                is_a_demo = record.settings().get("is_demo")
            if is_a_demo:
                for path in [*folder.glob(f"{RECORD}*"), *folder.glob("*.csv"), folder / FILE_NAME]:
                    path.unlink(missing_ok=True)
        setup = Setup(folder, host, port, demo.clock, terminal.say, is_demo=True)
        _serve(scenario, demo.source, setup, demo.play, terminal)


def _serve(
    scenario: Scenario,
    source: Source,
    setup: Setup,
    work: Callable[[Running], Awaitable[None]],
    terminal: Terminal,
) -> None:
    async def main() -> None:
        terminal.progress("Making the first forecast. On first use, compiling takes up to a minute")
        async with running(scenario, source, setup) as street:
            terminal.finish(_greeting(scenario, street, setup), {})
            working = asyncio.ensure_future(work(street))
            for stop in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
                if signal.getsignal(stop) != signal.SIG_IGN:
                    asyncio.get_running_loop().add_signal_handler(stop, working.cancel)
            with suppress(asyncio.CancelledError):
                await working

    asyncio.run(main())


def _greeting(scenario: Scenario, street: Running, setup: Setup) -> list[str]:
    """A real street's secrets stay out of logs."""
    access = street.access
    limit_kw = scenario.centre.limit_kw
    limit = f"a limit of {limit_kw:g} kW" if limit_kw else "no limit (set centre.limit_kw)"
    if setup.is_demo:
        return [
            f"A night on a street of {len(access.homes)} synthetic homes, with {limit}. Open:",
            f"The operator's page: {access.operator_url}",
            f"A driver's page: {next(iter(access.homes.values())).page_url}",
        ]
    address = access.operator_url.partition("/operator/")[0]
    zone = street.service.site.zone
    lines = [
        f"Serving {len(access.homes)} homes at {address}, with {limit}, on the clock of {zone}.",
        f"The addresses for chargers, drivers and you are in {setup.folder / FILE_NAME}",
    ]
    if street.authority:
        lines.append(f"Chargers and phones must trust {street.authority}")
    return lines
