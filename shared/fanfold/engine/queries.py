"""Reads of processes. The requests that each takes do not grow with the width of the tree."""

from fanfold.core.machine import State
from fanfold.core.process.state import Process
from fanfold.core.views import ErrorView, Listing, ProcessView
from fanfold.engine import listing
from fanfold.engine.engine import Engine
from fanfold.engine.kinds import PROCESS, runs_by
from fanfold.engine.listing import DEFAULT_LIMIT
from fanfold.engine.ports import Index
from fanfold.engine.reading import walking
from fanfold.engine.reading.finding import find
from fanfold.engine.reading.showing import show
from fanfold.engine.values import shown_blob_bytes


def process(engine: Engine, tenant: str, process_id: str) -> ProcessView:
    return show(engine, [find(engine, tenant, process_id).process])[0]


def whole_process(engine: Engine, tenant: str, process_id: str) -> ProcessView:
    """For callers on this machine: large values are given in full, in place of links."""
    found = find(engine, tenant, process_id).process
    view = show(engine, [found])[0]
    if view.input_url:
        view = view.model_copy(
            update={"input": engine.values.plain(found.input), "input_url": None}
        )
    if view.output_url:
        output = engine.values.plain(found.output)
        view = view.model_copy(update={"output": output, "output_url": None})
    return view


def runs(
    engine: Engine,
    tenant: str,
    *,
    process_type: str | None = None,
    state: State | None = None,
    trigger_id: str | None = None,
    predecessor_id: str | None = None,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Listing[ProcessView]:
    """Newest first."""

    def keep(run: Process) -> bool:
        return (
            process_type in (None, run.type)
            and state in (None, run.state)
            and trigger_id in (None, run.scope.trigger_id)
        )

    index, group = Index.LIST, runs_by()
    if predecessor_id is not None:
        index, group = Index.PREDECESSOR, runs_by(predecessor_id)
    elif trigger_id is not None:
        index, group = Index.ORIGIN, runs_by(trigger_id)
    filtered = process_type or state or (trigger_id and predecessor_id)
    found, following = listing.newest(
        engine,
        PROCESS,
        index,
        tenant,
        group,
        limit=limit,
        cursor=cursor,
        keep=keep if filtered else None,
        blobs=lambda run: shown_blob_bytes(run.input, run.output),
    )
    return Listing[ProcessView](items=show(engine, found), next=following)


def children(
    engine: Engine,
    tenant: str,
    process_id: str,
    *,
    state: State | None = None,
    key: str | None = None,
    process_type: str | None = None,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Listing[ProcessView]:
    """In the order of the split."""
    start = walking.path_of(cursor)[:1]
    steps = walking.children(engine, find(engine, tenant, process_id).process, start, state, key)
    steps = (step for step in steps if not step.item or process_type in (None, step.item.type))
    found, following = walking.take(steps, start, limit, _weight)
    return Listing[ProcessView](items=show(engine, found), next=following)


def errors(
    engine: Engine,
    tenant: str,
    process_id: str,
    *,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
) -> Listing[ErrorView]:
    """Every error at or below a process."""
    start = walking.path_of(cursor)
    steps = walking.errors(engine, find(engine, tenant, process_id).process, start)
    found, following = walking.take(steps, start, limit, lambda failure: len(ascii(failure)))
    return Listing[ErrorView](items=[ErrorView.of(each) for each in found], next=following)


def _weight(child: Process) -> int:
    """About the bytes that an answer spends on a child."""
    values = (child.input, child.output)
    return 1_000 + sum(map(len, values)) + shown_blob_bytes(*values) + len(ascii(child.errors))
