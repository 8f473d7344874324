"""Handles one message, from any queue."""

import traceback

from fanfold.engine.engine import Engine
from fanfold.engine.outbox import poison_messages
from fanfold.engine.outbox.routes import look_up
from fanfold.engine.store.messages import Message
from fanfold.engine.supervisor.protocol import Runner


def deliver(
    engine: Engine, body: str, runner: Runner | None = None, *, deliveries: int = 1
) -> None:
    """Raises if the message should come again. On its last delivery it becomes a dead letter."""
    try:
        if found := look_up(engine, Message.decode(body), runner):
            route, pending = found
            route.perform(pending)
    except Exception as error:
        if deliveries < engine.settings.max_deliveries:
            raise
        reason = f"{type(error).__name__}: {error}"
        poison_messages.bury(engine, body, reason, "".join(traceback.format_exception(error)))
