"""All that is known about the children of one page, from one query."""

from dataclasses import replace

from fanfold.core.attempts import Work
from fanfold.core.failures import Failure
from fanfold.core.pages import PAGE_SIZE, Result
from fanfold.core.process.family import ERRORS_KEPT
from fanfold.core.process.machine import State
from fanfold.core.process.state import Process
from fanfold.core.tally.state import Tally
from fanfold.engine.engine import Engine
from fanfold.engine.store import keys
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.kinds import PROCESS, RESULTS, TALLY
from fanfold.engine.store.ports import Row
from fanfold.engine.store.shell import Stored


def solos_of(
    engine: Engine, partition: str, first: int = 0, last: int = PAGE_SIZE - 1
) -> dict[int, Stored[Process]]:
    """The children that have rows, at least from place `first` to place `last`."""
    after = keys.child(partition, first - 1).sort if first else ""
    rows = engine.ports.rows.query(partition, keys.CHILD, after=after, limit=last - first + 1)
    return {_place_of(row): PROCESS.decode(row) for row in rows}


def _place_of(row: Row) -> int:
    return int(row.key.sort.rpartition("#")[2])


class Ledger:
    def __init__(self, engine: Engine, partition: str) -> None:
        self._engine = engine
        self._partition = partition
        self.tally: Tally | None = None
        self.solos: dict[int, Process] = {}
        self._results: dict[int, tuple[Result, float]] = {}
        for row in engine.ports.rows.query(partition, keys.TALLY):
            if row.kind == TALLY.name:
                self.tally = TALLY.decode(row).state
            elif row.kind == PROCESS.name:
                self.solos[_place_of(row)] = PROCESS.decode(row).state
            else:
                # A later range sorts later, so a redriven leaf's result replaces its failure.
                ran = RESULTS.decode(row).state
                self._results.update((each.place, (each, ran.started_at)) for each in ran.results)

    def outputs(self) -> list[str]:
        """Of the children that succeeded, in order. One that is missing is an error."""
        tally = self._ended_tally()
        outputs = []
        for place in tally.succeeded:
            output: str | Failure | None = None
            if place not in tally.solo:
                output = self._results[place][0].outcome if place in self._results else None
            elif place in self.solos and self.solos[place].state is State.PROCESSED:
                output = self.solos[place].output
            if not isinstance(output, str):
                raise Unreadable(f"The output of child {place} of {self._partition} is missing.")
            outputs.append(output)
        return outputs

    def children(self, parent: Process) -> list[Process]:
        """Every child of a page that has ended."""
        children = [self.child(parent, place) for place in range(self._ended_tally().size)]
        if not all(child.state.ended for child in children):
            raise Unreadable(f"The ending of a child of {self._partition} is missing.")
        return children

    def first_errors(self) -> tuple[Failure, ...]:
        errors: list[Failure] = []
        assert self.tally is not None
        for place in sorted(self.tally.failed):
            if len(errors) < ERRORS_KEPT:
                errors += self._child(self.tally.snapshot, self.tally.epoch, place).errors
        return tuple(error.brief() for error in errors[:ERRORS_KEPT])

    def child(self, parent: Process, place: int) -> Process:
        child = self._child(parent.terms.snapshot, parent.epoch, place)
        tally = self.tally
        dropped = tally and tally.epoch == parent.epoch and place in tally.dropped
        number = self._engine.page(self._partition).number
        unborn = parent.stopped and number not in parent.family.open and place not in self.solos
        if child.cancelled and parent.stopped and number >= parent.family.next_page:
            return replace(child, error=None)  # the parent's stop overtook its own cancel
        if child.state.ended or not (dropped or unborn):
            return child
        state = State.PROCESSED_WITH_ERRORS
        return replace(child, state=state, stopped=True, cancelled=True, ended_at=parent.ended_at)

    def _child(self, snapshot: str, epoch: int, place: int) -> Process:
        if place in self.solos:
            return self.solos[place]
        page = self._engine.page(self._partition)
        seed = self._engine.catalog.snapshot(snapshot).child(page, place, epoch)
        tally = self.tally
        if not tally or place not in tally.ended - tally.dropped:
            return seed
        if place not in self._results or (place in tally.failed and tally.epoch < epoch):
            return seed
        (_, started, ended, outcome), origin = self._results[place]
        started_at = origin + started / 1000
        failure = outcome.at(seed.public_id, seed.type) if isinstance(outcome, Failure) else None
        return replace(
            seed,
            state=State.PROCESSED_WITH_ERRORS if failure else State.PROCESSED,
            output=outcome if isinstance(outcome, str) else "null",
            error=failure,
            work=Work(attempt=1, since=started_at),
            started_at=started_at,
            ended_at=origin + ended / 1000,
        )

    def _ended_tally(self) -> Tally:
        if self.tally is None or self.tally.need:
            raise Unreadable(f"The tally of {self._partition} is missing or unfinished.")
        return self.tally
