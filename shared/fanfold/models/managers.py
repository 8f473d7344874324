"""What users see of their own process managers, and what they send them."""

from datetime import datetime
from typing import Any, Literal

from fanfold.core.definitions import Model, Name
from fanfold.core.manifest import Storage
from fanfold.models.requests import Label
from fanfold.models.views import ErrorView

PLAIN = "value"  # the type name of whatever is not an instance of a user's class


class HandleRequest(Model):
    """One result for a manager. With no `version`, it is in the deployed one."""

    type: Name = PLAIN
    version: int | None = None
    data: Any = None
    idempotency_key: Label | None = None


class ManagerView(Model):
    name: str
    storage: Storage  # of new instances
    results: dict[str, Any]  # the JSON Schema of each type that `handle` takes
    actions: list[str]  # the types that have a handler
    views: list[str]


class InstanceSummary(Model):
    id: str
    manager: str
    tenant: str
    storage: Storage
    state: Any
    state_type: str | None  # null, like the state, while a deleted snapshot is rebuilt
    state_version: int | None
    num_events: int
    num_pending: int
    created_at: datetime
    updated_at: datetime


class PendingAction(Model):
    """`type` and `data` are a handler's action, a delay's result, or a run's type and args."""

    id: str
    kind: Literal["handler", "delay", "run"]
    type: str
    data: Any
    # WAITING is a delay's. SENT is a run that has started. The rest are those of `trigger_id`.
    status: Literal["WAITING", "PENDING", "RUNNING", "SENT", "DONE", "DEAD"]
    due_at: datetime | None
    trigger_id: str | None
    run_id: str | None
    attempt: int
    error: ErrorView | None


class InstanceView(InstanceSummary):
    pending: list[PendingAction]
    views: dict[str, Any]


class StoredEvent(Model):
    """An event as it was saved, before any upgrade."""

    number: int  # from 1
    type: str
    version: int
    data: Any
    at: datetime
    result_type: str | None  # what was ingested
    trigger_id: str | None  # the trigger that the result traces back to
