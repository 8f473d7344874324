"""Triggers, as the API shows them."""

from fanfold.core.credentials import without_credentials
from fanfold.core.trigger import Status, Trigger
from fanfold.engine.engine import Engine
from fanfold.engine.queries.pagination import FIRST, Paging, newest
from fanfold.engine.queries.process_views import history_of
from fanfold.engine.store.ports import Index
from fanfold.engine.store.values import shown_blob_bytes, to_text
from fanfold.engine.triggers.rows import TRIGGER, find, group_of
from fanfold.models.views import ErrorView, Listing, TriggerView, moment


def get(engine: Engine, tenant: str, trigger_id: str) -> TriggerView:
    return _view(engine, find(engine, tenant, trigger_id))


def listing(
    engine: Engine,
    tenant: str,
    paging: Paging = FIRST,
    *,
    status: Status | None = None,
    source_id: str | None = None,
) -> Listing[TriggerView]:
    found, following = newest(
        engine,
        TRIGGER,
        Index.LIST if source_id is None else Index.ORIGIN,
        tenant,
        group_of(source_id),
        paging,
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
