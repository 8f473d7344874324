"""Makes a dead letter of a message that used up its deliveries, and replays it."""

from contextlib import suppress

from fanfold.core.failures import Code, Failure
from fanfold.core.process.state import Process
from fanfold.core.refusals import Conflict, NotFound
from fanfold.core.tally.state import Tally
from fanfold.core.trigger import Revive, Status, Trigger
from fanfold.engine.crontabs import firings
from fanfold.engine.engine import Engine
from fanfold.engine.outbox.routes import look_up
from fanfold.engine.runs import pages
from fanfold.engine.store import dead_letters, keys
from fanfold.engine.store.dead_letters import LETTER, SYSTEM_TENANT, Letter
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.kinds import PAGE
from fanfold.engine.store.messages import Message, send
from fanfold.engine.store.ports import Envelope
from fanfold.engine.triggers import inbox, rows


def bury(engine: Engine, body: str, reason: str, stack_trace: str = "") -> None:
    """Keeps a message that cannot be handled, and fails whatever was waiting for it."""
    failure = Failure.of(Code.DEAD_LETTER, reason, stack_trace)
    try:
        message = Message.decode(body)
    except Unreadable:
        engine.dead_letters.record(SYSTEM_TENANT, body, failure)
        return
    tenant, action = message.tenant, message.action
    cause = f"Its action {action} used up its deliveries and is a dead letter: {reason}"
    blame = Failure.of(Code.DEAD_LETTER, cause, stack_trace)
    try:
        if (found := look_up(engine, message)) is None:
            return  # another copy of the message did the work
        route, pending = found
        state = pending.stored.state
        if not isinstance(state, Trigger):  # a dead trigger writes its own letter
            subject, run_id = _subject(state)
            engine.dead_letters.record(
                tenant, body, failure, action=action, subject=subject, run_id=run_id
            )
        if route.give_up:
            route.give_up(pending, blame)
    except Unreadable:
        bury_unreadable(engine, message, reason)


def _subject(state: object) -> tuple[str, str | None]:
    if isinstance(state, Process):
        return state.public_id, state.scope.run_id
    if isinstance(state, Tally):
        return state.parent_id, state.run_id
    return getattr(state, "id", ""), None


def bury_unreadable(engine: Engine, message: Message, reason: str) -> None:
    """A child or tally that cannot be read can never end, so its parent stops waiting."""
    failure = Failure.of(Code.DEAD_LETTER, reason)
    engine.dead_letters.record(message.tenant, message.encode(), failure, action=message.action)
    with suppress(Unreadable):
        if page := engine.shell.load(PAGE, keys.page(message.key.partition)):
            pages.abandon(engine, message.tenant, page.state.parent_id, page.state.number, failure)


def replay(engine: Engine, tenant: str, letter_id: str) -> Letter:
    """Delivers a letter again, and removes it. If its work is done already, nothing happens."""
    stored = engine.shell.load(LETTER, dead_letters.key_of(tenant, letter_id))
    if stored is None:
        raise NotFound(f"There is no dead letter {letter_id[:140]!r}.")
    letter = stored.state
    try:
        _send_again(engine, Message.decode(letter.body))
    except Unreadable as error:
        raise Conflict(f"The dead letter still cannot be read. {error}") from None
    engine.ports.rows.delete(stored.key)
    return letter


def _send_again(engine: Engine, message: Message) -> None:
    if message.action.startswith(firings.FIRE):
        firings.replay_firing(engine, message)
        return
    if message.key.sort == rows.TRIGGER.name:
        dead = engine.shell.load(rows.TRIGGER, message.key)
        if dead and dead.state.status is Status.DEAD:
            queue = inbox.first_queue(engine, dead.state.event_id, dead.state.listed)
            engine.shell.apply(rows.TRIGGER, dead, Revive(queue))
    if found := look_up(engine, message):
        send(
            engine.ports.queues, [Envelope(found[1].action.queue, message.encode(), message.tenant)]
        )
