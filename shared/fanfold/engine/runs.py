"""Starts, cancels and redrives runs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fanfold.core.failures import Code, Failure, storable
from fanfold.core.ids import check_tenant, position_of, run_id
from fanfold.core.machine import State
from fanfold.core.pages import Scope
from fanfold.core.process.results import Begin, Stop
from fanfold.core.process.state import Process
from fanfold.core.refusals import Conflict, Invalid
from fanfold.core.snapshot import Snapshot
from fanfold.core.tally import Withdraw
from fanfold.core.trigger import checked_headers
from fanfold.core.views import ProcessView
from fanfold.engine import keys, pages, processes
from fanfold.engine.arguments import check_args
from fanfold.engine.engine import Engine
from fanfold.engine.reading.finding import find
from fanfold.engine.reading.showing import show
from fanfold.engine.shell import Stored

_UNANNOUNCED_KEPT = 4


def start(
    engine: Engine,
    tenant: str,
    process_type: str,
    args: object = None,
    *,
    description: str | None = None,
    trigger_id: str | None = None,
    trigger_time: float | None = None,
    headers: Mapping[str, str] | None = None,
    origin: str | None = None,
    strict: bool = False,
) -> ProcessView:
    """Starts a run with `args`, which is plain JSON. All starts with one `origin` are one run.

    Nobody waits to hear a trigger's start refused, so there wrong `args` fail the run instead.
    """
    snapshot = engine.catalog.current()
    if process_type not in snapshot.definitions:
        known = ", ".join(sorted(snapshot.definitions)) or "none"
        raise Invalid(f"There is no process type {process_type!r}; those defined are: {known}.")
    text = engine.values.checked(engine.values.encoded(args))
    if origin is None:
        check_args(engine.manifest, process_type, args, strict)
    scope = new_scope(
        engine,
        check_tenant(tenant),
        run_id(tenant, origin or engine.clock.token()),
        trigger_id=trigger_id,
        trigger_time=trigger_time,
        headers=checked_headers(headers or {}, tenant),
    )
    value = engine.values.store(tenant, scope.run_id, text)
    description = description and storable(description)
    run = launch(engine, snapshot, scope, process_type, value, description=description)
    return show(engine, [run])[0]


def new_scope(engine: Engine, tenant: str, new_id: str, **inherited: Any) -> Scope:
    deadline = round(engine.clock.now() + engine.settings.run_deadline, 3)
    expires = int(deadline + engine.settings.retention)
    return Scope(tenant=tenant, run_id=new_id, deadline=deadline, expires=expires, **inherited)


def launch(
    engine: Engine, snapshot: Snapshot, scope: Scope, process_type: str, value: str, **more: Any
) -> Process:
    """Creates the run `scope.run_id`, unless it exists."""
    now = engine.clock.now()
    seed = Process(
        id=scope.run_id,
        type=process_type,
        leaf=snapshot.is_leaf(process_type),
        scope=scope,
        terms=snapshot.terms_of(process_type),
        input=value,
        created_at=now,
        **more,
    )
    key = keys.process(scope.tenant, seed.id)
    stored = processes.apply(engine, key, Begin(seed, now), absent=True)
    assert stored is not None
    return stored.state


def cancel(engine: Engine, tenant: str, process_id: str, actor: str | None = None) -> ProcessView:
    """Stops a process and all below it. Cancelling again changes nothing."""
    process, stored, parent = find(engine, tenant, process_id)
    now = engine.clock.now()
    stop = Stop(process.epoch, now, Failure(Code.CANCELLED, "An operator cancelled it."), actor)
    position = position_of(process.id)
    if stored:
        stored = processes.apply(engine, stored, stop)
    elif parent and position and not process.state.ended:
        tally = pages.lend(engine, parent, position.page, Withdraw(position.place))
        if tally.state.solo >> position.place & 1:
            key, begin = pages.begin(engine, tally, position.place)
            stored = processes.apply(engine, key, begin, stop, absent=True)
        else:
            process = find(engine, tenant, process_id).process
    process = stored.state if stored else process
    if process.state.ended and not process.cancelled:
        raise Conflict(f"The process has already ended as {process.state}.")
    return show(engine, [process])[0]


def redrive(engine: Engine, tenant: str, process_id: str, actor: str | None = None) -> ProcessView:
    """Runs the failed and cancelled part of an ended run again, under the current definitions."""
    run, stored, _ = find(engine, tenant, process_id)
    now = engine.clock.now()
    if stored is None or run.parent_id is not None:
        raise Conflict(f"Only a run can be redriven: redrive {run.scope.run_id}.")
    if run.state is not State.PROCESSED_WITH_ERRORS:
        raise Conflict(f"Only a run that ended with errors can be redriven; this is {run.state}.")
    if now >= run.scope.deadline:
        raise Conflict("The run is past its deadline (run_deadline): start a new one.")
    if len(run.endings) >= _UNANNOUNCED_KEPT:
        raise Conflict("The run's earlier completions are still being delivered: try again soon.")
    seed = replace(run, epoch=run.epoch + 1, terms=engine.catalog.current().terms_of(run.type))
    after = processes.apply(engine, stored, Begin(seed, now, actor))
    return show(engine, [after.state if after else run])[0]


def expire(engine: Engine, stored: Stored[Process]) -> None:
    message = "The run did not end by its deadline (run_deadline)."
    fail(engine, stored, Failure(Code.DEADLINE, message))


def fail(engine: Engine, stored: Stored[Process], failure: Failure) -> None:
    processes.apply(engine, stored, Stop(stored.state.epoch, engine.clock.now(), failure))
