"""Ends a trigger other than by an attempt of its own."""

from dataclasses import replace

from fanfold.core import trigger as rules
from fanfold.core.attempts import GaveUp
from fanfold.core.failures import Failure
from fanfold.core.trigger import Buried, Delivered, Status, Trigger
from fanfold.engine.engine import Engine
from fanfold.engine.store.messages import Message
from fanfold.engine.store.shell import Stored
from fanfold.engine.triggers.rows import TRIGGER, key_of


def settle(engine: Engine, tenant: str, trigger_id: str) -> None:
    """Ends a trigger whose work is known to be saved, whoever holds it and even if it is dead."""

    def delivered(trigger: Trigger | None) -> Trigger | None:
        if trigger is None or trigger.status is Status.DONE:
            return None
        return rules.evolve(replace(trigger, error=None), Delivered("", engine.clock.now()))

    engine.shell.update(TRIGGER, key_of(tenant, trigger_id), delivered)


def fail(engine: Engine, stored: Stored[Trigger], failure: Failure) -> None:
    engine.shell.apply(TRIGGER, stored, GaveUp(failure, engine.clock.now()))


def bury(engine: Engine, stored: Stored[Trigger], turn: int) -> None:
    """Lists a dead trigger among the dead letters, from where it can be replayed."""
    trigger = stored.state
    assert trigger.error is not None
    body = Message(trigger.tenant, stored.key, f"attempt:{turn}").encode()
    action = f"deliver {trigger.event_id}"
    engine.dead_letters.record(
        trigger.tenant, body, trigger.error, action=action, subject=trigger.id
    )
    engine.shell.apply(TRIGGER, stored, Buried(turn))
