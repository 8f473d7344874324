"""The billing rules, on requests that really go through botocore."""

import logging
from contextlib import suppress

import pytest
from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics

from fanfold import App
from fanfold.costs.boundary import Boundary
from fanfold.costs.invocations import invocation, output_metered
from fanfold.costs.meter import Meter, size_of
from fanfold.costs.prices import Charge
from fanfold.emulation import MotoHome
from fanfold.emulation.moto_server import tapped
from fanfold.engine.store.ports import Envelope, Index, Key, Row, Stale


@pytest.fixture(scope="module")
def home():
    with MotoHome(App("billing")) as home:
        yield home


@pytest.fixture
def meter(home):
    meter = Meter(home.clock.now)
    with tapped(home.clients, Boundary(meter).saw):
        yield meter


def used(meter):
    """Since the last look."""
    amounts = dict(meter.used)
    meter.used.clear()
    return amounts


def test_an_items_size_counts_names_bytes_and_pairs_of_digits():
    assert size_of({"pk": {"S": "é"}, "ttl": {"N": "1234500"}}) == (2 + 2) + (3 + 4)


def test_a_write_is_billed_on_the_larger_item_even_if_it_fails(home, meter):
    rows, key = home.engine.ports.rows, Key("sizes", "s")
    for size, version, units in [(2_500, 1, 3), (1, 1, 3), (1, 2, 3), (1, 3, 1), (4_500, 9, 5)]:
        with suppress(Stale):
            rows.put(Row(key, "thing", "x" * size, version))
        assert used(meter) == {Charge.WRITE_UNITS: units}


def test_an_index_is_billed_for_entering_moving_and_leaving(home, meter):
    steps = [("a", 1, 2), ("a", 2, 1), ("b", 2, 1), ("b", 3, 3), (None, 4, 2)]
    for at, version, units in steps:
        indexes = {Index.LIST: Key("list", at)} if at else {}
        with suppress(Stale):
            home.engine.ports.rows.put(Row(Key("in", "s"), "thing", "", version, indexes=indexes))
        assert used(meter) == {Charge.WRITE_UNITS: units}


def test_a_batch_rounds_up_each_item_and_a_query_only_their_sum(home, meter):
    rows, keys = home.engine.ports.rows, [Key("reads", sort) for sort in "abcd"]
    for key in keys[:3]:
        rows.put(Row(key, "thing", "x" * 2_000))
    used(meter)
    rows.get_many(keys)
    assert used(meter) == {Charge.READ_UNITS: 4}
    list(rows.query("reads"))
    assert used(meter) == {Charge.READ_UNITS: 2}
    rows.get(keys[3])
    assert used(meter) == {Charge.READ_UNITS: 1}
    rows.indexed(Index.DUE, "nothing", before="~", limit=1, descending=False)
    assert used(meter) == {Charge.READ_UNITS: 0.5}


def test_messages_are_billed_by_the_batch_and_by_64_kb_when_sent_received_and_deleted(home, meter):
    queues = home.engine.ports.queues
    queues.send([Envelope("pages", "{}", "tenant")] * 11)
    assert used(meter) == {Charge.FAIR_QUEUE_REQUESTS: 2}
    queues.send([Envelope("joins", "x" * 70_000, "tenant")])
    assert used(meter) == {Charge.FAIR_QUEUE_REQUESTS: 2}
    (mapping,) = (each for each in home.lambdas.queues if each.name.endswith("joins"))
    mapping.deliver(mapping.receive(home.clock.now()), lambda _: {"batchItemFailures": []})
    assert used(meter) == {Charge.FAIR_QUEUE_REQUESTS: 2 + 1}


def test_a_request_with_no_rule_is_named(home, meter):
    home.clients.dynamodb.scan(TableName=home.deployment.state_table)
    assert meter.unpriced == {"dynamodb:Scan"}


@pytest.mark.parametrize("way", ["print", "logging", "powertools"])
def test_what_a_lambda_writes_is_billed_once_and_nothing_else_is(meter, way):
    write = {
        "print": print,
        "logging": logging.getLogger("fanfold.billing").info,
        "powertools": Logger("billing").info,
    }[way]
    with output_metered():
        write("x" * 1_000)
        with invocation(meter):
            write("x" * 1_000)
    assert 1_000 < meter.used[Charge.LOG_BYTES] < 1_400
    assert meter.used[Charge.INVOCATIONS] == 1


def test_an_embedded_metric_is_billed_for_each_series_and_hour():
    now = [0.0]
    meter = Meter(lambda: now[0])
    with output_metered(), invocation(meter):
        for now[0], kind in [(0, "a"), (1, "a"), (2, "b"), (3_600, "a")]:
            metrics = EphemeralMetrics(namespace="Fanfold")
            metrics.add_dimension("type", kind)
            metrics.add_metric("Ended", "Count", 1)
            metrics.flush_metrics()
    assert meter.used[Charge.METRIC_HOURS] == 3
    assert meter.used[Charge.LOG_BYTES] > 4 * 100
