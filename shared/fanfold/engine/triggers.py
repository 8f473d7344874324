"""Accepts triggers, and delivers them to Python subscribers."""

import json
from dataclasses import dataclass, replace
from typing import Any, Self

from fanfold.core import trigger as rules
from fanfold.core.attempts import Claim, GaveUp
from fanfold.core.credentials import without_credentials
from fanfold.core.failures import Failure
from fanfold.core.ids import check_tenant, digest
from fanfold.core.manifest import COMPLETED, CREATE
from fanfold.core.queues import Transition, pool_queue
from fanfold.core.refusals import NotFound, TooLarge
from fanfold.core.requests import TriggerRequest
from fanfold.core.trigger import TRIGGER_HEADER, Buried, Delivered, Status, Trigger
from fanfold.core.views import ErrorView, Listing, TriggerView, moment
from fanfold.engine import keys, letters
from fanfold.engine.calls import Call, Item
from fanfold.engine.engine import Engine
from fanfold.engine.listing import DEFAULT_LIMIT, entry, newest
from fanfold.engine.messages import Message
from fanfold.engine.ports import Index, Key
from fanfold.engine.reading.showing import history_of
from fanfold.engine.shell import Kind, Labels, Stored
from fanfold.engine.supervision.lease import Lease, new_claim
from fanfold.engine.values import INLINE_BYTES, shown_blob_bytes, to_text


def _group(source_id: str | None = None) -> str:
    return "trigger" if source_id is None else f"trigger#{digest(source_id)}"


def _labels(trigger: Trigger) -> Labels:
    groups = {Index.LIST: _group()} if trigger.listed or trigger.error else {}
    if trigger.source_id:
        groups[Index.ORIGIN] = _group(trigger.source_id)
    indexes = {
        index: entry(trigger.tenant, group, trigger.created_at, trigger.id)
        for index, group in groups.items()
    }
    return Labels(trigger.tenant, "", trigger.expires, indexes)


@dataclass(frozen=True, slots=True)
class UsedKey:
    """Outlives its trigger, so that an idempotency key never starts anything again."""

    trigger_id: str


TRIGGER = Kind("trigger", Trigger, _labels, rules.MANAGER)
_USED_KEY = Kind("key", UsedKey, lambda _: Labels())


def key_of(tenant: str, trigger_id: str) -> Key:
    return keys.single(tenant, TRIGGER.name, digest(trigger_id))


def id_of(tenant: str, event_id: str, idempotency_key: str) -> str:
    return "trg_" + digest(tenant, event_id, idempotency_key)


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


def headers_of(trigger: Trigger) -> dict[str, str]:
    origin = trigger.id if trigger.listed else trigger.origin_id
    return {**trigger.headers, TRIGGER_HEADER: origin} if origin else trigger.headers


class Delivery(Lease[Trigger]):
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

    def succeeded(self, output: str) -> object:
        return Delivered(self.token, self.engine.clock.now())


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
    letters.record(engine, trigger.tenant, body, trigger.error, action=action, subject=trigger.id)
    engine.shell.apply(TRIGGER, stored, Buried(turn))


def find(engine: Engine, tenant: str, trigger_id: str) -> Trigger:
    stored = engine.shell.load(TRIGGER, key_of(tenant, trigger_id))
    if stored is None:
        raise NotFound(f"There is no trigger {trigger_id[:140]!r}.")
    return stored.state


def get(engine: Engine, tenant: str, trigger_id: str) -> TriggerView:
    return _view(engine, find(engine, tenant, trigger_id))


def listing(
    engine: Engine,
    tenant: str,
    *,
    status: Status | None = None,
    source_id: str | None = None,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Listing[TriggerView]:
    found, following = newest(
        engine,
        TRIGGER,
        Index.LIST if source_id is None else Index.ORIGIN,
        tenant,
        _group(source_id),
        limit=limit,
        cursor=cursor,
        keep=(lambda trigger: trigger.status is status) if status else None,
        blobs=lambda trigger: shown_blob_bytes(trigger.payload),
    )
    return Listing[TriggerView](items=[_view(engine, each) for each in found], next=following)


def shown_payload(engine: Engine, trigger: Trigger) -> str:
    """The engine's `WorkRequested` repeats its run's headers, where a stored run may have any."""
    headers = without_credentials(trigger.headers)
    if trigger.listed or headers == trigger.headers:
        return trigger.payload
    event = engine.values.plain(trigger.payload)
    if not isinstance(event, dict) or event.get("headers") != trigger.headers:
        return trigger.payload
    return engine.values.store(trigger.tenant, trigger.id, to_text(event | {"headers": headers}))


def _view(engine: Engine, trigger: Trigger) -> TriggerView:
    route = f"/trigger/{trigger.id}/payload"
    payload, payload_url = engine.values.shown(shown_payload(engine, trigger), route)
    return TriggerView(
        id=trigger.id,
        trigger_id=trigger.id,
        tenant=trigger.tenant,
        event_id=trigger.event_id,
        status=trigger.status,
        payload=payload,
        payload_url=payload_url,
        headers=without_credentials(trigger.headers),
        trigger_context=engine.values.plain(trigger.context),
        trigger_time=moment(trigger.time),
        idempotency_key=trigger.idempotency_key,
        crontab_id=trigger.source_id,
        attempt=trigger.work.attempt,
        history=history_of(trigger.work, trigger.ended_at, trigger.error),
        error=ErrorView.of(trigger.error) if trigger.error else None,
        created_at=moment(trigger.created_at),
        ended_at=moment(trigger.ended_at),
    )
