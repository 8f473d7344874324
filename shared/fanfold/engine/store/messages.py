"""A message only points at an action of a row.

Its receiver reads the row and does the action if it is still pending, so a message that is late,
repeated or replayed is harmless, and none grows with the work.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fanfold.core.manager import Action
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.ports import FORMAT, MAX_DELAY, Change, Envelope, Key, Queues


class Message(NamedTuple):
    tenant: str
    key: Key
    action: str

    def encode(self) -> str:
        return json.dumps(
            {"format": FORMAT, "tenant": self.tenant, "row": self.key, "action": self.action}
        )

    @staticmethod
    def decode(body: str) -> "Message":
        try:
            match json.loads(body):
                case {
                    "format": int(found),
                    "tenant": str(tenant),
                    "row": [str(partition), str(sort)],
                    "action": str(action),
                } if found <= FORMAT:
                    return Message(tenant, Key(partition, sort), action)
        except ValueError as error:
            raise Unreadable(f"The message is not JSON: {error}.") from None
        raise Unreadable(f"The message is not a Fanfold message of format {FORMAT} or older.")


def outbox_of(tenant: str, flow: str, actions: Iterable[Action]) -> str:
    entries = [(action.queue, action.id, action.at) for action in actions]
    return json.dumps([tenant, flow, entries], separators=(",", ":")) if entries else ""


def envelopes_of(change: Change, now: float) -> Iterator[Envelope]:
    """The messages to send now. An action further off than a queue can delay is the sweeper's."""
    tenant, flow, entries = json.loads(change.outbox)
    for queue, action, at in entries:
        delay = max(0.0, at - now)
        if delay <= MAX_DELAY:
            yield Envelope(queue, Message(tenant, change.key, action).encode(), tenant, flow, delay)


def send(queues: Queues, envelopes: Sequence[Envelope]) -> None:
    if envelopes and (unsent := queues.send(envelopes)):
        raise ConnectionError(f"The queue {unsent[0].queue} did not take a message.")
