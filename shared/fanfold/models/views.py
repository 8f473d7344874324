"""What users see of stored things, through the API, the client and a worker's context."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Generic, Literal, TypeVar, overload

from fanfold.core.definitions import Definition, Model
from fanfold.core.failures import Failure
from fanfold.core.process.machine import State
from fanfold.core.trigger import Status

T = TypeVar("T")


@overload
def moment(seconds: float) -> datetime: ...
@overload
def moment(seconds: float | None) -> datetime | None: ...
def moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)


class Listing(Model, Generic[T]):
    """A filter may give a short page, even an empty one, that still has a `next` cursor."""

    items: list[T]
    next: str | None


class ErrorView(Model):
    code: str
    message: str
    stack_trace: str = ""
    process_id: str = ""
    process_type: str = ""

    @staticmethod
    def of(failure: Failure) -> "ErrorView":
        return ErrorView.model_validate(failure, from_attributes=True)


class AttemptView(Model):
    attempt: int
    started_at: datetime
    ended_at: datetime | None
    error: str | None


class AuditEntryView(Model):
    action: str
    actor: str
    at: datetime


class Waiting(Model):
    """What an unfinished process waits for."""

    reason: Literal["queue", "worker", "retry", "limit", "report", "children", "stopping"]
    until: datetime | None = None


class ProcessView(Model):
    id: str
    process_type: str
    state: State
    leaf: bool
    tenant: str
    run_id: str
    key: str | None
    description: str | None
    parent_id: str | None
    predecessor_id: str | None
    trigger_id: str | None
    input: Any
    input_url: str | None
    output: Any
    output_url: str | None
    errors: list[ErrorView]
    num_errors: int
    split_completed: bool
    num_sub_processes: int
    num_completed_sub_processes: int
    percent_complete: float
    attempt: int
    history: list[AttemptView]  # the last few attempts that failed, then the latest
    waiting: Waiting | None
    external: bool
    cancelled: bool
    redrives: int
    audit: list[AuditEntryView]
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class Completion(Model):
    """The event `ProcessCompleted`."""

    process_id: str
    process_type: str
    parent_id: str | None = None
    tenant_id: str
    trigger_id: str | None = None
    state: State
    input: Any = None
    output: Any = None
    errors: list[ErrorView] = []
    successful: bool
    cancelled: bool = False


class WorkRequest(Model):
    """The event `WorkRequested`."""

    process_id: str
    process_type: str
    run_id: str
    tenant_id: str
    trigger_id: str | None
    worker: Literal["splitter", "executor", "aggregator"]
    token: str
    attempt: int
    idempotency_key: str
    deadline: datetime
    input: Any
    config: Any
    headers: dict[str, str]


class TriggerView(Model):
    id: str
    trigger_id: str
    tenant: str
    event_id: str
    status: Status
    payload: Any
    payload_url: str | None
    headers: dict[str, str]
    trigger_context: Any
    trigger_time: datetime
    idempotency_key: str | None
    crontab_id: str | None
    attempt: int
    history: list[AttemptView]
    error: ErrorView | None
    created_at: datetime
    ended_at: datetime | None


class DefinitionView(Definition):
    process_type: str
    declared: bool  # in the deployed code; otherwise it was added through the API
    overridden: list[str]  # the fields that differ from the declaration
    version: int  # send it back with an edit, so that another's edit is not lost
    updated_by: str | None
    input_schema: Any
    # As in the code. Send it back too, so that an edit cannot undo a deployment.
    declaration: Definition | None = None

    def overrides_with(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """What to store so that only `changes` take effect. All are by their names in JSON."""
        fields = self.model_dump(include=set(Definition.model_fields))
        defaults = Definition().model_dump()
        added = [name for name, value in fields.items() if value != defaults[name]]
        kept = {name: fields[name] for name in (self.overridden if self.declared else added)}
        if kept.get("predecessorProcessType"):
            kept["predecessorWhen"] = self.predecessor_when
        if changes.get("predecessorProcessType", self.predecessor_process_type) is None:
            kept.pop("predecessorWhen", None)
            kept.pop("predecessorArgs", None)
        return kept | dict(changes)


class DeadLetterView(Model):
    id: str
    tenant: str
    action: str
    subject: str  # the id of the process, trigger or crontab that wanted the action
    run_id: str | None
    reason: str
    stack_trace: str
    body: str
    created_at: datetime
