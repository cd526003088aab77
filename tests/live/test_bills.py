"""Bills from what chargers metered, whatever happens to the messages."""

import asyncio
import json
import sqlite3
import time
from contextlib import closing, suppress

import httpx
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from websockets.exceptions import WebSocketException

import stratfed
from stratfed.engines.processes import free_port
from tests.helpers import Launch, invoke, wait_until
from tests.live.samples import sampled
from tests.live_street import EVENING, HOUR, SMALL, limited, street_of
from tests.strict_charger import Kind, StrictCharger, stamp

NIGHT, SHOULDER, PEAK = 0.16764, 0.27456, 0.6039


def guaranteed(kwh, hours=13, claimed_kwh=0):
    return kwh * (NIGHT - 0.01 * (1 - max(kwh, claimed_kwh) / (7 * hours)))


@pytest.mark.parametrize("every", [1, 13 * 60])
async def test_a_car_that_obeys_keeps_its_guarantee_and_one_that_strays_loses_it(tmp_path, every):
    """The centre flattens, so that it charges some cars in dear hours."""
    keys = SMALL | {"data.homes": 4, "clients.charger_kw": 7}
    kinds = [Kind(), Kind(car_share=0.9), Kind(), Kind()]
    async with street_of(keys | {"centre.scheduler": "evenly"}, tmp_path, kinds) as street:
        for home in range(4):
            await street.plug_in(home, 26, hours=13)
        high_voltage, timer = street.chargers[2:]
        high_voltage.own_kw = lambda time: 1.08 * high_voltage.limit_kw(time)
        timer.own_kw = lambda time: 7.0
        await street.wait(60, every=min(every, 60))
        await street.wait(12 * 60, every=min(30 * every, 720))
        for own in street.chargers:
            own.unplug()
        await street.settle()
        result = street.bills()
    *obedient, strayed = result["homes"]
    for home in obedient:
        assert home["bill"] == approx(guaranteed(home["kwh"], claimed_kwh=26), abs=1e-6)
        assert home["tariff_cost"] > 1.3 * home["bill"] and home["kwh"] > 23
    assert strayed["bill"] == strayed["tariff_cost"]
    if every == 1:
        assert strayed["bill"] == approx(14 * PEAK + 12 * SHOULDER, abs=0.01)
    assert result["operator_cost"] == approx(sum(h["tariff_cost"] - h["bill"] for h in obedient))


async def test_no_change_of_claim_beats_the_truth(tmp_path):
    async with street_of(limited(60, **{"data.homes": 5}), tmp_path) as street:
        for home, hours in enumerate([13, 2, 13, 13, 13]):
            await street.plug_in(home, 14, hours)
        await street.claim(3, EVENING + 2 * HOUR, 14)  # a slip, put right at once
        await street.claim(3, EVENING + 13 * HOUR, 14)
        await street.http.post(street.homes[2]["page_url"] + "/claim", json={"now": True})
        await street.claim(4, EVENING + 13 * HOUR, 91)
        await street.settle()
        await street.wait(120, homes_kw=3)
        street.chargers[4].unplug()
        for home in 1, 2:  # once they are full, they offer the night
            await street.claim(home, EVENING + 13 * HOUR, 14)
        await street.wait(11 * 60, homes_kw=3, every=30)
        for own in street.chargers[:4]:
            own.unplug()
        await street.settle()
        bills = [home["bill"] for home in street.bills()["homes"]]
    truth = guaranteed(14)
    assert bills == approx([truth, 14 * PEAK, 14 * PEAK, truth, 14 * PEAK], abs=0.02)


async def test_brief_wishes_give_no_free_minutes_of_grace(tmp_path):
    """A tampered charger draws all the time, while its driver asks for a moment each minute."""
    async with street_of(limited(60), tmp_path) as street:
        charger = street.chargers[0]
        await street.plug_in(0, 7, hours=13)
        charger.own_kw = lambda time: 7.0
        for _ in range(20):
            await street.http.post(street.homes[0]["page_url"] + "/claim", json={"now": True})
            await street.settle()
            await street.claim(0, EVENING + 13 * HOUR, 7)
            await street.settle()
            await street.wait(1, homes_kw=3, every=1)
        charger.own_kw = lambda time: 0.0
        await street.wait(12 * 60, homes_kw=3, every=60)
        charger.unplug()
        await street.settle()
        home = street.bills()["homes"][0]
    assert home["kwh"] == approx(7 * 20 / 60, abs=0.01)
    assert home["bill"] == approx(home["kwh"] * PEAK, abs=0.01)


async def test_a_lost_link_costs_no_guarantee(tmp_path):
    async with street_of(limited(12, **{"centre.reward": 0}), tmp_path) as street:
        charger = street.chargers[0]
        await street.plug_in(0, 21, hours=4)
        await street.wait(60, homes_kw=2)
        charger.is_mute = True  # so that a lower limit never reaches it
        await street.meter(homes_kw=11)
        street.service.control()
        await charger.disconnect()
        charger.is_mute = False
        await street.wait(3 * 60, homes_kw=11)
        charger.unplug()
        await charger.connect(boots=False)
        await street.settle()
        home = street.bills()["homes"][0]
    assert home["kwh"] == approx(21, abs=0.05)
    assert home["bill"] == approx(14 * SHOULDER + (home["kwh"] - 14) * PEAK, abs=1e-6)


async def test_lost_starts_and_ends_lose_no_energy(tmp_path):
    async with street_of(SMALL, tmp_path) as street:
        charger = street.chargers[0]

        async def start(hour, wh):
            fields = {"meterStart": wh, "timestamp": stamp(EVENING + hour * HOUR)}
            answer = await charger.call(
                "StartTransaction", {"connectorId": 1, "idTag": ""} | fields
            )
            return answer["transactionId"]

        async def stop(transaction, hour, wh):
            fields = {"meterStop": wh, "timestamp": stamp(EVENING + hour * HOUR)}
            assert (
                await charger.call("StopTransaction", {"transactionId": transaction} | fields) == {}
            )

        def kwh():
            return [own["kwh"] for own in street.bills()["homes"][0]["sessions"]]

        street.clock.now += 20 * HOUR
        first = await start(0, 1000)
        await start(2, 4000)
        await stop(-1, 4, 9000)
        await stop(-1, 4, 9000)
        assert kwh() == [3, 5]
        await stop(first, 1, 4000)
        await stop(-1, 8, 16_000)
        assert kwh() == [3, 5, 7]
        late = await start(6, 9000)
        await stop(late, 8, 16_000)
        assert kwh() == [3, 5, 7] and await start(0, 1000) == first

        others = {"transactionId": await start(9, 16_000), "meterStop": 10**6}
        await street.chargers[1].call("StopTransaction", others | {"timestamp": stamp(EVENING)})
        assert kwh() == [3, 5, 7, 0]

        await stop(-1, 13, 24_000)
        await start(11, 19_000)  # whose end that was
        await start(14, 24_000)
        assert kwh() == [3, 5, 7, 3, 5, 0]


def cars_in(folder):
    with closing(sqlite3.connect(folder / "record.sqlite")) as database:
        return database.execute("SELECT car FROM sessions").fetchall()


@pytest.mark.parametrize("seed", range(3))
async def test_chaos(tmp_path, seed):
    """Restarts, lost links, repeats, delays and a silent meter, over two nights."""
    generator = np.random.default_rng(seed)
    keys = limited(20, **{"data.homes": 5})
    chargers, now = [], EVENING
    for _restart in range(6):
        async with street_of(keys, tmp_path, now=now, connects=not chargers) as street:
            chargers = street.chargers = chargers or street.chargers
            for own, access in zip(chargers, street.homes, strict=True):
                own.clock, own.access = street.clock, access
            for _ in range(generator.integers(8, 24)):
                street.clock.now += generator.uniform(1, 3000)
                for own in chargers:
                    if own.has_car:
                        own.unplug() if generator.random() < 0.1 else own.sample()
                    elif generator.random() < 0.3:
                        own.plug_in(generator.uniform(3, 30))
                    if not own.socket and generator.random() < 0.5:
                        await own.connect(boots=generator.random() < 0.7)
                        await own.call("Heartbeat", {})
                    await own.flush(times=generator.integers(1, 4))
                if generator.random() < 0.6:
                    await street.meter(generator.uniform(1, 9))
                street.service.control()
                for _ in range(generator.integers(12)):  # some profiles are still on their way
                    await asyncio.sleep(0)
                await chargers[generator.integers(5)].disconnect()
                await street.settle()
                assert all(own.limit_kw(street.clock.now + 99 * HOUR) < 8 for own in chargers)
            street.service.control()
        now = street.clock.now + generator.uniform(1, 2 * HOUR)

    async with street_of(keys, tmp_path, now=now, connects=False) as street:
        street.chargers = chargers
        for own, access in zip(chargers, street.homes, strict=True):
            own.clock, own.access = street.clock, access
            if own.has_car:
                own.unplug()
            await own.connect()
        await street.settle()
        homes = street.bills()["homes"]
    assert [home["kwh"] for home in homes] == approx(
        [own.wh / 1e3 - 50 for own in chargers], abs=1e-3
    )
    assert not any(json.loads(car)["excess_kwh"] for (car,) in cars_in(street.folder))


async def test_kills_at_random_moments(tmp_path):
    generator = np.random.default_rng(0)
    folder = tmp_path / "street"
    command = "serve", "--set=data.homes=4", "--set=centre.limit_kw=25", f"--port={free_port()}"
    launch = Launch(*command, cwd=tmp_path)
    try:
        wait_until((folder / "access.json").exists)
        access = json.loads((folder / "access.json").read_text())
        chargers = [
            await StrictCharger(own, time.time).connect() for own in access["homes"].values()
        ]
        async with asyncio.timeout(30):
            while not all(own.default for own in chargers):
                await asyncio.sleep(0.05)

        async def bustle(own, is_last):
            while not is_last() or own.queue or own.has_car:
                with suppress(OSError, WebSocketException):
                    if not own.socket:
                        await own.connect(boots=False)
                        await own.call("Heartbeat", {})
                    if not own.queue and own.has_car:
                        own.wh += generator.integers(1, 900)
                        own.unplug() if generator.random() < 0.3 else own.sample()
                    elif not own.queue and not is_last():
                        own.plug_in(99)
                    await own.flush(times=generator.integers(1, 3))
                assert own.limit_kw(time.time()) < 8
                await asyncio.sleep(0.01 if own.socket else 0.2)

        kills = 0
        bustling = asyncio.gather(*(bustle(own, lambda: kills == 3) for own in chargers))
        async with asyncio.timeout(200):
            while kills < 3:
                while not all(own.socket for own in chargers):
                    await asyncio.sleep(0.05)
                await asyncio.sleep(generator.uniform(0.2, 0.8))
                launch.process.kill()
                launch.finish(-9)
                launch = Launch(*command, cwd=tmp_path)
                await asyncio.sleep(0.1)
                kills += 1
            await bustling
        with httpx.Client(trust_env=False) as http:
            assert "No car" in http.get(access["operator_url"]).text
    finally:
        launch.process.terminate()
    said = launch.finish()
    assert all(own["password"] not in said.out + said.err for own in access["homes"].values())
    homes = json.loads(invoke("bills", folder, "--json").stdout)["homes"]
    assert [home["kwh"] for home in homes] == approx(
        [own.wh / 1e3 - 50 for own in chargers], abs=1e-3
    )
    assert min(len(home["sessions"]) for home in homes) > 3
    assert not any(own.faults for own in chargers)


async def test_the_recorded_sessions_can_be_given_to_defend(tmp_path):
    async with street_of(limited(30), tmp_path, now=EVENING - 28 * 24 * HOUR) as street:
        for _night in range(7):
            for home in range(3):
                await street.plug_in(home, 20, hours=13, takes_kwh=12)
            await street.wait(12 * 60, every=360)
            for own in street.chargers:
                own.unplug()
            await street.wait(12 * 60, every=720)
        said = invoke("bills", street.folder, "--month", "2013-01").stdout
    assert "cars drew 252.0 kWh" in said
    assert len(pd.read_csv(street.folder / "bills-2013-01.csv")) == 21
    rows = pd.read_csv(street.folder / "sessions.csv")
    assert rows.iloc[0].tolist()[1:] == [
        "2013-01-08 18:00",
        "2013-01-09 06:00",
        12,
        "2013-01-09 07:00",
        20,
    ]
    keys = {"data.homes": 3, "data.synthetic_days": 21, "defend.remedies": ["live-limit"]}
    verdict = stratfed.defend(keys | {"cars.path": street.folder / "sessions.csv"}).as_json()
    assert "what their drivers stated" in verdict["sessions"]["origin"]


async def test_a_record_is_never_misread(tmp_path):
    async with street_of(SMALL, tmp_path, connects=False) as street:
        assert (
            "write it as 2027-01" in invoke("bills", street.folder, "--month=May", status=2).stderr
        )
    with pytest.raises(stratfed.InputError, match=r"was made with data\.slots = 48"):
        async with street_of(SMALL | {"data.slots": 24}, tmp_path):
            pass
    with closing(sqlite3.connect(street.folder / "record.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    assert "has format 2" in invoke("bills", street.folder, status=2).stderr
    assert "has no record.sqlite" in invoke("bills", tmp_path, status=2).stderr


@pytest.mark.parametrize("trick", ["presses it every minute", "cuts the link"])
async def test_charge_now_cannot_be_had_at_the_night_price(tmp_path, trick):
    async with street_of(limited(60), tmp_path) as street:
        charger = street.chargers[0]
        await street.plug_in(0, 3.5, hours=13)
        for minute in range(30):
            if trick == "presses it every minute" or minute == 0:
                await street.http.post(street.homes[0]["page_url"] + "/claim", json={"now": True})
                await street.settle()
            await street.wait(1, every=1)
            if trick == "cuts the link" and minute == 0:
                await charger.disconnect()
                await street.claim(0, EVENING + 13 * HOUR, 3.5)
        if not charger.socket:
            await charger.connect(boots=False)
        await street.claim(0, EVENING + 13 * HOUR, 3.5)
        await street.wait(12 * 60, every=360)
        charger.unplug()
        await street.settle()
        assert street.bills()["homes"][0]["bill"] == approx(3.5 * PEAK, abs=0.01)


@pytest.mark.parametrize("says_available", [True, False])
async def test_a_lost_end_offers_no_hours_after_the_car_was_last_seen(tmp_path, says_available):
    async with street_of(SMALL | {"centre.scheduler": "evenly"}, tmp_path) as street:
        charger = street.chargers[0]
        await street.plug_in(0, 91, hours=13)
        await street.wait(60, every=10)
        street.clock.now += 60
        charger.unplug()
        charger.queue.clear()
        if says_available:
            charger.status("Available", street.clock.now)
        street.clock.now += 22 * HOUR
        charger.plug_in(5)
        await street.settle()
        home = street.bills()["homes"][0]
    assert home["kwh"] == approx(7 * 61 / 60, abs=0.01)
    assert home["bill"] == approx(home["kwh"] * PEAK, abs=0.05)


@pytest.mark.parametrize("fault", ["stale stop", "samples from 0", "one wild sample"])
async def test_a_false_register_changes_no_bill(tmp_path, fault):
    async with street_of(SMALL, tmp_path) as street:
        charger = street.chargers[0]
        await street.plug_in(0, 14, hours=13)
        first_wh = charger.wh
        for _ in range(26):
            street.clock.now += 1800
            charger.catch_up()
            wh = charger.wh - first_wh if fault == "samples from 0" else charger.wh
            charger.tell("MeterValues", **sampled(street.clock.now, wh))
            await street.settle()
        street.clock.now += 60
        if fault == "one wild sample":
            charger.tell("MeterValues", **sampled(street.clock.now, 2**32))
        stop_wh = first_wh if fault == "stale stop" else charger.wh
        charger.tell("StopTransaction", meterStop=round(stop_wh), timestamp=stamp(street.clock.now))
        await street.settle()
        home = street.bills()["homes"][0]

        street.clock.now += HOUR  # another 3 kWh, whose Start is lost
        late = {"meterStop": round(charger.wh) + 3000, "timestamp": stamp(street.clock.now)}
        charger.session = {"id": -1}
        charger.tell("StopTransaction", **late)
        await street.settle()
        assert street.bills()["homes"][0]["kwh"] == approx(17, abs=0.05)
    assert home["kwh"] == approx(14, abs=0.05)
    assert home["bill"] == approx(guaranteed(home["kwh"], claimed_kwh=14), abs=1e-6)


async def test_a_rejected_profile_leaves_the_accepted_one_in_force(tmp_path):
    async with street_of(limited(60), tmp_path) as street:
        charger = street.chargers[0]
        await street.plug_in(0, 28, hours=13)
        await street.wait(10)
        charger.kind = Kind(rejects=("TxProfile",))
        await street.claim(0, EVENING + 13 * HOUR, 28)
        await street.wait(13 * 60, every=30)
        charger.unplug()
        await street.settle()
        home = street.bills()["homes"][0]
    assert home["bill"] == approx(guaranteed(28), abs=0.02)
