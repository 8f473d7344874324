"""An order as a process manager: reserve stock, wait for payment, ship, and undo on failure.

The rules are pure, and come first. The handlers below them stand in for a warehouse, a payment
provider and a carrier: "unicorn" is out of stock, and "piano" cannot be shipped.

Each payment counts once, by its reference. An order that ships keeps its price and refunds the
rest, and any other order refunds everything.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Literal

from fanfold import App, Child, Completion, Context, PermanentError, RetryAfter
from fanfold.managers import Delay, ProcessManager, Run, View, stored

PAYMENT_WINDOW = timedelta(hours=1)


# Results: what the world tells an order.


@dataclass(frozen=True)
class Checkout:
    order_id: str
    items: tuple[str, ...]
    cents: int


@dataclass(frozen=True)
class StockAnswer:
    order_id: str
    available: bool


@dataclass(frozen=True)
class Payment:
    order_id: str
    reference: str
    cents: int


@dataclass(frozen=True)
class Overdue:
    order_id: str


@dataclass(frozen=True)
class ShipmentEnded:
    order_id: str
    labels: tuple[str, ...] | None  # `None` if it failed


@dataclass(frozen=True)
class StockReturned:
    order_id: str


@dataclass(frozen=True)
class MoneyReturned:
    order_id: str
    reference: str
    cents: int | None = None  # `None` for the whole payment


Result = Checkout | StockAnswer | Payment | Overdue | ShipmentEnded | StockReturned | MoneyReturned


# Events: what an order makes of that. Nothing else changes its state.


@dataclass(frozen=True)
class Placed:
    order_id: str
    items: tuple[str, ...]
    cents: int


@dataclass(frozen=True)
class Expected:
    """A payment came before its checkout."""

    order_id: str


@dataclass(frozen=True)
class Reserved:
    pass


@dataclass(frozen=True)
class Paid:
    reference: str
    cents: int


@dataclass(frozen=True)
class Shipped:
    labels: tuple[str, ...]


@dataclass(frozen=True)
class Abandoned:
    reason: str


@dataclass(frozen=True)
class Released:
    pass


@dataclass(frozen=True)
class Refunded:
    reference: str
    cents: int | None = None


Event = Placed | Expected | Reserved | Paid | Shipped | Abandoned | Released | Refunded


# Actions: what an order wants done.


@dataclass(frozen=True)
class Reserve:
    order_id: str
    items: tuple[str, ...]


@dataclass(frozen=True)
class RequestPayment:
    order_id: str
    cents: int


@dataclass(frozen=True)
class Release:
    order_id: str


@dataclass(frozen=True)
class Refund:
    order_id: str
    reference: str
    cents: int | None = None  # `None` for the whole payment


Action = Reserve | RequestPayment | Release | Refund | Delay[Overdue] | Run


def to_version_2(order: dict[str, Any]) -> dict[str, Any]:
    """Version 1 of an order has no `references` or `placed`, and may hold one payment twice."""
    payments: dict[str, Any] = {}
    for payment in order["payments"]:
        payments.setdefault(payment["reference"], payment)
    added = {"references": list(payments), "placed": order["stage"] != "new"}
    return {**order, **added, "payments": list(payments.values())}


@stored(version=2, upgrades={1: to_version_2})
@dataclass(frozen=True)
class Order:
    stage: Literal["new", "reserving", "paying", "shipping", "shipped", "refunding", "refunded"]
    id: str = ""
    items: tuple[str, ...] = ()
    cents: int = 0
    reserved: bool = False
    payments: tuple[Paid, ...] = ()  # the money that is held
    references: tuple[str, ...] = ()  # of every payment, refunded ones too
    placed: bool = False


def ingest(result: Result, order: Order) -> list[Event]:
    match result:
        case Checkout() if not order.placed and order.stage == "refunding":
            raise RetryAfter(60)  # money that is on its way back must not count
        case Checkout(order_id, items, cents) if not order.placed:
            return [Placed(order_id, items, cents)]
        case StockAnswer(_, available) if order.stage == "reserving":
            return [Reserved() if available else Abandoned("out of stock")]
        case Payment(_, reference, cents) if cents < 0:  # a dead letter, for a person to look at
            raise ValueError(f"The payment {reference!r} is of {cents} cents.")
        # At any stage, so that one which is late is refunded.
        case Payment(order_id, reference, cents) if reference not in order.references:
            paid = Paid(reference, cents)
            return [paid] if order.id else [Expected(order_id), paid]
        case Overdue() if order.stage == "new" and order.payments:
            return [Abandoned("not placed in time")]
        case Overdue() if order.stage == "paying":
            return [Abandoned("not paid in time")]
        # A shipment that has ended is a fact, even if the order has since been found underpaid.
        case ShipmentEnded(_, labels) if order.stage in ("paying", "shipping"):
            return [Abandoned("not shipped") if labels is None else Shipped(labels)]
        case StockReturned() if order.reserved:
            return [Released()]
        case MoneyReturned(_, reference, cents) if is_news(result, order):
            return [Refunded(reference, cents)]
    return []


def is_news(returned: MoneyReturned, order: Order) -> bool:
    if returned.cents is None:
        return any(each.reference == returned.reference for each in order.payments)
    return Refund(order.id, returned.reference, returned.cents) in refunds(order)


def evolve(order: Order, event: Event) -> Order:
    match event:
        case Placed(order_id, items, cents):
            order = replace(order, id=order_id, items=items, cents=cents)
            order = replace(order, stage="reserving", placed=True)
        case Expected(order_id):
            order = replace(order, id=order_id)
        case Reserved():
            order = replace(order, stage="paying", reserved=True)
        case Paid(reference) if reference not in order.references:
            references = (*order.references, reference)
            order = replace(order, payments=(*order.payments, event), references=references)
        case Shipped():
            order = replace(order, stage="shipped")
        case Abandoned():
            order = replace(order, stage="refunding")
        case Released():
            order = replace(order, reserved=False)
        case Refunded(reference, int(cents)):
            reduced = (
                Paid(reference, each.cents - cents) if each.reference == reference else each
                for each in order.payments
            )
            order = replace(order, payments=tuple(reduced))
        case Refunded(reference):
            kept = tuple(each for each in order.payments if each.reference != reference)
            order = replace(order, payments=kept)
    if order.stage == "paying" and sum(each.cents for each in order.payments) >= order.cents:
        return replace(order, stage="shipping")
    if order.stage in ("refunding", "refunded"):
        return replace(order, stage="refunding" if order.reserved or order.payments else "refunded")
    return order


def refunds(order: Order) -> Iterator[Refund]:
    """The earliest payments cover the price, and the others go back.

    Part of a payment goes back only once the order has shipped. Until then all of it may be owed,
    and two refunds of one payment could both be made.
    """
    if order.stage not in ("shipping", "shipped", "refunding"):
        return
    unpaid = 0 if order.stage == "refunding" else order.cents
    for payment in order.payments:
        kept = min(payment.cents, unpaid)
        unpaid -= kept
        if kept == 0:
            yield Refund(order.id, payment.reference)
        elif kept < payment.cents and order.stage == "shipped":
            yield Refund(order.id, payment.reference, payment.cents - kept)


def pending(order: Order) -> Iterator[Action]:
    match order.stage:
        case "new" if order.id:
            yield Delay(PAYMENT_WINDOW, Overdue(order.id))
        case "reserving":
            yield Reserve(order.id, order.items)
        case "paying":
            yield RequestPayment(order.id, order.cents)
            yield Delay(PAYMENT_WINDOW, Overdue(order.id))
        case "shipping":
            yield Run("shipment", Shipment(order.id, order.items))
        case "refunding" if order.reserved:
            yield Release(order.id)
    yield from refunds(order)


def tell(story: list[str], event: Event) -> list[str]:
    return [*story, event.reason if isinstance(event, Abandoned) else type(event).__name__.lower()]


ORDER = ProcessManager(Order("new"), ingest, evolve, pending)
STORY = View[list[str], Event](tell, [])

app = App("orders")
orders = app.manager(
    "order",
    ORDER,
    instance=lambda result: result.order_id,
    storage="events",
    views={"story": STORY},
)


@orders.action
def reserve(action: Reserve) -> StockAnswer:
    return StockAnswer(action.order_id, available="unicorn" not in action.items)


@orders.action
def request_payment(action: RequestPayment, context: Context) -> None:
    """Gives no result: the provider tells of a payment later, with a trigger."""
    context.log.info("Asking for %d cents, with the key %s", action.cents, context.idempotency_key)


@orders.trigger("PaymentReceived")
def payment_received(payment: Payment) -> Payment:
    return payment


@orders.action(attempts=10)
def release(action: Release) -> StockReturned:
    return StockReturned(action.order_id)


@orders.action(attempts=10)
def refund(action: Refund, context: Context) -> MoneyReturned:
    context.log.info("Refunding %r, with the key %s", action.reference, context.idempotency_key)
    return MoneyReturned(action.order_id, action.reference, action.cents)


# Shipping is an ordinary fan-out run, with a parcel for each item.

shipment = app.process("shipment")
parcel = app.process("parcel", parent=shipment)


@dataclass(frozen=True)
class Shipment:
    order_id: str
    items: tuple[str, ...]


@shipment.splitter
def parcels(wanted: Shipment) -> Iterator[Child]:
    return (parcel.child(item, key=item) for item in wanted.items)


@parcel.executor
def label(item: str) -> str:
    if item == "piano":
        raise PermanentError("The carrier takes no pianos.")
    return f"label for {item}"


@shipment.aggregator
def all_labels(labels: Iterable[str]) -> list[str]:
    return list(labels)


@orders.completion(shipment)
def shipment_ended(done: Completion) -> ShipmentEnded:
    return ShipmentEnded(done.input["order_id"], tuple(done.output) if done.successful else None)
