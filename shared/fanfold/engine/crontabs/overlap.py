"""Whether anything that a firing began is still going.

The index of runs by trigger lags, and a run that is about to start is in no index. So this
follows rows, by their derived ids. It reads each cause before its effects: whatever a row says it
has started is there to be read next.
"""

from collections.abc import Iterator

from fanfold.core.crontab import Firing
from fanfold.core.ids import run_id
from fanfold.core.manifest import COMPLETED
from fanfold.core.process.state import Process
from fanfold.core.snapshot import Snapshot
from fanfold.engine.engine import Engine
from fanfold.engine.runs.completions import cause_of, successor_id
from fanfold.engine.runs.ledger import solos_of
from fanfold.engine.store import keys
from fanfold.engine.store.indexes import latest
from fanfold.engine.store.kinds import PROCESS, runs_by
from fanfold.engine.store.ports import Index, Key
from fanfold.engine.triggers import rows as trigger_rows

_SUBMITTING = 15 * 60.0  # how long a firing may take to save its trigger, with retries
_PAGES = 50  # of children that one check reads; their successors past that are found by the index
_INDEXED = 250  # runs from each shard of the index, newest first


def is_unfinished(engine: Engine, tenant: str, started: Firing) -> bool:
    assert started.trigger_id is not None
    stored = engine.shell.load(
        trigger_rows.TRIGGER, trigger_rows.key_of(tenant, started.trigger_id)
    )
    if stored is None and engine.clock.now() < started.time + _SUBMITTING:
        return True
    if stored and stored.state.ended_at is None:
        return True
    search = _Search(engine, tenant)
    first = [run_id(tenant, started.trigger_id)]
    if stored and stored.state.event_id == COMPLETED:
        definitions = engine.catalog.current().definitions
        first = [successor_id(tenant, started.trigger_id, name) for name in definitions]
    return search.finds_work([keys.process(tenant, each) for each in first]) or search.finds_work(
        _indexed(engine, tenant, started.trigger_id)
    )


def _indexed(engine: Engine, tenant: str, trigger_id: str) -> list[Key]:
    """Also has the runs that no row leads to, which a subscriber started under the trigger's id."""
    entries = latest(engine.ports.rows, Index.ORIGIN, tenant, runs_by(trigger_id), _INDEXED)
    return [key for _, key in entries]


class _Search:
    def __init__(self, engine: Engine, tenant: str) -> None:
        self._engine = engine
        self._tenant = tenant
        self._seen: set[Key] = set()
        self._pages_left = _PAGES

    def finds_work(self, runs: list[Key]) -> bool:
        while runs := [key for key in dict.fromkeys(runs) if key not in self._seen]:
            self._seen.update(runs)
            found, runs = self._engine.shell.load_many(PROCESS, runs), []
            for run in found.values():
                for process in self._tree(run.state):
                    if not process.state.ended or process.endings:
                        return True
                    runs += self._successors(process)
        return False

    def _tree(self, process: Process) -> Iterator[Process]:
        """A process, and those below it that may have successors. Each of them has a row."""
        yield process
        if not process.family.pages or not _follows_children(self._snapshot(process)):
            return
        for number in reversed(range(process.family.pages)):  # the last to end come first
            if not self._pages_left:
                return
            self._pages_left -= 1
            partition = keys.partition_of(self._tenant, process.id, number)
            for child in solos_of(self._engine, partition).values():
                # The run has ended, so a child that has not was abandoned, and starts nothing.
                if child.state.state.ended:
                    yield from self._tree(child.state)

    def _successors(self, process: Process) -> list[Key]:
        # Before a redrive it ended otherwise, so every epoch and either outcome is looked for.
        return [
            keys.process(self._tenant, successor_id(self._tenant, cause_of(process, epoch), name))
            for name, definition in self._snapshot(process).definitions.items()
            if definition.predecessor_process_type == process.type
            for epoch in range(process.epoch + 1)
        ]

    def _snapshot(self, process: Process) -> Snapshot:
        return self._engine.catalog.snapshot(process.terms.snapshot)


def _follows_children(snapshot: Snapshot) -> bool:
    followed = {each.predecessor_process_type for each in snapshot.definitions.values()}
    return any(
        each.parent_process_type for name, each in snapshot.definitions.items() if name in followed
    )
