"""The order example keeps its price if it ships, and not a cent otherwise."""

from collections import Counter
from datetime import timedelta

import pytest
from hypothesis import given as for_all
from hypothesis import settings
from hypothesis import strategies as st

from examples import orders
from fanfold import RetryAfter
from fanfold.managers import Delay, Run, given
from tests.managers.desk import orders_stored_as
from tests.managers.released_orders import restore


def standing(harness, shop, name):
    order = harness.state(shop.orders, name)
    return order.stage, [(each.reference, each.cents) for each in order.payments]


def test_repeated_late_and_surplus_payments(home):
    shop = orders_stored_as("events")
    harness = home(shop.app, twice=True)
    cases = {
        "repeated": ("book", [("a", 450), ("a", 450)], ("paying", [("a", 450)])),
        "late": ("book", [("a", 900), ("b", 900), ("b", 900)], ("shipped", [("a", 900)])),
        "over": ("book", [("a", 600), ("b", 600)], ("shipped", [("a", 600), ("b", 300)])),
        "cancelled": ("unicorn", [("a", 900), ("a", 900)], ("refunded", [])),
    }
    for name, (item, payments, expected) in cases.items():
        harness.handle(shop.orders, shop.Checkout(name, (item,), 900))
        for payment in payments:
            harness.trigger("PaymentReceived", shop.Payment(name, *payment))
        assert standing(harness, shop, name) == expected
        story = harness.instance(shop.orders, name).views["story"]
        assert story.count("refunded") == (name != "repeated")
    assert harness.dead_letters() == []


def test_a_payment_waits_for_its_checkout_but_not_for_ever(fanfold, storage):
    shop = orders_stored_as(storage)
    harness = fanfold(shop.app)
    for name in ("early", "stray"):
        harness.trigger("PaymentReceived", shop.Payment(name, "a", 900))
    harness.handle(shop.orders, shop.Checkout("early", ("book",), 900))
    harness.advance(timedelta(minutes=62))
    assert standing(harness, shop, "early") == ("shipped", [("a", 900)])
    assert standing(harness, shop, "stray") == ("refunded", [])
    harness.handle(shop.orders, shop.Checkout("stray", ("book",), 900))
    assert standing(harness, shop, "stray") == ("paying", [])


def test_a_negative_payment_is_refused():
    with pytest.raises(ValueError, match="-5 cents"):
        given(orders.ORDER).when(orders.Payment("1", "a", -5))


def test_orders_that_the_release_stored_open_and_are_put_right(fanfold, storage):
    shop = orders_stored_as(storage)
    harness = fanfold(shop.app)
    restore(harness, storage)
    assert standing(harness, shop, "underpaid") == ("paying", [("a", 300)])

    harness.handle(shop.orders, shop.Payment("underpaid", "b", 300))
    harness.handle(shop.orders, shop.Payment("refunded", "a", 900))
    for name in ("repeated", "late"):
        harness.poll(shop.orders, name)
        assert standing(harness, shop, name) == ("shipped", [("a", 900)])

    assert standing(harness, shop, "underpaid") == ("paying", [("a", 300), ("b", 300)])
    assert "refunded" not in harness.instance(shop.orders, "repeated").views["story"]
    assert standing(harness, shop, "refunded") == ("refunded", [])
    if storage == "events":  # a state alone does not remember a refunded payment
        assert harness.instance(shop.orders, "refunded").views["story"].count("refunded") == 1
    assert harness.dead_letters() == []


def test_a_shipment_that_a_repeated_payment_started_still_ends_the_order():
    past = [orders.Placed("1", ("book",), 900), orders.Reserved(), *[orders.Paid("a", 450)] * 2]
    given(orders.ORDER, *past).when(orders.ShipmentEnded("1", ("label",))).then_pending()


@settings(max_examples=300)
@for_all(st.lists(st.integers(0, 1_200), max_size=4), st.randoms(use_true_random=True))
def test_the_books_balance_whatever_comes_twice_or_out_of_order(amounts, rng):
    """An action is done once it is pending, even if it is withdrawn before its result comes."""
    paid = {f"ref {n}": cents for n, cents in enumerate(amounts)}
    returned, order, before = Counter(), orders.Order("new"), []
    payments = [orders.Payment("1", *each) for each in paid.items()]
    mail = [orders.Checkout("1", ("book",), 900), *payments] * 2
    rng.shuffle(mail)

    def result_of(action):
        match action:
            case orders.Refund(_, reference, cents):
                returned[reference] += paid[reference] if cents is None else cents
                return orders.MoneyReturned("1", reference, cents)
            case orders.Reserve():
                return orders.StockAnswer("1", rng.random() < 0.9)
            case orders.Release():
                return orders.StockReturned("1")
            case Run():
                return orders.ShipmentEnded("1", rng.choice([("label",), None]))
            case Delay():
                return action.result

    while mail:
        result = mail.pop(0)
        try:
            order, _ = orders.ORDER.step(order, result)
        except RetryAfter:
            mail.append(result)
            continue
        now = list(orders.pending(order))
        mail += [*filter(None, (result_of(each) for each in now if each not in before))] * 2
        rng.shuffle(mail)
        before = now

    assert (order.stage in ("shipped", "refunded"), before) == (True, [])
    assert all(returned[reference] <= cents for reference, cents in paid.items())
    assert sum(amounts) - returned.total() == (900 if order.stage == "shipped" else 0)
