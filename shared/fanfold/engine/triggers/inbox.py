"""Accepts triggers, from callers and from the engine, and ends those that no attempt will."""

import json
from dataclasses import dataclass, replace
from typing import Any

from fanfold.core import trigger as rules
from fanfold.core.ids import check_tenant, digest
from fanfold.core.manifest import COMPLETED, CREATE
from fanfold.core.queues import Transition, pool_queue
from fanfold.core.refusals import TooLarge
from fanfold.core.trigger import Buried, Delivered, Status, Trigger
from fanfold.engine.engine import Engine
from fanfold.engine.store import keys
from fanfold.engine.store.messages import Message
from fanfold.engine.store.ports import Key
from fanfold.engine.store.shell import Kind, Labels, Stored
from fanfold.engine.store.values import INLINE_BYTES
from fanfold.engine.triggers.rows import TRIGGER, id_of, key_of
from fanfold.models.requests import TriggerRequest


@dataclass(frozen=True, slots=True)
class UsedKey:
    """Outlives its trigger, so that an idempotency key never starts anything again."""

    trigger_id: str


_USED_KEY = Kind("key", UsedKey, lambda _: Labels())


def submit(
    engine: Engine, tenant: str, request: TriggerRequest, source_id: str | None = None
) -> str:
    """Saves a trigger and returns its id. Nothing is invoked here."""
    headers = rules.checked_headers(request.headers, check_tenant(tenant))
    if len(json.dumps(request.trigger_context, default=str)) > INLINE_BYTES:
        raise TooLarge(f"The triggerContext is past the limit of {INLINE_BYTES:,} bytes.")
    trigger_id = id_of(tenant, request.event_id, request.idempotency_key or engine.clock.token())
    if request.idempotency_key and engine.ports.rows.get(_used_key(tenant, trigger_id)):
        return trigger_id
    trigger = _save(
        engine,
        id=trigger_id,
        tenant=tenant,
        event_id=request.event_id,
        context=engine.values.accept(tenant, trigger_id, request.trigger_context),
        payload=engine.values.accept(tenant, trigger_id, request.payload),
        queue=first_queue(engine, request.event_id, submitted=True),
        time=request.trigger_time.timestamp() if request.trigger_time else None,
        headers=headers,
        idempotency_key=request.idempotency_key,
        source_id=source_id,
    )
    use_key(engine, trigger)
    return trigger_id


def notice_id(tenant: str, event_id: str, cause: str) -> str:
    return "evt_" + digest(tenant, event_id, cause)


def notify(engine: Engine, tenant: str, event_id: str, cause: str, text: str, **more: Any) -> None:
    """Has Python code get one of the engine's own events, once for each `cause`."""
    trigger_id = notice_id(tenant, event_id, cause)
    _save(
        engine,
        id=trigger_id,
        tenant=tenant,
        event_id=event_id,
        payload=engine.values.store(tenant, trigger_id, text),
        queue=first_queue(engine, event_id, submitted=False),
        listed=False,
        **more,
    )


def _save(engine: Engine, *, time: float | None = None, **fields: Any) -> Trigger:
    now, settings = engine.clock.now(), engine.settings
    expires = int(now + settings.run_deadline + settings.retention)
    if handling := engine.manifest.handling_of(fields["event_id"]):
        fields["policy"] = handling.policy
    trigger = Trigger(time=now if time is None else time, created_at=now, expires=expires, **fields)
    return engine.shell.create(TRIGGER, key_of(trigger.tenant, trigger.id), trigger).state


def first_queue(engine: Engine, event_id: str, submitted: bool) -> str:
    """The engine's own queue takes the built-in events, and fails those with no subscriber."""
    manifest = engine.manifest
    subscription = manifest.subscriptions.get(event_id) or manifest.handling_of(event_id)
    if subscription is None or (submitted and event_id in (CREATE, COMPLETED)):
        return Transition.TRIGGERS
    return pool_queue(subscription.pool)


def _used_key(tenant: str, trigger_id: str) -> Key:
    return keys.single(tenant, _USED_KEY.name, trigger_id)


def use_key(engine: Engine, trigger: Trigger) -> None:
    """Called again on delivery, in case the submission stopped between its two writes."""
    key = _used_key(trigger.tenant, trigger.id)
    if trigger.idempotency_key and engine.ports.rows.get(key) is None:
        engine.shell.create(_USED_KEY, key, UsedKey(trigger.id))


def settle(engine: Engine, tenant: str, trigger_id: str) -> None:
    """Ends a trigger whose work is known to be saved, whoever holds it and even if it is dead."""

    def delivered(trigger: Trigger | None) -> Trigger | None:
        if trigger is None or trigger.status is Status.DONE:
            return None
        return rules.evolve(replace(trigger, error=None), Delivered("", engine.clock.now()))

    engine.shell.update(TRIGGER, key_of(tenant, trigger_id), delivered)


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
