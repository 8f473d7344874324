"""Watches a range of sibling leaves.

Quick leaves end inside it and share one row of results. A leaf that is slow, crashes or needs a
retry is promoted to a row of its own, and the leaves after it are handed back to the tally, in
pieces sized by the pace so far. So quick leaves are cheap, and slow ones run side by side.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fanfold.core.attempts import Claim
from fanfold.core.failures import Failure
from fanfold.core.ids import Position, digest
from fanfold.core.pages import PAGE_BYTES, PAGE_SIZE, Result, Results
from fanfold.core.refusals import TooLarge
from fanfold.core.tally import BreakRange, ClaimRange, RangeEnded, Tally, mask_of, places_of
from fanfold.engine.engine import Engine
from fanfold.engine.runs import pages
from fanfold.engine.store import keys
from fanfold.engine.store.kinds import PROCESS, RESULTS, TALLY
from fanfold.engine.store.shell import Stored
from fanfold.engine.supervisor.lease import failure_of, new_claim
from fanfold.engine.supervisor.protocol import (
    Done,
    Failed,
    Item,
    Outcome,
    Paused,
    Progress,
    Question,
    Runner,
    Signal,
    Wait,
)
from fanfold.engine.supervisor.worker import Worker, call_for, predecessor_of, stored_output

PIECE = 1.0  # seconds of work in a range, once the pace is known
_PROBE = 0.3  # how long a range of unknown pace may start leaves
_OVERRUN = 0.3  # how long its last leaf may then take before it is promoted


def run(engine: Engine, stored: Stored[Tally], number: int, runner: Runner | None) -> None:
    if runner and not stored.state.ranges[number].token:
        runner.prepare()
    if (claimed := _claim(engine, stored, number)) and runner:
        RangeWatcher(engine, *claimed, number).run(runner)


def fail(engine: Engine, stored: Stored[Tally], number: int, failure: Failure) -> None:
    """Ends each leaf of a range with `failure`, unless the range is running after all."""
    if claimed := _claim(engine, stored, number):
        stored, claim = claimed
        places = places_of(stored.state.ranges[number].places)
        _end(engine, stored, number, claim, [Result(place, 0, 0, failure) for place in places])


def _claim(
    engine: Engine, stored: Stored[Tally], number: int
) -> tuple[Stored[Tally], Claim] | None:
    claim = new_claim(engine, None)
    taken = ClaimRange(number, claim.token, claim.now, claim.until)
    after = engine.shell.apply(TALLY, stored, taken)
    held = after and after.state.ranges.get(number)
    return (after, claim) if after and held and held.token == claim.token else None


def _end(
    engine: Engine,
    stored: Stored[Tally],
    number: int,
    claim: Claim,
    results: list[Result],
    promoted: int = 0,
    pace: int = 0,
) -> None:
    for part, some in enumerate(_rows_of(results)):
        row = Results(expires=stored.state.expires, started_at=claim.now, results=some)
        engine.shell.create(RESULTS, keys.results(stored.key.partition, number, part), row)
    failed = mask_of(each.place for each in results if isinstance(each.outcome, Failure))
    succeeded = mask_of(each.place for each in results) & ~failed
    # With other ranges about, the tally has probably changed, and a read costs less than a miss.
    at = stored if len(stored.state.ranges) == 1 and not stored.state.started else stored.key
    engine.shell.apply(
        TALLY, at, RangeEnded(number, claim.token, succeeded, failed, promoted, pace)
    )


def _rows_of(results: list[Result]) -> Iterator[tuple[Result, ...]]:
    start = size = 0
    for end, (_, _, _, outcome) in enumerate(results, 1):
        size += len(outcome) if isinstance(outcome, str) else len(ascii(outcome))
        if size >= PAGE_BYTES or end == len(results):
            yield tuple(results[start:end])
            start, size = end, 0


class RangeWatcher:
    def __init__(self, engine: Engine, stored: Stored[Tally], claim: Claim, number: int) -> None:
        self._engine = engine
        self._stored = stored
        self._claim = claim
        self._number = number
        self._places = places_of(stored.state.ranges[number].places)
        prefix = Position(digest(stored.state.parent_id), stored.state.page, 0).id[:-1]
        self._unended = {f"{prefix}{place}": place for place in self._places}  # by id, in order
        self._results: list[Result] = []
        self._paused = False
        self._progress: Progress | None = None
        self._promoted: Worker | None = None
        self._cutting = self._stopped = False
        self._first = pages.begin(engine, stored, self._places[0])[1].seed
        self._started = self._latest = engine.clock.now()  # the latter, of the running leaf
        timeout = self._first.terms.policy.timeout
        span = min(1.5 * PIECE if stored.state.pace else _PROBE, timeout / 2)
        self._start_by = self._started + span
        self._cut_at = self._start_by + min(_OVERRUN, timeout / 2)

    def run(self, runner: Runner) -> None:
        tally = self._stored.state
        entries = self._engine.page(self._stored.key.partition).entries
        items = [
            Item(item, entries[place].input, entries[place].alias)
            for item, place in self._unended.items()
        ]
        stops = {"start_by": self._start_by, "stops_at_failure": tally.reports_failures}
        call = call_for(self._engine, self._first, "executor", 1, items, **stops)
        try:
            death = runner.run(call, self)
            if death and self._promoted is None and self._running:
                self._promote()
            result = self._promoted.result(death) if self._promoted else None
        except Exception as error:
            if self._promoted is None:
                self._engine.shell.apply(TALLY, self._stored.key, BreakRange(self._number))
                raise
            result = self._promoted.fault(*failure_of(error))
        if self._promoted:
            self._promoted.finish(result)
        else:
            self._hand_back()

    def tell(self, signal: Signal) -> None:
        if isinstance(signal, Outcome) and signal.item != next(iter(self._unended), None):
            return  # only the running leaf can end, and after a promotion no other is ours
        if self._promoted:
            self._promoted.tell(signal)
        elif isinstance(signal, Done):
            outcome: str | Failure
            try:
                outcome = stored_output(self._engine, self._first.scope, signal.output)
            except TooLarge as error:
                outcome = failure_of(error)[0]
            self._record(signal.item, outcome, signal.at)
        elif isinstance(signal, Failed) and not signal.retry:
            failure = Failure.of(signal.code, signal.message, signal.stack_trace)
            self._record(signal.item, failure, signal.at)
            self._stopped = self._stored.state.reports_failures
        elif isinstance(signal, Failed | Wait):
            self._promote().tell(signal)
        elif isinstance(signal, Progress):
            self._progress = signal
        elif isinstance(signal, Paused):
            self._paused = signal.paused

    def ask(self, question: Question) -> Any:
        if self._promoted:
            return self._promoted.ask(question)
        if question.about == "predecessor":
            return predecessor_of(self._engine, self._first.scope)
        if question.about == "parent":
            return self._engine.type_of(self._first.scope.tenant, self._first.parent_id)
        return self._engine.values.text(question.argument) if question.about == "text" else False

    def tick(self) -> float | None:
        if self._promoted:
            return self._promoted.tick()
        left = self._cut_at - self._engine.clock.now()
        if left > 0 or not self._running:
            return left if left > 0 else _OVERRUN
        if not self._cutting:
            self._cutting = True  # first hear all that was told in time
            return 0.0
        return self._promote().tick()

    @property
    def _running(self) -> bool:
        """Whether the worker went on to another leaf after the last that it ended."""
        in_time = not self._results or self._latest < self._start_by
        return bool(self._unended) and in_time and not self._stopped

    def _record(self, item: str, outcome: str | Failure, at: float) -> None:
        origin = self._claim.now
        started, ended = int((self._latest - origin) * 1000), int((at - origin) * 1000)
        self._results.append(Result(self._unended.pop(item), started, ended, outcome))
        self._latest, self._progress, self._paused = at, None, False

    def _promote(self) -> Worker:
        """Gives the running leaf a row that is already claimed, and ends the range."""
        engine, place = self._engine, next(iter(self._unended.values()))
        key, begin = pages.begin(engine, self._stored, place)
        claim = replace(new_claim(engine, None), now=round(self._latest, 3))
        process = PROCESS.fold(None, begin, claim)
        assert process is not None
        # The row comes first: the tally then asks for a start, which must find the lease taken.
        worker = Worker(engine, engine.shell.create(PROCESS, key, process), claim)
        self._hand_back(promoted=1 << place)
        if self._progress:
            worker.tell(self._progress)
        worker.tell(Paused(self._paused))
        self._promoted = worker
        return worker

    def _hand_back(self, promoted: int = 0) -> None:
        done, pace = len(self._results), 0
        if done + bool(promoted) < len(self._places):
            until = self._engine.clock.now() if promoted else self._latest
            each = max(until - self._started, 1e-3) / (done + bool(promoted))
            # Few leaves say little: where the first one fails, the rest probably need rows too.
            pace = max(1, min(int(PIECE / each), 8 * done, PAGE_SIZE))
        _end(self._engine, self._stored, self._number, self._claim, self._results, promoted, pace)
