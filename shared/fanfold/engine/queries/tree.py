"""Reads of processes. The requests that each takes do not grow with the width of the tree."""

from fanfold.core.process.machine import State
from fanfold.core.process.state import Process
from fanfold.engine.engine import Engine
from fanfold.engine.queries import pagination, walks
from fanfold.engine.queries.pagination import FIRST, Paging
from fanfold.engine.queries.process_views import show, view
from fanfold.engine.runs.lookup import find
from fanfold.engine.store.kinds import PROCESS, runs_by
from fanfold.engine.store.ports import Index
from fanfold.engine.store.values import shown_blob_bytes
from fanfold.models.views import ErrorView, Listing, ProcessView


def process(engine: Engine, tenant: str, process_id: str) -> ProcessView:
    return view(engine, find(engine, tenant, process_id).process)


def whole_process(engine: Engine, tenant: str, process_id: str) -> ProcessView:
    """For callers on this machine: large values are given in full, in place of links."""
    found = find(engine, tenant, process_id).process
    shown = view(engine, found)
    linked = [name for name in ("input", "output") if getattr(shown, f"{name}_url")]
    values = {name: engine.values.plain(getattr(found, name)) for name in linked}
    return shown.model_copy(update=values | {f"{name}_url": None for name in linked})


def runs(
    engine: Engine,
    tenant: str,
    paging: Paging = FIRST,
    *,
    process_type: str | None = None,
    state: State | None = None,
    trigger_id: str | None = None,
    predecessor_id: str | None = None,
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
    found, following = pagination.newest(
        engine,
        PROCESS,
        index,
        tenant,
        group,
        paging,
        keep=keep if filtered else None,
        blobs=lambda run: shown_blob_bytes(run.input, run.output),
    )
    return Listing[ProcessView](items=show(engine, found), next=following)


def children(
    engine: Engine,
    tenant: str,
    process_id: str,
    paging: Paging = FIRST,
    *,
    state: State | None = None,
    key: str | None = None,
    process_type: str | None = None,
) -> Listing[ProcessView]:
    """In the order of the split."""
    start = walks.path_of(paging.cursor)[:1]
    steps = walks.children(engine, find(engine, tenant, process_id).process, start, state, key)
    steps = (step for step in steps if not step.item or process_type in (None, step.item.type))
    found, following = walks.take(steps, start, paging.limit, _weight)
    return Listing[ProcessView](items=show(engine, found), next=following)


def errors(
    engine: Engine, tenant: str, process_id: str, paging: Paging = FIRST
) -> Listing[ErrorView]:
    """Every error at or below a process."""
    start = walks.path_of(paging.cursor)
    steps = walks.errors(engine, find(engine, tenant, process_id).process, start)
    found, following = walks.take(steps, start, paging.limit, lambda failure: len(ascii(failure)))
    return Listing[ErrorView](items=[ErrorView.of(each) for each in found], next=following)


def _weight(child: Process) -> int:
    """About the bytes that an answer spends on a child."""
    values = (child.input, child.output)
    return 1_000 + sum(map(len, values)) + shown_blob_bytes(*values) + len(ascii(child.errors))
