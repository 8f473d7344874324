"""Watches a splitter: streams its children into pages, and holds a retry to what it gave before."""

from collections import deque
from collections.abc import Collection
from typing import Any

from fanfold.core.attempts import Claim, Defer, WorkResult
from fanfold.core.failures import Code, Failure
from fanfold.core.pages import Entry
from fanfold.core.process.family import Checkpoint
from fanfold.core.process.machine import Event
from fanfold.core.process.results import Report
from fanfold.core.process.state import Process
from fanfold.core.scheduling import batching
from fanfold.engine.engine import Engine
from fanfold.engine.runs.split import PageWriter
from fanfold.engine.store.shell import Stored
from fanfold.engine.store.values import size_of
from fanfold.engine.supervisor.attempt_watcher import AttemptWatcher
from fanfold.engine.supervisor.earlier_children import EarlierChildren, same_child
from fanfold.engine.supervisor.lease import Refused
from fanfold.engine.supervisor.protocol import Call, Checkpointed, Question, Runner, Signal, Yielded

_SPLITTING = (Yielded, Checkpointed)


class Splitter(AttemptWatcher):
    """An attempt begins at the first child, unless it asks for its cursor before it yields one."""

    def __init__(self, engine: Engine, stored: Stored[Process], claim: Claim) -> None:
        super().__init__(engine, stored, claim)
        self._writer = PageWriter(engine, stored.state)
        self._saved = stored.state.family.checkpoint or Checkpoint("null", 0, 0)
        # Children up to the end of the counted pages are compared, not written.
        self._earlier = EarlierChildren(engine, stored.state)
        self._yielded = 0
        self._resumes = False  # it took its cursor in time
        self._began_alike = False  # and yet its first child was that of the whole split
        self._repeats = False  # it gave a child from before its cursor, so it gets none
        self._stopping = False
        self._checkpoints: deque[Checkpoint] = deque()
        self._childless: Checkpoint | None = None
        self._linger = batching.LINGER
        self._buffered_at = 0.0
        self._save_at: float | None = None

    def call(self, **more: Any) -> Call:
        return super().call(compared=self.stored.state.family.size > 0, **more)

    def watch(self, runner: Runner, call: Call) -> str | None:
        death = super().watch(runner, call)
        if not self._stopping:
            return death
        self._stopping = False
        runner.prepare()
        return super().watch(runner, call)

    def ask(self, question: Question) -> Any:
        if question.about != "cursor":
            return super().ask(question)
        if self._yielded or self._repeats:
            return "null"
        self._resumes, self._childless = True, None
        self._earlier.position = self._saved.page, self._saved.place
        return self.engine.values.text(self._saved.cursor)

    def tell(self, signal: Signal) -> None:
        if self._stopping:
            return
        if not self.held or not isinstance(signal, _SPLITTING):
            super().tell(signal)
            return
        if self._save_at is None:
            self._save_at = self.engine.clock.now() + self._linger
        if isinstance(signal, Checkpointed):
            self._checkpoint(signal.cursor)
        else:
            self._add(self._writer.entry(signal.type, signal.input, signal.key), signal.sets)

    def tick(self) -> float | None:
        if self._stopping:
            return None
        now = self.engine.clock.now()
        if self._save_at is not None and now >= self._save_at and self.held and not self.outcome:
            if self._writer.buffer and now >= self._buffered_at + self._linger:
                self._writer.flush()
                self._linger = batching.longer_linger(self._linger)
            self._save_pages()
        wait = super().tick()
        if wait is None or self._save_at is None or not self.held or self.outcome:
            return wait
        return max(0.0, min(wait, self._save_at - now))

    def succeeded(self, output: str) -> Report:
        if self._earlier.next() is not None:
            raise _changed("fewer children than an earlier attempt did")
        self._writer.flush()
        return self.report(Event.SPLIT_DONE, pages=self._writer.take())

    def result(self, death: str | None) -> WorkResult | Report:
        result = super().result(death)
        if isinstance(result, Report) or not self.held:
            return result
        # Before any child, a checkpoint may be from a splitter that collects them first. Starting
        # again loses none, so only a time-out, which would come again, is a reason to trust it.
        if self.timed_out and self._childless and not self._yielded:
            self._checkpoints.append(self._childless)
        # The children yielded so far stand, however the attempt ended.
        self._writer.flush()
        self._save_pages()
        latest = self.stored.state.family.checkpoint or self._saved
        carries_on = self._resumes and latest.cursor != self._saved.cursor
        if self.timed_out and self.outcome is None and carries_on:
            return Defer(self.token)  # a long split carries on from its checkpoint, at no cost
        return result

    def timeout_message(self) -> str:
        message = super().timeout_message()
        if self._resumes or not (self._checkpoints or self.stored.state.family.checkpoint):
            return message
        return (
            f"{message} To carry on from a checkpoint, a splitter must read `context.cursor` "
            "before its first child, and yield only what follows it."
        )

    def _add(self, entry: Entry, sets: Collection[str]) -> None:
        if self._resumes and not self._yielded:
            self._began_alike = self._earlier.began_with(entry, sets)
            if self._earlier.passed(entry, sets):
                self._start_over()
                return
        self._yielded += 1
        if (before := self._earlier.next()) is not None:
            if not same_child(self.engine.values, entry, before, sets):
                now, then = (f"{each.type} {each.input[:200]}" for each in (entry, before))
                raise _changed(f"{now} where an earlier attempt yielded {then}")
            self._earlier.advance()
            return
        if not self._writer.buffer:
            self._buffered_at = self.engine.clock.now()
        self._writer.add(entry)
        if len(self._writer.sizes) >= batching.PAGES_PER_WRITE:
            self._save_pages()

    def _start_over(self) -> None:
        """Stops the worker, to run it with no cursor. That is right whatever it does with one."""
        self._stopping = self._repeats = True
        self._resumes = self._began_alike = False
        self._earlier.position = 0, 0
        self._checkpoints.clear()

    def _checkpoint(self, cursor: str) -> None:
        if self._began_alike and self._is_back_at(cursor):
            raise _changed("the children before `context.cursor` again")
        replaying = self._earlier.next() is not None
        page, place = self._earlier.position if replaying else self._writer.position
        if (page, place) < (self._saved.page, self._saved.place):
            return
        checkpoint = Checkpoint(self.engine.values.checked(cursor), page, place)
        if (page, place) == (0, 0):
            self._childless = checkpoint
            return
        # Only the last of a page can be saved, and the one at its very start.
        if self._checkpoints:
            last = self._checkpoints[-1]
            if last.page == page and (last.place > 0 or place == 0):
                self._checkpoints.pop()
        self._checkpoints.append(checkpoint)

    def _is_back_at(self, cursor: str) -> bool:
        """Where children are alike, only this shows that a splitter ignored its cursor."""
        saved = self._saved
        if size_of(saved.cursor) != len(cursor) or cursor != self.engine.values.text(saved.cursor):
            return False
        return self._yielded == self._earlier.count_before(saved.page, saved.place)

    def _save_pages(self) -> None:
        """Has the parent count the pages written, with the last checkpoint that they cover."""
        written = (self._writer.position[0], 0)
        checkpoint = None
        while self._checkpoints and self._checkpoints[0][1:] <= written:
            checkpoint = self._checkpoints.popleft()
        if checkpoint:
            scope = self.stored.state.scope
            cursor = self.engine.values.store(scope.tenant, scope.run_id, checkpoint.cursor)
            checkpoint = checkpoint._replace(cursor=cursor)
        if self._writer.sizes or checkpoint:
            event = Event.SPLIT_PART if self._writer.sizes else Event.STATUS
            self.save(self.report(event, pages=self._writer.take(checkpoint)))
        self._save_at = self._buffered_at + self._linger if self._writer.buffer else None


def _changed(what: str) -> Refused:
    message = (
        f"The split changed between attempts: it yielded {what}. "
        "A splitter must yield the same children in the same order each time."
    )
    return Refused(Failure.of(Code.SPLIT_CHANGED, message))
