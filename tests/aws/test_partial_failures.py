"""Failures that AWS reports with HTTP 200, and records that cannot be read, lose nothing.

Only `wait` runs the sweeper, so in all other tests a failure is healed where it happened.
"""

import json
from itertools import count
from unittest.mock import patch

import pytest
from botocore.exceptions import ClientError

from fanfold import App
from fanfold.emulation import MotoHome
from fanfold.engine.store.dead_letters import SYSTEM_TENANT
from fanfold.engine.store.ports import Envelope, Key, Row
from fanfold.testing import Harness

WIDTH = 250
TOTAL = sum(range(WIDTH))


@pytest.fixture
def harness():
    app = App("sums")
    numbers = app.process("numbers")
    number = app.process("number", parent=numbers)
    numbers.splitter(lambda width: map(number.child, range(width)))
    number.executor(lambda value: value)
    numbers.aggregator(lambda values: sum(values))
    home = MotoHome(app)
    with Harness(home) as harness, patch.object(home.clock, "sleep"):
        yield harness


def answering(client, method, answer):
    """`answer(request, real)` stands in for AWS, and may pass any request on to `real`."""
    real = getattr(client, method)
    return patch.object(client, method, side_effect=lambda **request: answer(request, real))


def dropping_entries(dropped):
    def answer(request, real):
        failed = [entry for entry in request["Entries"] if dropped()]
        kept = [entry for entry in request["Entries"] if entry not in failed]
        sent = real(**request | {"Entries": kept})["Successful"] if kept else []
        faults = [{"Id": e["Id"], "SenderFault": False, "Code": "InternalError"} for e in failed]
        return {"Successful": sent, "Failed": faults}

    return answer


def test_messages_that_a_batch_dropped_are_sent_again(harness):
    entries = count()
    answer = dropping_entries(lambda: next(entries) % 2 == 0)
    with answering(harness.home.clients.sqs, "send_message_batch", answer):
        assert harness.start("numbers", WIDTH).output == TOTAL


def test_the_stream_replays_from_a_record_whose_message_was_never_taken(harness):
    entries = count()
    answer = dropping_entries(lambda: 2 <= next(entries) < 40)
    with answering(harness.home.clients.sqs, "send_message_batch", answer):
        assert harness.start("numbers", WIDTH).output == TOTAL
    assert next(entries) > 40


def test_records_that_the_relay_gave_up_on_are_kept_and_swept(harness):
    clients = harness.home.clients
    outage = ClientError({"Error": {"Code": "ServiceUnavailable"}}, "SendMessageBatch")
    with patch.object(clients.sqs, "send_message_batch", side_effect=outage):
        run = harness.start("numbers", 3)
    assert not run.state.ended
    (bucket,) = (b["Name"] for b in clients.s3.list_buckets()["Buckets"] if "failed" in b["Name"])
    assert clients.s3.list_objects_v2(Bucket=bucket)["KeyCount"] == 1
    assert harness.wait(run).output == 3


@pytest.mark.parametrize("refusals", [2, 8])
def test_an_event_that_the_bus_refused_is_published_once_it_can_be(harness, refusals):
    calls = count()

    def answer(request, real):
        if next(calls) >= refusals:
            return real(**request)
        return {"FailedEntryCount": 1, "Entries": [{"ErrorCode": "ThrottlingException"}]}

    with answering(harness.home.clients.events, "put_events", answer):
        run = harness.start("numbers", 3)
        harness.home.clock.shift += 2  # past the message's backoff, but far from its visibility
        harness.home.drain()
    ((name, detail),) = harness.home.bus.events
    assert (name, detail["processId"]) == ("ProcessCompleted", run.id)


def leaving_unread(read):
    def answer(request, real):
        ((table, wanted),) = request["RequestItems"].items()
        now, later = wanted["Keys"][:read], wanted["Keys"][read:]
        found = real(RequestItems={table: wanted | {"Keys": now}}) if now else {"Responses": {}}
        return found | {"UnprocessedKeys": {table: wanted | {"Keys": later}} if later else {}}

    return answer


def test_a_batch_read_is_whole_or_an_error(harness):
    rows, dynamodb = harness.engine.ports.rows, harness.home.clients.dynamodb
    keys = [Key("p", str(number)) for number in range(12)]
    for key in keys:
        rows.put(Row(key, "thing", "{}"))
    with answering(dynamodb, "batch_get_item", leaving_unread(1)):
        assert list(rows.get_many(keys)) == keys
        assert harness.start("numbers", WIDTH).output == TOTAL
    with (
        answering(dynamodb, "batch_get_item", leaving_unread(0)),
        pytest.raises(RuntimeError, match="12 rows"),
    ):
        rows.get_many(keys)


@pytest.mark.parametrize(
    "outbox",
    [
        "not json",
        "7",
        '["t","",[["joins","a","soon"]]]',
        '[["t"],"",[["joins","a",0]]]',
        "[" * 9_999,
    ],
    ids=range(5),
)
def test_a_poison_record_is_kept_and_holds_up_no_other(harness, outbox):
    harness.engine.ports.rows.put(Row(Key("poison", "pill"), "thing", "{}", outbox=outbox))
    assert harness.start("numbers", 3).output == 3
    (letter,) = harness.as_tenant(SYSTEM_TENANT).dead_letters()
    assert "stream record cannot be read" in letter.reason
    assert json.loads(letter.body)["outbox"] == {"S": outbox}


def test_a_message_for_an_unknown_queue_is_a_dead_letter(harness):
    assert harness.engine.ports.queues.send([Envelope("pool-gone", "lost?", "acme")]) == []
    (letter,) = harness.as_tenant(SYSTEM_TENANT).dead_letters()
    assert (letter.body, "'pool-gone'" in letter.reason) == ("lost?", True)


def test_a_poison_message_backs_off_alone_until_it_is_a_dead_letter(harness):
    system, home = harness.as_tenant(SYSTEM_TENANT), harness.home
    harness.engine.ports.queues.send([Envelope("joins", "not json", "default")])
    assert harness.start("numbers", 3).output == 3
    for _ in range(harness.engine.settings.max_deliveries - 1):
        home.clock.shift += 10  # a small part of the queue's visibility time-out
        home.drain()
    (letter,) = system.dead_letters()
    assert "Traceback" in letter.stack_trace


def test_a_message_whose_lambda_never_runs_fails_its_process(harness):
    with patch("fanfold_functions.worker.deliver", side_effect=ImportError):
        run = harness.start("numbers", 3)
        for _ in range(30):
            harness.home.clock.shift += 61
            run = harness.process(run)
    (letter,) = harness.dead_letters()
    assert "SQS gave up" in letter.reason
    assert "dead letter" in run.errors[0].message
