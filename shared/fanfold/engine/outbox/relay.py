"""Turns saved actions into messages. It knows no domain."""

from collections.abc import Sequence

from fanfold.engine.store.messages import envelopes_of
from fanfold.engine.store.ports import Change, Clock, Envelope, Queues


def relay(changes: Sequence[Change], queues: Queues, clock: Clock) -> dict[int, str]:
    """Sends what `changes` ask for, and returns why, by position, for each that failed.

    A change that cannot be read holds up no other.
    """
    now = clock.now()
    failures: dict[int, str] = {}
    origins: dict[Envelope, int] = {}
    for position, change in enumerate(changes):
        try:
            envelopes = list(envelopes_of(change, now))
        except (ValueError, TypeError) as error:
            failures[position] = f"The row's outbox cannot be read: {error}."
        else:
            for envelope in envelopes:
                origins.setdefault(envelope, position)
    for envelope in queues.send(list(origins)):
        failures[origins[envelope]] = f"The queue {envelope.queue} did not take a message."
    return failures
