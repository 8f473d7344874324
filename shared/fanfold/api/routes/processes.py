"""Starts, reads, cancels and redrives processes."""

from typing import Annotated

from aws_lambda_powertools.event_handler.openapi.params import Header, Query

from fanfold.api.call import Body, Call, Cursor, Limit
from fanfold.api.resource import Resource
from fanfold.api.routes.values import Upload, given
from fanfold.core.process.machine import State
from fanfold.core.trigger import TRIGGER_HEADER
from fanfold.engine.queries import overview, tree
from fanfold.engine.queries.pagination import Paging
from fanfold.engine.queries.process_views import view
from fanfold.engine.queries.trace import trace
from fanfold.engine.runs import commands
from fanfold.models.requests import StartRequest
from fanfold.models.summaries import Causes, ChildMap, Right, Trace
from fanfold.models.views import ErrorView, Listing, ProcessView

resource = Resource("process")

_MAX_PAGE = 10**12


class StartBody(StartRequest, Body):
    args_upload: Upload = None


@resource.route("POST /process", Right.OPERATE, status=201)
def start_process(
    call: Call,
    body: StartBody,
    trigger_header: Annotated[str | None, Header(alias=TRIGGER_HEADER, max_length=256)] = None,
) -> ProcessView:
    """Starts a new run.

    Its workers get the request's own `x-` headers.
    """
    headers, trigger_id = call.carried_headers, body.trigger_id or trigger_header or None
    if trigger_id != trigger_header:
        headers.pop(TRIGGER_HEADER, None)
    run = commands.start(
        call.engine,
        call.tenant,
        body.process_def_name,
        given(call, "args", body.args, body.args_upload),
        description=body.description,
        trigger_id=trigger_id,
        headers=headers,
        check="strict" if call.strict else "lenient",
    )
    call.locate(f"/process/{run.id}")
    return view(call.engine, run)


@resource.route("GET /process", Right.READ)
def list_processes(
    call: Call,
    paging: Paging,
    parent_id: Annotated[str | None, Query(alias="parentId")] = None,
    process_type: Annotated[str | None, Query(alias="processType")] = None,
    state: State | None = None,
    trigger_id: Annotated[str | None, Query(alias="triggerId")] = None,
    predecessor_id: Annotated[str | None, Query(alias="predecessorId")] = None,
) -> Listing[ProcessView]:
    """Runs, newest first; or with `parentId`, that process's children in the order of the split."""
    if parent_id is None:
        return tree.runs(
            call.engine,
            call.tenant,
            paging,
            process_type=process_type,
            state=state,
            trigger_id=trigger_id,
            predecessor_id=predecessor_id,
        )
    found = list_children(call, parent_id, paging, state, None, process_type)
    # Siblings share their trigger, and no child has a predecessor.
    if predecessor_id or any(trigger_id not in (None, each.trigger_id) for each in found.items):
        return Listing[ProcessView](items=[], next=None)
    return found


@resource.route("GET /process/{id}", Right.READ)
def get_process(call: Call, id: str) -> ProcessView:
    """One process."""
    return tree.process(call.engine, call.tenant, id)


@resource.route("GET /process/{id}/children", Right.READ)
def list_children(
    call: Call,
    id: str,
    paging: Paging,
    state: State | None = None,
    key: str | None = None,
    process_type: Annotated[str | None, Query(alias="processType")] = None,
) -> Listing[ProcessView]:
    """A process's children, in the order of the split."""
    return tree.children(
        call.engine, call.tenant, id, paging, state=state, key=key, process_type=process_type
    )


@resource.route("GET /process/{id}/errors", Right.READ)
def list_errors(call: Call, id: str, paging: Paging) -> Listing[ErrorView]:
    """Every error at or below a process."""
    return tree.errors(call.engine, call.tenant, id, paging)


@resource.route("GET /process/{id}/causes", Right.READ)
def get_causes(call: Call, id: str, cursor: Cursor = None) -> Causes:
    """The errors at or below a process, grouped by cause."""
    return overview.causes(call.engine, call.tenant, id, cursor)


@resource.route("GET /process/{id}/map", Right.READ)
def get_child_map(
    call: Call,
    id: str,
    buckets: Limit = overview.DEFAULT_BUCKETS,
    first_page: Annotated[int | None, Query(alias="firstPage", ge=0, le=_MAX_PAGE)] = None,
    last_page: Annotated[int | None, Query(alias="lastPage", ge=0, le=_MAX_PAGE)] = None,
) -> ChildMap:
    """All of a process's children by state, in at most `buckets` parts.

    To look closer at a bucket, ask again with its `firstPage` and `lastPage`.
    """
    return overview.child_map(call.engine, call.tenant, id, buckets, first_page, last_page)


@resource.route("GET /process/{id}/trace", Right.READ)
def get_trace(call: Call, id: str) -> Trace:
    """A process's crontab, trigger, ancestors, predecessors and successors, with times."""
    return trace(call.engine, call.tenant, id)


@resource.route("POST /process/{id}/cancel", Right.OPERATE, status=202)
def cancel_process(call: Call, id: str) -> ProcessView:
    """Stops a process and all below it."""
    return view(call.engine, commands.cancel(call.engine, call.tenant, id, call.actor))


@resource.route("POST /process/{id}/redrive", Right.OPERATE, status=202)
def redrive_process(call: Call, id: str) -> ProcessView:
    """Runs the failed and cancelled part of an ended run again."""
    return view(call.engine, commands.redrive(call.engine, call.tenant, id, call.actor))
