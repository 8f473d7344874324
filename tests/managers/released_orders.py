"""Saves instances of the order example, as the code on the path stores them.

released-orders.jsonl is what release 0.1.0 gave for `python -m tests.managers.released_orders`.
"""

import json
from dataclasses import asdict, replace
from pathlib import Path

from fanfold.engine.outbox import sweeper
from fanfold.engine.store.ports import Index, Key, Row
from fanfold.testing import Harness
from tests.managers.desk import orders_stored_as

FILE = Path(__file__).with_name("released-orders.jsonl")
# Each order costs 900.
PAYMENTS = {
    "underpaid": [("a", 300), ("a", 300)],
    "repeated": [("a", 900), ("a", 900)],
    "late": [("a", 900), ("b", 900)],
    "refunded": [("a", 900)],
}


def restore(harness, storage):
    ports = harness.engine.ports
    for line in map(json.loads, FILE.read_text().splitlines()):
        if line["storage"] == storage:
            saved = line["row"]
            indexes = {Index(index): Key(*entry) for index, entry in saved["indexes"].items()}
            row = replace(Row(**saved), key=Key(*saved["key"]), indexes=indexes)
            harness.home.clock.shift += line["time"] - ports.clock.now()
            ports.rows.put(replace(row, outbox="", version=1))
    sweeper.recover(harness.engine)


def saved_lines(storage):
    shop = orders_stored_as(storage)
    with Harness.of(shop.app) as harness:
        for name, payments in PAYMENTS.items():
            item = "unicorn" if name == "refunded" else "book"
            harness.handle(shop.orders, shop.Checkout(name, (item,), 900))
            for reference, cents in payments:
                harness.handle(shop.orders, shop.Payment(name, reference, cents))
        rows = harness.engine.ports.rows
        for key in sorted(rows._database.fetch("SELECT part, sort FROM fanfold_rows")):
            if (row := rows.get(Key(*key))).kind in ("instance", "decision"):
                line = {"storage": storage, "time": harness.engine.clock.now(), "row": asdict(row)}
                yield f"{json.dumps(line)}\n"


if __name__ == "__main__":
    FILE.write_text("".join([*saved_lines("events"), *saved_lines("state")]))
