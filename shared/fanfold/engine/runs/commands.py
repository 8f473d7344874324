"""What callers and operators ask of a run: start, cancel and redrive."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from fanfold.core.failures import Code, Failure, storable
from fanfold.core.ids import check_tenant, position_of, run_id
from fanfold.core.process.machine import State
from fanfold.core.process.results import Begin, Stop
from fanfold.core.process.state import Process
from fanfold.core.refusals import Conflict, Invalid
from fanfold.core.tally.results import Withdraw
from fanfold.core.trigger import checked_headers
from fanfold.engine.engine import Engine
from fanfold.engine.inputs.submissions import check_args
from fanfold.engine.runs import lifecycle, pages
from fanfold.engine.runs.lifecycle import launch, new_scope
from fanfold.engine.runs.lookup import find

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
    check: Literal["lenient", "strict"] | None = None,
) -> Process:
    """Starts a run with `args`, which is plain JSON. All starts with one `origin` are one run.

    With a `check`, wrong `args` are refused. With none, as for a trigger, they fail the run.
    """
    snapshot = engine.catalog.current()
    if process_type not in snapshot.definitions:
        known = ", ".join(sorted(snapshot.definitions)) or "none"
        raise Invalid(f"There is no process type {process_type!r}; those defined are: {known}.")
    text = engine.values.checked(engine.values.encoded(args))
    if check:
        check_args(engine.manifest, process_type, args, strict=check == "strict")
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
    return launch(engine, snapshot, scope, process_type, value, description=description)


def cancel(engine: Engine, tenant: str, process_id: str, actor: str | None = None) -> Process:
    """Stops a process and all below it. Cancelling again changes nothing."""
    process, stored, parent = find(engine, tenant, process_id)
    now = engine.clock.now()
    stop = Stop(process.epoch, now, Failure(Code.CANCELLED, "An operator cancelled it."), actor)
    position = position_of(process.id)
    if stored:
        stored = lifecycle.apply(engine, stored, stop)
    elif parent and position and not process.state.ended:
        tally = pages.lend(engine, parent, position.page, Withdraw(position.place))
        if position.place in tally.state.solo:
            key, begin = pages.begin(engine, tally, position.place)
            stored = lifecycle.apply(engine, key, begin, stop, absent=True)
        else:
            process = find(engine, tenant, process_id).process
    process = stored.state if stored else process
    if process.state.ended and not process.cancelled:
        raise Conflict(f"The process has already ended as {process.state}.")
    return process


def redrive(engine: Engine, tenant: str, process_id: str, actor: str | None = None) -> Process:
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
    after = lifecycle.apply(engine, stored, Begin(seed, now, actor))
    return after.state if after else run
