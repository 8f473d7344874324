from collections import Counter
from functools import partial
from math import ceil

import pytest

from fanfold.core import instance
from fanfold.engine.managers import deliveries, requests, rows
from fanfold.engine.queries import manager_views
from fanfold.engine.queries.pagination import Paging
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.triggers import inbox
from fanfold.managers import Decider, Saga
from fanfold.models.managers import HandleRequest
from tests.managers.desk import Add, Chore, Desk, Office, evolve, ingest
from tests.managers.simulated import heal, simulate
from tests.virtual_aws.faults import Faults
from tests.virtual_aws.kernel import Violation
from tests.virtual_aws.region import Region

SEEDS = 50


def test_every_order_ends_and_no_result_applies_twice_under_faults():
    stages = {stage for seed in range(SEEDS) for stage in simulate(seed).stages}
    assert stages == {"shipped", "refunded"}


def race(office, racers, faults, seed=0):
    """Returns the amounts in the log, and the size of the row after each write."""
    sizes = []
    with Region(office.app, seed, faults, workers=racers) as cloud:
        cloud.table.watchers.append(
            lambda old, row: row.kind == rows.INSTANCE.name and sizes.append(len(row.body))
        )
        for number in range(racers):
            data = {"desk": "a", "amounts": [number]}
            request = HandleRequest(type="Add", data=data, idempotency_key=str(number))
            send = partial(requests.handle, cloud.engine, "north", "desk", request)
            cloud.call("north", send, tries=100)
        heal(cloud)
        address = cloud.engine, "north", "desk", "a"
        desk, events = (
            manager_views.instance(*address),
            manager_views.events(*address, Paging(1_000)).items,
        )
    if (desk.num_events, desk.state["total"]) != (racers, sum(range(racers))):
        raise Violation(f"Of {racers} results, {desk.num_events} applied.")
    return [event.data["amount"] for event in events], sizes


STORM = Faults(repeat=0.2, throttle=0.02, crash=0.01, stall=0.02, time_out=0.2)


@pytest.mark.parametrize(("racers", "faults"), [(50, Faults()), (50, STORM)])
def test_racing_results_all_apply_once_in_a_row_that_does_not_grow(storage, racers, faults):
    amounts, sizes = race(Office(storage), racers, faults)

    assert sorted(amounts) == (list(range(racers)) if storage == "events" else [])
    assert max(sizes) < min(sizes) + 50


def test_racing_reactions_are_all_sent_and_do_not_pile_up_in_the_row():
    saga = Saga(lambda event: [Chore("a", "linger")])
    office = Office("events", Decider(ingest, evolve, Desk()).with_saga(saga))

    _, sizes = race(office, 50, STORM)

    assert len({context.idempotency_key for context in office.seen}) == 50
    assert max(sizes) < 1_024


def test_50_results_race_in_real_threads(fanfold, storage):
    office = Office(storage)
    harness = fanfold(office.app)
    harness.home.runners *= 8
    for number in range(50):
        request = HandleRequest(type="Add", data={"desk": "a", "amounts": [number]})
        requests.handle(harness.engine, "default", "desk", request)
    harness.home.start()
    harness.advance(120)

    desk = harness.instance(office.desks, "a")
    assert (desk.num_events, desk.state["total"]) == (50, sum(range(50)))


def no_receipt(patch):
    patch.setattr(inbox, "settle", lambda *_: None)


def no_second_look_at_the_lease(patch):
    patch.setattr(deliveries._Deciding, "_see", lambda self, stored: None)


def pending_actions_are_new_each_time(patch):
    def forgetful(before, decided, wanted=instance._wanted):
        return wanted(instance.replace(before, wanted=()), decided)

    patch.setattr(instance, "_wanted", forgetful)


@pytest.mark.parametrize(
    ("sabotage", "trial"),
    [
        (no_receipt, partial(race, Office("state"), 20, STORM)),
        (no_second_look_at_the_lease, partial(race, Office("state"), 20, STORM)),
        (lambda patch: patch.setattr(rows, "file_latest", lambda *_: None), simulate),
        (pending_actions_are_new_each_time, simulate),
    ],
)
def test_a_deliberate_break_is_caught(monkeypatch, sabotage, trial):
    sabotage(monkeypatch)
    with pytest.raises((Violation, Unreadable)):
        list(map(trial, range(SEEDS)))


def test_a_result_costs_the_same_after_10_000_events_as_after_100(fanfold, storage, monkeypatch):
    office = Office(storage)
    harness = fanfold(office.app)
    table, bill = harness.engine.ports.rows, Counter()

    def metered(name, *arguments, call, **options):
        bill[name] += 1
        if name == "put":
            bill["write units"] += ceil(len(arguments[0].body) / 1_024)
        return call(*arguments, **options)

    for name in ("get", "get_many", "query", "put"):
        monkeypatch.setattr(table, name, partial(metered, name, call=getattr(table, name)))

    def cost_after(events):
        for _ in range(100):
            harness.handle(office.desks, Add(str(events), (1,) * (events // 100)))
        harness.handle(office.desks, Add(str(events), (1,)))  # files the last large decision
        bill.clear()
        harness.handle(office.desks, Add(str(events), (1,)))
        return dict(bill)

    assert cost_after(100) == cost_after(10_000)
    assert (bill["write units"], bill["query"]) == ({"state": 4, "events": 5}[storage], 0)

    if storage == "events":
        harness.delete_snapshot(office.desks, "10000")
        assert harness.state(office.desks, "10000").total == 10_002
        assert [e.number for e in harness.history(office.desks, "10000")] == list(range(1, 10_003))
