"""The order example under the simulation's faults.

`python -m tests.managers.simulated FIRST LAST` runs a range of seeds.
"""

from collections import Counter, defaultdict
from dataclasses import asdict
from functools import cache

from fanfold.engine.managers import requests, rows
from fanfold.engine.outbox import poison_messages
from fanfold.engine.queries import dead_letter_views, manager_views, tree
from fanfold.engine.queries.pagination import Paging
from fanfold.engine.triggers import inbox
from fanfold.engine.triggers import rows as trigger_rows
from fanfold.models.managers import HandleRequest
from fanfold.models.requests import TriggerRequest
from tests.managers.desk import orders_stored_as
from tests.simulation.checks import main, require
from tests.virtual_aws.region import Region

TENANTS = ("north", "south")
# What the faults can cause. Any other dead letter is a bug of the engine's or of the example's.
EXCUSES = ("throttled", "TimeoutError", "was lost", "SQS gave up", "timed out")


@cache
def shop_of(storage):
    shop = orders_stored_as(storage)
    return shop, shop.app.manifest()


def heal(cloud):
    """Lets the faults do their worst, then ends them and replays what they killed."""
    cloud.settle()
    cloud.calm()
    for tenant in TENANTS:
        for letter in dead_letter_views.listing(cloud.engine, tenant, Paging(1_000)).items:
            require(any(excuse in letter.reason for excuse in EXCUSES), "Unexpected:", letter)
            poison_messages.replay(cloud.engine, tenant, letter.id)
    cloud.settle()


class Day:
    """A few orders, with the same ids in each tenant, and what became of them."""

    def __init__(self, seed):
        self.storage = ("events", "state")[seed % 4 == 3]
        self.shop, manifest = shop_of(self.storage)
        self.cloud = Region(
            self.shop.app, seed, None, manifest=manifest, workers=(2, 50)[seed % 3 > 0]
        )
        self.engine, self.rng = self.cloud.engine, self.cloud.kernel.rng
        self.payments = {}  # by tenant and order
        self.decided = defaultdict(list)  # each decision as it landed, by tenant and order
        self.handed_over = Counter()  # by tenant and type of action
        self.polls = Counter()
        self.stages = set()  # in which orders ended
        self.cloud.table.watchers.append(self._on_write)

    def place(self, tenant, order_id):
        rng, shop = self.rng, self.shop
        items = rng.choices(["book", "pen", "piano", "unicorn"], [8, 8, 2, 1], k=rng.randint(1, 3))
        checkout = asdict(shop.Checkout(order_id, items, 600))
        request = HandleRequest(type="Checkout", data=checkout, idempotency_key=order_id)
        self._call(tenant, 0, requests.handle, "order", request)
        parts = rng.choice([0, 1, 1, 2, 6])
        moment = rng.choice([0, 1, 30, 3_600, 3_600, 5_000])  # some race the order, some its end
        self.payments[tenant, order_id] = references = [f"part {n}" for n in range(parts)]
        for reference in references:
            payment = TriggerRequest(
                event_id="PaymentReceived",
                payload=asdict(shop.Payment(order_id, reference, 600 // parts)),
                idempotency_key=f"{order_id} {reference}",
            )
            self._call(tenant, moment, inbox.submit, payment)
        for request in (requests.poll, requests.delete_snapshot):
            if rng.random() < 0.3:
                self.polls[tenant] += request is requests.poll
                self._call(tenant, moment, request, "order", order_id)

    def check(self, tenant, order_id):
        order = manager_views.instance(self.engine, tenant, "order", order_id)
        decided, story = self.decided[tenant, order_id], order.views["story"]
        require(order.state["stage"] in ("shipped", "refunded"), "An order hangs:", order)
        require(not order.pending, "An action hangs:", order)
        require(len({each.delivery for each in decided}) == len(decided), "Applied twice:", decided)
        paid = len(self.payments[tenant, order_id])
        refunded = paid * (order.state["stage"] == "refunded")
        require((story.count("paid"), story.count("placed")) == (paid, 1), "Miscounted:", order)
        require(story.count("refunded") == refunded, "Refunds differ:", order)
        require(len(story) == order.num_events, "A view missed an event:", order)
        if self.storage == "events":
            events = manager_views.events(
                self.engine, tenant, "order", order_id, Paging(1_000)
            ).items
            saved = [event.type for each in decided for event in each.events]
            require([each.type for each in events] == saved, "An event is lost:", events, saved)
            require([each.number for each in events] == list(range(1, len(story) + 1)), events)
        runs = tree.runs(self.engine, tenant).items
        shipments = sum(run.description == f"order {order_id}" for run in runs)
        require(shipments == ("shipped" in story or "not shipped" in story), "Runs:", runs)

    def check_sends(self, tenant):
        """A request for payment stays pending while parts of the price come in."""
        orders = sum(owner == tenant for owner, _ in self.payments)
        sent = self.handed_over[tenant, "order/do/RequestPayment"]
        require(self.polls[tenant] or sent <= orders, "A pending action was sent again.")

    def _call(self, tenant, moment, request, *arguments):
        after = moment + self.rng.expovariate(self.rng.choice([1, 100]))
        call = lambda: request(self.engine, tenant, *arguments)  # noqa: E731
        self.cloud.call(tenant, call, after=after, tries=100)

    def _on_write(self, old, row):
        if row.kind == trigger_rows.TRIGGER.name and old is None:
            trigger = trigger_rows.TRIGGER.decode(row).state
            self.handed_over[trigger.tenant, trigger.event_id] += 1
        elif row.kind == rows.INSTANCE.name:
            instance = rows.INSTANCE.decode(row).state
            if old is None or rows.INSTANCE.decode(old).state.latest != instance.latest:
                self.decided[instance.tenant, instance.id].append(instance.latest)


def simulate(seed):
    """Raises `Violation` if this seed breaks a promise."""
    day = Day(seed)
    with day.cloud:
        for tenant in TENANTS:
            for number in range(day.rng.randint(1, 2)):
                day.place(tenant, str(number))
        heal(day.cloud)
        for tenant, order_id in day.payments:
            day.check(tenant, order_id)
            day.check_sends(tenant)
        for tenant in TENANTS:
            listed = manager_views.instances(day.engine, tenant, "order").items
            day.stages |= {each.state["stage"] for each in listed}
    return day


if __name__ == "__main__":
    main(lambda seed: simulate(seed).cloud.bill)
