"""What callers ask of a manager. Each request is saved as a trigger, whose id comes back."""

from collections.abc import Mapping
from typing import Any

from fanfold.core.instance import DropSnapshot
from fanfold.core.manifest import DeclaredManager, ManagerTask
from fanfold.core.refusals import Conflict, Invalid, NotFound
from fanfold.engine.engine import Engine
from fanfold.engine.inputs import submissions
from fanfold.engine.managers.rows import INSTANCE, find
from fanfold.engine.triggers import inbox
from fanfold.models.managers import HandleRequest
from fanfold.models.requests import TriggerRequest


def declared(engine: Engine, manager: str) -> DeclaredManager:
    if manager not in engine.manifest.managers:
        known = ", ".join(sorted(engine.manifest.managers)) or "none"
        raise NotFound(f"There is no manager {manager[:140]!r}; those declared are: {known}.")
    return engine.manifest.managers[manager]


def handle(
    engine: Engine,
    tenant: str,
    manager: str,
    request: HandleRequest,
    headers: Mapping[str, str] | None = None,
    strict: bool = False,
) -> str:
    """Has the manager ingest a result."""
    results = declared(engine, manager).results
    if request.type not in results:
        raise Invalid(
            f"The manager {manager!r} takes no result of type {request.type!r}; "
            f"it takes: {', '.join(results)}."
        )
    newest = results[request.type].version
    version = newest if request.version is None else request.version
    if not 1 <= version <= newest:
        raise Invalid(f"The version of a {request.type} must be from 1 to {newest}.")
    if strict and version == newest:
        what = f"The data of the {request.type}"
        submissions.check([results[request.type].outline], request.data, what, strict)
    return _submit(
        engine,
        tenant,
        ManagerTask(manager, "handle"),
        {"type": request.type, "version": version, "data": request.data},
        headers=dict(headers or {}),
        idempotency_key=request.idempotency_key,
    )


def poll(engine: Engine, tenant: str, manager: str, instance_id: str) -> str:
    """Asks the deployed code what is pending, and publishes whatever nobody is working on."""
    declared(engine, manager)
    find(engine, tenant, manager, instance_id)
    return _submit(engine, tenant, ManagerTask(manager, "poll"), instance_id)


def delete_snapshot(engine: Engine, tenant: str, manager: str, instance_id: str) -> str:
    """Deletes the state and views, and has the deployed code fold them from the events again."""
    declared(engine, manager)
    stored = find(engine, tenant, manager, instance_id)
    if not stored.state.sourced:
        raise Conflict("The instance is stored as its state, so no events could rebuild it.")
    engine.shell.apply(INSTANCE, stored, DropSnapshot())
    return _submit(engine, tenant, ManagerTask(manager, "rebuild"), instance_id)


def _submit(engine: Engine, tenant: str, task: ManagerTask, payload: object, **more: Any) -> str:
    # Not validated, since it is the slash that keeps callers from naming this event themselves.
    request = TriggerRequest.model_construct(event_id=task.event_id, payload=payload, **more)
    return inbox.submit(engine, tenant, request)
