"""Who may do what, the pages in a real browser, and the command as users run it."""

import asyncio
import json
import os
import shutil
import socket
import ssl
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait
from websockets.exceptions import InvalidStatus

import stratfed
from stratfed.live.serving import Setup, running
from stratfed.live.sources import from_files
from tests.helpers import Launch, awkward_meters, invoke, write_meters
from tests.live_street import EVENING, HOUR, SMALL, limited, street_of
from tests.strict_charger import StrictCharger, stamp

needs_chromium = pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("chromedriver")),
    reason="needs chromium and chromium-driver",
)


async def test_each_secret_opens_one_door_and_can_be_replaced(tmp_path):
    async with street_of(SMALL, tmp_path) as street:
        http, (ours, theirs, _) = street.http, street.homes
        assert (street.folder / "access.json").stat().st_mode & 0o077 == 0
        assert street.folder.stat().st_mode & 0o077 == 0
        await street.plug_in(1, 33.3, hours=9)
        page = await street.page(0)
        assert "synthetic-1" in page and "synthetic-2" not in page and "33.3" not in page
        for wrong in {"password": theirs["password"]}, {"password": ""}:
            with pytest.raises(InvalidStatus, match="401"):
                await StrictCharger(ours | wrong, street.clock).connect()
        for door in "operator", "meter":
            url = ours["page_url"].replace("driver", door)
            assert (
                await http.request("GET" if door == "operator" else "POST", url)
            ).status_code == 404

        for whose in ["charger", "synthetic-1"], ["driver", "synthetic-1"], ["operator"], ["meter"]:
            invoke("renew", street.folder, *whose)
        await street.service.settle()
        await asyncio.wait_for(street.chargers[0].listening, 10)
        new = json.loads((street.folder / "access.json").read_text())
        assert new["homes"]["synthetic-2"] == theirs
        for old_url, new_url in [
            (ours["page_url"], new["homes"]["synthetic-1"]["page_url"]),
            (street.access["operator_url"], new["operator_url"]),
        ]:
            assert [(await http.get(url)).status_code for url in (old_url, new_url)] == [404, 200]
        assert (await http.post(street.access["meter_url"], json={"kw": 1})).status_code == 404
        with pytest.raises(InvalidStatus, match="401"):
            await street.chargers[0].connect()
        street.chargers[0].access = new["homes"]["synthetic-1"]
        await street.chargers[0].connect()
        assert "has no home" in invoke("renew", street.folder, "driver", "x", status=2).stderr


async def test_bad_large_and_rapid_messages_harm_nobody(tmp_path):
    async with street_of(limited(30), tmp_path) as street:
        http, claim_url = street.http, street.homes[0]["page_url"] + "/claim"
        soon = stamp(EVENING + HOUR)
        for body in [
            {"kwh": 5},
            {"ready_by": soon, "kwh": -1},
            {"ready_by": stamp(EVENING - HOUR), "kwh": 5},
            {"ready_by": "9999-12-31T23:59", "kwh": 5},
            {"ready_by": soon, "kwh": 5, "now": True},
            [],
        ]:
            assert (await http.post(claim_url, json=body)).status_code == 400
        for text in '{"kw": NaN}', '{"kw": "4"}', '{"kw": 1e99}', "":
            assert (await http.post(street.access["meter_url"], content=text)).status_code == 400
        assert (await http.post(claim_url, content=" " * 5000)).status_code == 413
        codes = [(await http.post(claim_url, json={"now": True})).status_code for _ in range(100)]
        assert codes[0] == 200 and codes[-1] == 429

        first, second, third = street.chargers
        for text in "{", "[]", '[2, "1"]', '[3, "unasked", {}]':
            await first.socket.send(text)
        assert "error" in await first.call("StartTransaction", {"connectorId": "one"})
        assert "error" in await first.call("Nonsense", {})
        assert "currentTime" in await first.call("Heartbeat", {})
        with pytest.raises(ConnectionError):
            await second.call("DataTransfer", {"vendorId": "v", "data": "x" * 2**20})
        await street.plug_in(2, 10, hours=2)
        assert third.profile.kwh() == pytest.approx(10, abs=0.1)


def test_any_other_address_than_loopback_has_tls(tmp_path):
    """In a network of its own, so that nothing outside can reach the port."""
    if os.geteuid() or not shutil.which("ip"):
        pytest.skip("needs root and iproute2, for a network namespace")
    inside = 'ip link set lo up && ip addr add 192.0.2.1/32 dev lo && exec "$@"'
    code = "import asyncio, tests.live.test_web as t; asyncio.run(t.over_tls())"
    root = stratfed.__path__[0] + "/.."
    prefix = "unshare", "-n", "sh", "-c", inside, "sh"
    Launch(
        "-c", code, cwd=tmp_path, prefix=prefix, command=sys.executable, PYTHONPATH=root
    ).finish()


async def over_tls():
    scenario = stratfed.load_scenario(SMALL)
    setup = Setup(Path("street"), "192.0.2.1")
    async with running(scenario, from_files(scenario), setup) as live:
        trust = ssl.create_default_context(cafile=live.authority)
        home = live.access.homes["synthetic-1"].model_dump()
        assert home["charger_url"].startswith("wss://192.0.2.1:")
        await (await StrictCharger(home, setup.clock, ssl=trust).connect()).disconnect()
        async with httpx.AsyncClient(verify=trust, trust_env=False) as http:
            assert (await http.get(home["page_url"])).status_code == 200
            with pytest.raises(httpx.TransportError):
                await http.get(home["page_url"].replace("https", "http"))


@contextmanager
def browser(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking "
    flags += "disable-component-update disable-sync no-proxy-server"
    for flag in flags.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.add_argument(f"--user-data-dir={folder}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def show(driver, url, width):
    """The page's text, once it is known to fit that width and to have fetched nothing."""
    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
    driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    driver.get(url)
    assert driver.execute_script("return document.documentElement.scrollWidth") <= width
    assert driver.execute_script("return performance.getEntriesByType('resource')") == []
    return driver.find_element("tag name", "body").text


@needs_chromium
async def test_both_pages_in_a_browser(tmp_path):
    meters = awkward_meters(days=40, slots=48)
    vars(meters[0])["id"] = "<i>" + "long" * 20
    keys = limited(30) | {"data.path": write_meters(tmp_path / "meters.csv", meters)}
    del keys["data.synthetic_days"]
    async with street_of(keys, tmp_path) as street:
        charger = street.chargers[0]
        charger.plug_in(40)
        await street.settle()
        await street.wait(30, homes_kw=4)

        def press(driver, button, until):
            driver.find_element("xpath", f"//button[.='{button}']").click()
            WebDriverWait(driver, 20).until(lambda _: until in driver.page_source)

        def visit():
            with browser(tmp_path / "browser") as driver:
                url = street.homes[0]["page_url"]
                for width in 1100, 340:
                    text = show(driver, street.access["operator_url"], width)
                    assert "of 30 kW" in text and "<b>Strict</b> =1+1" in text and "<i>long" in text
                    assert "20 kWh by Wed 07:00, since you have not said" in show(
                        driver, url, width
                    )
                time, energy = driver.find_elements("tag name", "input")
                assert energy.size["height"] >= 44
                driver.execute_script("arguments[0].value = '2013-02-05T20:30'", time)
                energy.clear()
                energy.send_keys("17.5")
                press(driver, "Save", until="will be short by about 3.5 kWh")
                assert "Tue 18:30 to 20:30, at up to 7.0 kW" in show(driver, url, 340)
                assert charger.profile.end == EVENING + 2.5 * HOUR
                press(driver, "Charge now", until="as fast as the street allows")
                values = [
                    own.get_attribute("value") for own in driver.find_elements("tag name", "input")
                ]
                assert values == ["2013-02-05T20:30", "17.5"]

        serving = asyncio.create_task(street.service.run())
        await asyncio.to_thread(visit)
        serving.cancel()
        await street.wait(60, homes_kw=4)
        assert "7.0 kWh, for a bill of 4.22" in await street.page(0)


@pytest.mark.slow
def test_the_demo_shows_a_night(tmp_path):
    launch = Launch("serve", "--demo", "--port=0", cwd=tmp_path, TMPDIR=str(tmp_path))
    try:
        lines = [launch.process.stdout.readline() for _ in range(3)]
        morning = next(line for line in launch.process.stderr if "The cars wanted" in line)
        with httpx.Client(trust_env=False) as http:
            operators, drivers = (http.get(line.split()[-1]).text for line in lines[1:])
    finally:
        launch.process.terminate()
    launch.finish()
    assert "left 0.0 kWh short" in morning and 29 < float(morning.split("was ")[1].split()[0]) <= 30
    assert "No alarms" in operators and "for a bill of" in drivers
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("search.starts=2", "search.starts has no effect on `serve`"),
        ("cars.uptake=0.5", "takes every real car"),
        ("centre.scope=home", "centre.scope has no effect"),
        ("cars.mistakes=1", "real drivers make their own"),
    ],
)
def test_keys_that_would_do_nothing_are_refused(tmp_path, setting, message):
    said = invoke("serve", "--set", setting, "--out", tmp_path / "out", "--port=0", status=2)
    assert message in said.stderr


def test_a_port_or_a_folder_that_is_taken(tmp_path):
    (tmp_path / "thesis.tex").touch()
    assert "holds other files" in invoke("serve", "--out", tmp_path, "--port=0", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as other:
        said = invoke(
            "serve", "--out", tmp_path / "new", "--port", other.getsockname()[1], status=2
        )
    assert "another --host or --port" in said.stderr
