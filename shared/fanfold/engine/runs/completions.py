"""What follows the end of a process: successors, subscribers and the bus."""

from typing import Any

from fanfold.core.ids import run_id
from fanfold.core.manifest import COMPLETED
from fanfold.core.process.machine import State
from fanfold.core.process.results import Announced
from fanfold.core.process.state import Process
from fanfold.core.snapshot import Snapshot
from fanfold.engine.engine import Engine
from fanfold.engine.runs import events, lifecycle
from fanfold.engine.store.kinds import PROCESS
from fanfold.engine.store.shell import Stored
from fanfold.engine.store.values import splice
from fanfold.models.views import Completion, ErrorView


def cause_of(process: Process, epoch: int) -> str:
    return f"{process.id}:{epoch}"


def successor_id(tenant: str, cause: str, process_type: str) -> str:
    return run_id(tenant, cause, process_type)


def announce(engine: Engine, stored: Stored[Process], epoch: int) -> None:
    process, scope = stored.state, stored.state.scope
    ending = next(each for each in process.endings if each.epoch == epoch)
    completion = Completion(
        process_id=process.public_id,
        process_type=process.type,
        parent_id=process.parent_alias or process.parent_id,
        tenant_id=scope.tenant,
        trigger_id=scope.trigger_id,
        state=ending.state,
        errors=[ErrorView.of(error) for error in ending.errors],
        successful=ending.state is State.PROCESSED,
        cancelled=ending.cancelled,
    )
    values = {"input": process.input, "output": ending.output}
    if not ending.cancelled:
        start_successors(
            engine,
            engine.catalog.snapshot(ending.snapshot),
            cause_of(process, epoch),
            completion,
            values,
            trigger_time=scope.trigger_time,
            headers=scope.headers,
        )
    events.notify(engine, COMPLETED, process, epoch, completion, **values)
    if process.parent_id is None:
        events.publish(engine, COMPLETED, process, completion, **values)
    engine.shell.apply(PROCESS, stored, Announced(epoch))


def start_successors(
    engine: Engine,
    pinned: Snapshot,
    cause: str,
    completion: Completion,
    values: dict[str, str],
    **inherited: Any,
) -> None:
    """`pinned` says who follows. Each follower is a new run, under the current definitions."""
    followers = pinned.successors(completion.process_type, completion.successful)
    if not followers:
        return
    current, store, tenant = engine.catalog.current(), engine.values, completion.tenant_id
    whole = events.whole(engine, completion, **values)
    for name, definition in followers.items():
        new_id = successor_id(tenant, cause, name)
        if definition.predecessor_args == "BOTH":
            texts = {field: store.text(value) for field, value in values.items()}
            value = store.store(tenant, new_id, splice({}, **texts))
        else:
            value = store.inherit(tenant, new_id, values[definition.predecessor_args.lower()])
        lifecycle.launch(
            engine,
            current if name in current.definitions else pinned,
            lifecycle.new_scope(
                engine, tenant, new_id, trigger_id=completion.trigger_id, **inherited
            ),
            name,
            value,
            predecessor_id=completion.process_id,
            predecessor=store.store(tenant, new_id, whole),
        )
