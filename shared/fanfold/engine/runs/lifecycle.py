"""Creates, changes and stops a process, and tells its page's tally when it has ended."""

from collections.abc import Iterator
from typing import Any

from fanfold.core.failures import Code, Failure
from fanfold.core.ids import position_of
from fanfold.core.pages import Scope
from fanfold.core.process.machine import State
from fanfold.core.process.results import Begin, ProcessResult, Stop
from fanfold.core.process.state import Process
from fanfold.core.scheduling import batching, slots
from fanfold.core.snapshot import Snapshot
from fanfold.core.tally.results import ChildEnded
from fanfold.core.tally.state import Tally
from fanfold.engine.engine import Engine
from fanfold.engine.runs.ledger import solos_of
from fanfold.engine.store import keys
from fanfold.engine.store.kinds import PROCESS, TALLY
from fanfold.engine.store.ports import Key
from fanfold.engine.store.shell import Stored


def apply(
    engine: Engine, at: Key | Stored[Process], *results: ProcessResult, absent: bool = False
) -> Stored[Process] | None:
    stored = engine.shell.apply(PROCESS, at, *results, absent=absent)
    if stored:
        settle(engine, stored)
    return stored


def settle(
    engine: Engine, stored: Stored[Process], *, batched: bool = False
) -> Stored[Tally] | None:
    """Writes an ending to its tally, which saves a message. If that is lost, a sweep finds out.

    A hundred leaves that end together would fight over their tally. So in a wide run a `batched`
    one leaves the write to the last of its neighbours, who finds it by reading after its own
    ending is saved.
    """
    ending = ending_of(stored.state)
    tally = engine.shell.load(TALLY, keys.tally(stored.key.partition)) if ending else None
    if ending is None or tally is None:
        return None
    endings, neighbours = [ending], list(batching.neighbours(ending.place, tally.state.started))
    if neighbours and tally.state.batches_endings:
        found = solos_of(engine, stored.key.partition, neighbours[0], neighbours[-1])
        rows = (found[place].state for place in neighbours if place in found)
        endings += filter(None, map(ending_of, rows))
        if batched and len(endings) <= len(neighbours):
            return None
    return engine.shell.apply(TALLY, tally, *endings)


def ending_of(process: Process) -> ChildEnded | None:
    position = position_of(process.id)
    if position is None or not process.state.ended:
        return None
    errors = None if process.state is State.PROCESSED else process.num_errors
    return ChildEnded(position.place, process.epoch, errors)


def share_of(engine: Engine, process: Process, new_children: int = 0) -> int:
    """The slots that a process may lend now."""
    wanted = process.family.size - process.family.ended + new_children
    return slots.share(_ancestors(engine, process), wanted, engine.settings.run_slots)


def _ancestors(engine: Engine, process: Process) -> Iterator[slots.Ancestor]:
    tenant = process.scope.tenant
    while process.parent_id and (position := position_of(process.id)):
        parent_key = keys.process(tenant, process.parent_id)
        tally_key = keys.tally(keys.partition_at(tenant, position))
        rows = engine.ports.rows.get_many([parent_key, tally_key])
        parent = engine.shell.open(PROCESS, rows.get(parent_key))
        tally = engine.shell.open(TALLY, rows.get(tally_key))
        if parent is None or tally is None:
            yield slots.Ancestor(share=1, under_way=1)  # the run has expired
            return
        process = parent.state
        # The tally knows better than the parent how many of its own children have ended.
        others = (loan.held for page, loan in process.family.open.items() if page != position.page)
        yield slots.Ancestor(process.family.share, tally.state.held + sum(others))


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
    stored = apply(engine, key, Begin(seed, now), absent=True)
    assert stored is not None
    return stored.state


def expire(engine: Engine, stored: Stored[Process]) -> None:
    message = "The run did not end by its deadline (run_deadline)."
    fail(engine, stored, Failure(Code.DEADLINE, message))


def fail(engine: Engine, stored: Stored[Process], failure: Failure) -> None:
    apply(engine, stored, Stop(stored.state.epoch, engine.clock.now(), failure))
