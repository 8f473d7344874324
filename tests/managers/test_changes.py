"""Stored instances meet newer code."""

import json
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import pytest

from fanfold import App
from fanfold.engine.store.ports import Key, Row
from fanfold.managers import ProcessManager, Run, View, stored
from tests.managers.desk import DESK, Add, Desk, Office, Want, redeploy


@stored(
    "Added",
    version=3,
    upgrades={
        1: lambda old: {"euros": old["amount"]},
        2: lambda old: {"cents": old["euros"] * 100},
    },
)
@dataclass(frozen=True)
class Credited:
    cents: int


@stored("Desk", version=2, upgrades={1: lambda old: {"cents": old["total"] * 100}})
@dataclass(frozen=True)
class Purse:
    cents: int = 0


def credit(result: Add, purse):
    return [Credited(amount) for amount in result.amounts]


def fill(purse: Purse, event: Credited):
    return Purse(purse.cents + event.cents)


PURSE = ProcessManager(Purse(), credit, fill, lambda purse: [])


@pytest.fixture
def old(fanfold, storage):
    """A harness whose desk holds 3, from two events."""
    office = Office(storage)
    harness = fanfold(office.app)
    for amount in (1, 2):
        harness.handle(office.desks, Add("a", (amount,)))
    return harness


def test_renamed_classes_and_old_versions_are_upgraded_on_read(old, storage):
    new = Office(storage, PURSE)
    redeploy(old, new)
    assert old.state(new.desks, "a") == Purse(300)

    old.handle(new.desks, Add("a", (5,)))

    assert old.state(new.desks, "a") == Purse(305)
    saved = [(each.type, each.version) for each in old.history(new.desks, "a")]
    assert saved == ([("Added", 1), ("Added", 1), ("Added", 3)] if storage == "events" else [])


def test_older_code_refuses_a_newer_version_and_changes_nothing(old, storage):
    new, rolled_back = Office(storage, PURSE), Office(storage)
    redeploy(old, new)
    old.handle(new.desks, Add("a", (5,)))
    redeploy(old, rolled_back)

    refused = old.handle(rolled_back.desks, Add("a", (1,)))

    assert "from which no upgrades lead to this code's version 1" in refused.error.message
    assert old.state(new.desks, "a") == Purse(305)


def test_a_rename_with_no_stored_name_is_told_how_to_mend_it(old, storage):
    @dataclass(frozen=True)
    class Table:
        total: int = 0

    def lay(table: Table, event: Credited):
        return table

    new = Office(storage, replace(PURSE, initial_state=Table(), evolve=lay))
    redeploy(old, new)

    trigger = old.handle(new.desks, Add("a", (1,)))

    if storage == "state":
        assert '@stored("Desk")' in trigger.error.message
    else:
        assert old.state(new.desks, "a") == Table()  # its events are all that it needs


def test_a_new_view_sees_the_past_only_where_events_are_kept(old, storage):
    amounts = View(lambda seen, event: [*seen, event.amount], [])
    new = Office("state", views={"amounts": amounts})  # an instance keeps the style it began with
    redeploy(old, new)

    old.handle(new.desks, Add("a", (3,)))

    desk = old.instance(new.desks, "a")
    assert (desk.storage, desk.state["total"]) == (storage, 6)
    assert desk.views == {"amounts": [1, 2, 3] if storage == "events" else [3]}


def test_a_poll_publishes_what_newer_code_finds_pending(old, storage):
    wanted = [Run("double", {"desk": "a", "number": 5})]
    new = Office(storage, replace(DESK, pending=lambda desk: wanted))
    redeploy(old, new)

    old.poll(new.desks, "a")

    assert old.state(new.desks, "a") == Desk(13)


def test_an_action_whose_class_gains_a_field_is_not_sent_again(fanfold):
    @dataclass(frozen=True)
    class Chore:
        desk: str
        name: str
        tools: frozenset[str] = field(default_factory=frozenset)

    office, app, again = Office("state"), App("office"), []
    harness = fanfold(office.app)
    harness.handle(office.desks, Want("a", "linger"))
    rules = replace(DESK, pending=lambda desk: [Chore("a", "linger")])
    desks = app.manager("desk", rules, instance=lambda result: result.desk)

    @desks.action
    def do(chore: Chore):
        again.append(chore)

    redeploy(harness, SimpleNamespace(app=app))

    assert harness.handle(desks, Add("a", (1,))).status == "DONE"
    assert again == []


PARTITION = "default#instance#94ce326ba388f59c1a9c"
FIRST_FORMAT = {
    ("instance", "instance"): {
        "tenant": "default",
        "manager": "desk",
        "id": "a",
        "sourced": True,
        "created_at": 1e9,
        "revision": 2,
        "num_events": 2,
        "fold": {
            "state": ["Desk", 1, '{"total":1,"chores":[{"desk":"a","name":"linger"}]}'],
            "views": {"count": ["value", 1, "2"]},
        },
        "wanted": [
            {
                "id": "2.0",
                "wish": {"kind": "handler", "datum": ["Chore", 1, '{"desk":"a","name":"linger"}']},
                "cause": {"trigger_id": "trg_2", "time": 1e9, "headers": {"x-colour": "red"}},
                "issue": 2,
                "sent": True,
            }
        ],
        "latest": {
            "delivery": "trg_2",
            "at": 1e9,
            "result_type": "Want",
            "origin_id": "trg_2",
            "first": 2,
            "events": [["Want", 1, '{"desk":"a","chore":"linger"}']],
        },
    },
    ("decision", "log#000000000001"): {
        "delivery": "trg_1",
        "at": 1e9,
        "first": 1,
        "events": [["Added", 1, '{"amount":1}']],
    },
}


def test_rows_of_the_first_format_go_on_as_they_were(fanfold):
    """Add to these rows when the format grows. Never change them."""
    office = Office("events")
    harness = fanfold(office.app)
    for (kind, sort), state in FIRST_FORMAT.items():
        harness.engine.ports.rows.put(Row(Key(PARTITION, sort), kind, json.dumps([0, state])))

    harness.handle(office.desks, Add("a", (2,)))
    harness.delete_snapshot(office.desks, "a")
    assert office.seen == []
    harness.poll(office.desks, "a")

    desk, [context] = harness.instance(office.desks, "a"), office.seen
    assert (desk.state["total"], desk.views) == (3, {"count": 3})
    assert [each.type for each in harness.history(office.desks, "a")] == ["Added", "Want", "Added"]
    assert context.headers["x-colour"] == "red"
    # Derived ids are part of the format: a change would do pending actions a second time.
    assert context.idempotency_key == "act_3d1135a478c2250d914e:handler"
    assert desk.pending[0].trigger_id == "evt_f8eedf1af140f35aefd2"
