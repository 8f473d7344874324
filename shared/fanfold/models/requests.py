"""What callers send. Unknown fields are ignored, so that a newer caller can add some."""

from typing import Annotated, Any

from pydantic import AwareDatetime, Field, StrictBool

from fanfold.core.definitions import Model, Name
from fanfold.core.pages import MAX_KEY_LENGTH
from fanfold.core.process.machine import State
from fanfold.models.views import ErrorView

Label = Annotated[str, Field(min_length=1, max_length=256)]


class StartRequest(Model):
    """The body of `POST /process`, and the payload of `ProcessCreate`."""

    process_def_name: Name
    args: Any = None
    trigger_id: Label | None = None
    description: Annotated[str, Field(max_length=1_000)] | None = None


class TriggerRequest(Model):
    event_id: Name
    payload: Any = None
    headers: dict[str, str] = {}
    trigger_context: Any = None
    trigger_time: AwareDatetime | None = None
    idempotency_key: Label | None = None


class CompletedElsewhere(Model):
    """The payload of a `ProcessCompleted` trigger. With no verdict, the work succeeded."""

    process_type: Name
    process_id: Label | None = None
    parent_id: Label | None = None
    input: Any = None
    output: Any = None
    errors: list[ErrorView | str] = []
    state: State | None = None
    successful: StrictBool | None = None

    @property
    def succeeded(self) -> bool:
        if self.successful is not None:
            return self.successful
        return self.state is State.PROCESSED if self.state else not self.errors


class SubProcess(Model):
    process_type: Name
    args: Any = None
    child_id: Name | None = None
    key: Annotated[str, Field(max_length=MAX_KEY_LENGTH)] | None = None
    leaf: StrictBool | None = None


class WorkerReport(Model):
    """The body of an external worker's report. Each event reads its own fields."""

    token: Label | None = None
    sub_processes: list[SubProcess] = []
    output: Any = None
    errors: list[str] = []
    exception_message: str | None = None
    stack_trace: str | None = None
    percent_complete: Annotated[float, Field(ge=0, le=100, strict=True)] | None = None
