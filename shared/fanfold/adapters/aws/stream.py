"""The change feed: records of the state table's stream, as Lambda delivers them."""

import json
from collections.abc import Mapping
from typing import Any

from fanfold.adapters.aws.items import OUTBOX, key_of
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.messages import envelopes_of
from fanfold.engine.store.ports import Change

# Only a write that added actions invokes the relay. An expiry by TTL is a REMOVE.
FILTER = {
    "eventName": ["INSERT", "MODIFY"],
    "dynamodb": {"NewImage": {OUTBOX: {"S": [{"exists": True}]}}},
}
_KEPT_CHARACTERS = 50_000


def change_of(record: Mapping[str, Any], now: float) -> Change:
    """Raises `Unreadable` for a record that no number of retries would turn into messages."""
    try:
        image = record["dynamodb"]["NewImage"]
        change = Change(key_of(image), image[OUTBOX]["S"])
        for envelope in envelopes_of(change, now):
            if not all(isinstance(text, str) for text in (envelope.queue, envelope.tenant)):
                raise TypeError("a queue and a tenant are named by text")
            hash(envelope)  # the relay uses envelopes as keys
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise Unreadable(f"A stream record cannot be read: {error!r}.") from None
    return change


def summary_of(record: Mapping[str, Any]) -> str:
    """What is kept of an unreadable record: enough to find the row, and small enough for one."""
    change = record["dynamodb"]
    kept = {
        "keys": change.get("Keys"),
        "sequenceNumber": change["SequenceNumber"],
        "outbox": change.get("NewImage", {}).get(OUTBOX),
    }
    return json.dumps(kept)[:_KEPT_CHARACTERS]
