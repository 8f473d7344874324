"""Shows managers and their instances, from what is stored and with none of the user's code."""

import json
from typing import Any

from fanfold.core.instance import Instance, Wanted
from fanfold.core.trigger import Trigger
from fanfold.engine.engine import Engine
from fanfold.engine.managers import actions, rows
from fanfold.engine.managers.requests import declared
from fanfold.engine.queries.pagination import FIRST, Paging, newest, read_cursor
from fanfold.engine.store.ports import Index
from fanfold.engine.triggers import rows as trigger_rows
from fanfold.models.managers import (
    InstanceSummary,
    InstanceView,
    ManagerView,
    PendingAction,
    StoredEvent,
)
from fanfold.models.views import ErrorView, Listing, moment


def managers(engine: Engine) -> dict[str, ManagerView]:
    return {
        name: ManagerView(
            name=name,
            storage=each.storage,
            results={result: known.json_schema for result, known in each.results.items()},
            actions=list(each.handlers),
            views=list(each.views),
        )
        for name, each in engine.manifest.managers.items()
    }


def instances(
    engine: Engine, tenant: str, manager: str, paging: Paging = FIRST
) -> Listing[InstanceSummary]:
    declared(engine, manager)
    group = rows.group_of(manager)
    found, following = newest(engine, rows.INSTANCE, Index.LIST, tenant, group, paging)
    items = [InstanceSummary(**_summary(each)) for each in found]
    return Listing[InstanceSummary](items=items, next=following)


def instance(engine: Engine, tenant: str, manager: str, instance_id: str) -> InstanceView:
    found = rows.find(engine, tenant, manager, instance_id).state
    keys = {
        each.id: trigger_rows.key_of(tenant, actions.trigger_of(found, each))
        for each in found.wanted
        if each.sent and each.wish.kind != "run"
    }
    loaded = engine.shell.load_many(trigger_rows.TRIGGER, list(keys.values()))
    carriers = {action: loaded[key].state for action, key in keys.items() if key in loaded}
    views = found.fold.views if found.fold else {}
    return InstanceView(
        **_summary(found),
        pending=[_action(found, each, carriers.get(each.id)) for each in found.wanted],
        views={name: json.loads(view.text) for name, view in views.items()},
    )


def events(
    engine: Engine, tenant: str, manager: str, instance_id: str, paging: Paging = FIRST
) -> Listing[StoredEvent]:
    """Oldest first. An instance that is stored as its state has none."""
    limit, cursor = paging
    after = int(read_cursor(cursor, r"\d{1,12}")) if cursor else 0
    found = rows.find(engine, tenant, manager, instance_id).state
    items = [
        StoredEvent(
            number=number,
            type=event.type,
            version=event.version,
            data=json.loads(event.text),
            at=moment(decision.at),
            result_type=decision.result_type,
            trigger_id=decision.origin_id,
        )
        for number, event, decision in rows.events_past(engine, found, after, limit)
    ]
    more = items and items[-1].number < found.num_events
    return Listing[StoredEvent](items=items, next=str(items[-1].number) if more else None)


def _summary(instance: Instance) -> dict[str, Any]:
    state = instance.fold.state if instance.fold else None
    return {
        "id": instance.id,
        "manager": instance.manager,
        "tenant": instance.tenant,
        "storage": "events" if instance.sourced else "state",
        "state": state and json.loads(state.text),
        "state_type": state and state.type,
        "state_version": state and state.version,
        "num_events": instance.num_events,
        "num_pending": len(instance.wanted),
        "created_at": moment(instance.created_at),
        "updated_at": moment(instance.latest.at if instance.latest else instance.created_at),
    }


def _action(instance: Instance, wanted: Wanted, carrier: Trigger | None) -> PendingAction:
    wish = wanted.wish
    status: Any = "SENT" if wanted.sent else "WAITING" if wanted.at else "PENDING"
    return PendingAction(
        id=wanted.id,
        kind=wish.kind,
        type=wish.datum.type,
        data=json.loads(wish.datum.text),
        status=carrier.status.value if carrier else status,
        due_at=moment(wanted.at or None),
        trigger_id=carrier.id if carrier else None,
        run_id=actions.run_of(instance, wanted) if wanted.sent and wish.kind == "run" else None,
        attempt=carrier.work.attempt if carrier else 0,
        error=ErrorView.of(carrier.error) if carrier and carrier.error else None,
    )
