"""The pure parts, and that the two styles of storage agree with them."""

import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal

import pytest
from hypothesis import given as for_all
from hypothesis import settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from examples import orders
from fanfold import App
from fanfold.managers import Decider, Saga, View, given
from fanfold.testing import Harness
from tests.managers.desk import DESK, Add, Desk, Drop, Office, Want

PLACED = orders.Placed("1", ("book",), 900)


def test_an_overdue_order_releases_its_stock_and_refunds_a_late_payment():
    (
        given(orders.ORDER, PLACED, orders.Reserved())
        .when(orders.Overdue("1"))
        .then(orders.Abandoned("not paid in time"))
        .then_pending(orders.Release("1"))
        .when(orders.Payment("1", "late", 900))
        .then_pending(orders.Release("1"), orders.Refund("1", "late"))
    )


def test_each_part_can_be_tested_alone_or_composed():
    counter = Decider(lambda by, count: [by] if count + by >= 0 else [], int.__add__, 0)
    alarm = Saga(lambda by: ["ring"] * (by > 9))

    given(counter, 1).when(-2).then().then_state(1).then_pending()
    given(alarm).when(10).then_pending("ring")
    given(View(max, 0), 3, 7).when(5).then_state(7)
    given(counter.with_saga(alarm), 50).when(10).then(10).then_state(60).then_pending("ring")


@pytest.mark.parametrize("check", ["then", "then_pending", "then_state"])
def test_a_wrong_expectation_shows_both_sides(check):
    scenario = given(orders.ORDER).when(orders.Checkout("1", ("book",), 900))
    with pytest.raises(AssertionError, match=r"(?s)Expected the .*'nonsense'.*got.*'book'"):
        getattr(scenario, check)("nonsense")


CHORES = st.sampled_from(["linger", "later", "wait 5000", "wait 6000"])
RESULTS = st.one_of(
    st.builds(Add, st.just("a"), st.lists(st.integers(), max_size=3).map(tuple)),
    st.builds(Want, st.just("a"), CHORES),
    st.builds(Drop, st.just("a"), CHORES),
)


@settings(max_examples=25)
@for_all(st.lists(st.tuples(RESULTS, st.booleans()), max_size=10))
def test_both_styles_reach_the_same_state_and_actions_from_the_same_results(steps):
    by_state, by_events, expected = Office("state"), Office("events"), Desk()

    def after(harness, office, result, forget):
        harness.handle(office.desks, result)
        if forget:
            harness.delete_snapshot(office.desks, "a")
        desk = harness.instance(office.desks, "a")
        actions = [(each.kind, each.type, each.data, each.status) for each in desk.pending]
        return office.desks.state_of(desk), desk.views, actions, len(office.seen)

    with Harness.of(by_state.app) as first, Harness.of(by_events.app) as second:
        for result, forget in [(Add("a", (0,)), False), *steps]:
            expected, _ = DESK.step(expected, result)
            seen = after(first, by_state, result, False)
            assert seen == after(second, by_events, result, forget)
            assert (seen[0], len(seen[2])) == (expected, len(expected.chores))


class Opened(BaseModel):
    kind: Literal["opened"] = "opened"
    at: datetime
    price: Decimal


class Signal(Enum):
    CLOSE = "close"


def test_models_enums_and_discriminated_unions_come_back_as_they_went_in(fanfold, storage):
    told = Annotated[Opened | Signal, Field(description="What a shop is told.")]

    def decide(command: told, last):
        return [command]

    def evolve(last: Opened | Signal | None, event: told):
        return event

    app = App("shop")
    shops = app.manager(
        "shop", Decider(decide, evolve, None), instance=lambda _: 1, storage=storage
    )
    highest = Decider(lambda bid, best: [bid], max, 0)
    bids = app.manager("bid", highest, instance=lambda _: 1, storage=storage)
    harness = fanfold(app)

    for command in (Opened(at=datetime(2030, 1, 1, tzinfo=UTC), price="0.10"), Signal.CLOSE):
        harness.handle(shops, command)
        assert harness.state(shops, 1) == command
    for bid in (3, 7, 5):
        harness.handle(bids, bid)
    assert harness.state(bids, 1) == 7


def test_an_app_with_no_managers_does_not_import_their_side_of_the_sdk():
    script = (
        "import sys, fanfold.sdk.performer; fanfold.App('a').manifest(); "
        "assert not [name for name in sys.modules if 'managers' in name or 'deciders' in name]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
