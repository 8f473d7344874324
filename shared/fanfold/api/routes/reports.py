"""Takes the reports of external workers."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Header, Path

from fanfold.api.call import Body, Call
from fanfold.api.resource import Resource
from fanfold.api.routes.values import Upload, given, refuse_large
from fanfold.core.process.machine import ENGINE_EVENTS, Event
from fanfold.core.process.rules import reportable
from fanfold.core.refusals import Conflict, Invalid
from fanfold.engine.queries.process_views import view
from fanfold.engine.runs import reports
from fanfold.engine.runs.lookup import find
from fanfold.models.requests import SubProcess, WorkerReport
from fanfold.models.summaries import Right
from fanfold.models.views import ProcessView

resource = Resource("process")

_EVENTS = [event.value for event in Event if event not in ENGINE_EVENTS]


class SubProcessBody(SubProcess, Body):
    args_upload: Upload = None


class ReportBody(WorkerReport, Body):
    sub_processes: list[SubProcessBody] = []  # type: ignore[assignment]
    output_upload: Upload = None


@resource.route("PATCH /process/{id}/{event}", Right.REPORT)
def report_event(
    call: Call,
    id: str,
    event: Annotated[str, Path(json_schema_extra={"enum": _EVENTS})],
    body: ReportBody,
    idempotency_key: Annotated[str | None, Header(alias="idempotency-key", max_length=256)] = None,
) -> ProcessView:
    """An external worker's report.

    A repeat with the same `Idempotency-Key` changes nothing.
    """
    if event in ENGINE_EVENTS:
        takes = ", ".join(reportable(find(call.engine, call.tenant, id).process)) or "no events"
        raise Conflict(f"Only the engine raises {event}; from a worker the process takes {takes}.")
    if event not in _EVENTS:
        raise Invalid(f"There is no event {event[:80]!r}; a worker reports {', '.join(_EVENTS)}.")
    process = reports.report(
        call.engine,
        call.tenant,
        id,
        Event(event),
        _with_uploads(call, body),
        idempotency_key=idempotency_key,
        actor=call.actor,
    )
    return view(call.engine, process)


def _with_uploads(call: Call, body: ReportBody) -> WorkerReport:
    refuse_large(call, (part for child in body.sub_processes for part in child.args_upload or ()))
    children = [
        child.model_copy(update={"args": given(call, "args", child.args, child.args_upload)})
        for child in body.sub_processes
    ]
    output = given(call, "output", body.output, body.output_upload)
    return body.model_copy(update={"sub_processes": children, "output": output})
