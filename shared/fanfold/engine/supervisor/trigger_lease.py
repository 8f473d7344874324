"""Watches one attempt to deliver a trigger."""

from typing import Self

from fanfold.core.attempts import Claim, Defer
from fanfold.core.trigger import TRIGGER_HEADER, Delivered, Trigger
from fanfold.engine.engine import Engine
from fanfold.engine.store.shell import Stored
from fanfold.engine.supervisor.lease import Lease, new_claim
from fanfold.engine.supervisor.protocol import Call, Item
from fanfold.engine.triggers.inbox import use_key
from fanfold.engine.triggers.rows import TRIGGER, headers_of


class Delivery(Lease[Trigger, Delivered]):
    """One attempt to deliver a trigger."""

    def __init__(self, engine: Engine, stored: Stored[Trigger], claim: Claim) -> None:
        super().__init__(engine, TRIGGER, stored, claim, stored.state.policy.timeout)

    @classmethod
    def claim(cls, engine: Engine, stored: Stored[Trigger], turn: int) -> Self | None:
        use_key(engine, stored.state)
        taken = new_claim(engine, turn)
        after = engine.shell.apply(TRIGGER, stored, taken)
        held = after is not None and after.state.work.held_by(taken.token)
        return cls(engine, after, taken) if after and held else None

    def call(self) -> Call:
        trigger = self.stored.state
        headers = headers_of(trigger)
        return Call(
            role="subscriber",
            name=trigger.event_id,
            items=[Item(trigger.id, trigger.payload)],
            tenant=trigger.tenant,
            trigger_id=headers.get(TRIGGER_HEADER),
            trigger_time=trigger.time,
            headers=headers,
            attempt=trigger.work.attempt,
        )

    def succeeded(self, output: str) -> Delivered | Defer:
        return Delivered(self.token, self.engine.clock.now())
