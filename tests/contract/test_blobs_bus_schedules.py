import json
from datetime import UTC, datetime

import pytest

from fanfold.engine.store.ports import Schedule

HOUR = 3_600


def test_a_blob_comes_back_as_it_went_in(ports):
    data = bytes(range(256)) * 1_000
    ports.blobs.put("naïve co/run/a+b", data)
    ports.blobs.copy("naïve co/run/a+b", "other/run/copy")
    ports.blobs.copy("other/run/copy", "other/run/copy")
    assert ports.blobs.get("naïve co/run/a+b") == ports.blobs.get("other/run/copy") == data


def test_a_missing_blob_is_a_key_error(ports):
    with pytest.raises(KeyError):
        ports.blobs.get("missing")
    with pytest.raises(KeyError):
        ports.blobs.copy("missing", "copy")


def test_an_event_reaches_the_bus(world, ports):
    ports.bus.publish("Happened", json.dumps({"text": "naïve"}))
    assert list(world.home.bus.events) == [("Happened", {"text": "naïve"})]


def test_a_firing_hands_back_its_payload_and_time(world, ports):
    payload = '{"note": "<aws.scheduler.scheduled-time> é"}'
    start = int(ports.clock.now()) + HOUR
    ports.schedules.put("hourly", Schedule("rate(1 hour)", "UTC", payload, start))
    world.home.clock.shift += HOUR
    assert world.fired() == [(payload, datetime.fromtimestamp(start, UTC))]
    assert world.fired() == []


def test_a_rate_keeps_counting_from_a_start_long_past(world, ports):
    due = int(ports.clock.now()) + HOUR
    ports.schedules.put("daily", Schedule("rate(2 days)", "UTC", "{}", due - 96 * HOUR))
    world.home.clock.shift += HOUR
    ((_, time),) = world.fired()
    assert time == datetime.fromtimestamp(due, UTC)


def test_a_schedule_is_replaced_whole_and_can_be_deleted_twice(world, ports):
    ports.schedules.put("job", Schedule("rate(1 day)", "UTC", '"old"', ports.clock.now() + HOUR))
    ports.schedules.put("job", Schedule("cron(* * * * ? *)", "Europe/Paris", '"new"'))
    world.home.clock.shift += 60
    assert {payload for payload, _ in world.fired()} == {'"new"'}
    ports.schedules.delete("job")
    ports.schedules.delete("job")
    world.home.clock.shift += HOUR
    assert world.fired() == []
