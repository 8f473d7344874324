"""Watches a range of sibling leaves, and carries out the policy in `core.scheduling.ranges`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from fanfold.core.attempts import Claim
from fanfold.core.failures import Failure
from fanfold.core.ids import Position, digest
from fanfold.core.pages import PAGE_BYTES, Result, Results
from fanfold.core.places import NOWHERE, Places
from fanfold.core.refusals import TooLarge
from fanfold.core.scheduling import ranges as policy
from fanfold.core.tally.results import BreakRange, ClaimRange, RangeEnded
from fanfold.core.tally.state import Tally
from fanfold.engine.engine import Engine
from fanfold.engine.runs import pages
from fanfold.engine.store import keys
from fanfold.engine.store.kinds import PROCESS, RESULTS, TALLY
from fanfold.engine.store.shell import Stored
from fanfold.engine.supervisor.attempt_watcher import (
    AttemptWatcher,
    about_relatives,
    call_for,
    stored_output,
)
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


def run(engine: Engine, stored: Stored[Tally], number: int, runner: Runner | None) -> None:
    if runner and not stored.state.ranges[number].token:
        runner.prepare()
    if (claimed := _claim(engine, stored, number)) and runner:
        RangeWatcher(engine, *claimed, number).run(runner)


def fail(engine: Engine, stored: Stored[Tally], number: int, failure: Failure) -> None:
    """Ends each leaf of a range with `failure`, unless the range is running after all."""
    if claimed := _claim(engine, stored, number):
        stored, claim = claimed
        places = stored.state.ranges[number].places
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
    promoted: Places = NOWHERE,
    pace: int = 0,
) -> None:
    for part, some in enumerate(_rows_of(results)):
        row = Results(expires=stored.state.expires, started_at=claim.now, results=some)
        engine.shell.create(RESULTS, keys.results(stored.key.partition, number, part), row)
    failed = Places.of(each.place for each in results if isinstance(each.outcome, Failure))
    succeeded = Places.of(each.place for each in results) - failed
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
        tally = stored.state
        places = tally.ranges[number].places
        prefix = Position(digest(tally.parent_id), tally.page, 0).id[:-1]
        self._unended = {f"{prefix}{place}": place for place in places}  # by id, in order
        self._results: list[Result] = []
        self._durations: list[float] = []
        self._paused = False
        self._progress: Progress | None = None
        self._promoted: AttemptWatcher | None = None
        self._cutting = self._stopped = False
        self._started = self._start_by = self._latest = 0.0  # the last, of the running leaf
        self._first = pages.begin(engine, stored, min(places))[1].seed
        # A range does not renew its lease.
        timeout = min(self._first.terms.policy.timeout, engine.settings.lease / 2)
        self._hopeful = policy.expects_quick(tally.need, self._first.type in engine.slow_types)
        patient = self._hopeful and not tally.doubtful
        self._window = policy.window(tally.pace, timeout, tally.size, patient)

    def run(self, runner: Runner) -> None:
        try:
            death = self._call(runner)
            carries_on = self._unended and not (death or self._promoted or self._stopped)
            if carries_on and policy.tries_again(self._durations, self._window):
                runner.prepare()
                death = self._call(runner)
            if death and self._promoted is None and self._running:
                self._promote()
            result = self._promoted.result(death) if self._promoted else None
        except Exception as error:
            if self._promoted is None:
                self._engine.shell.apply(TALLY, self._stored.key, BreakRange(self._number))
                raise
            result = self._promoted.fault(*failure_of(error))
        if self._promoted and result:
            self._promoted.finish(result)
        else:
            self._hand_back()

    def _call(self, runner: Runner) -> str | None:
        """Runs the leaves that have not ended, for one window."""
        entries = self._engine.page(self._stored.key.partition).entries
        items = [
            Item(item, entries[place].input, entries[place].alias)
            for item, place in self._unended.items()
        ]
        self._started = self._latest = self._engine.clock.now()
        self._start_by, self._cutting = self._started + self._window.start_by, False
        stops = self._stored.state.reports_failures
        call = call_for(self._engine, self._first, "executor", 1, items, start_by=self._start_by)
        return runner.run(replace(call, stops_at_failure=stops), self)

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
        if question.about in ("parent", "predecessor"):
            return about_relatives(self._engine, self._first, question)
        return self._engine.values.text(question.argument) if question.about == "text" else False

    def tick(self) -> float | None:
        if self._promoted:
            return self._promoted.tick()
        window, elapsed = self._window, self._engine.clock.now() - self._started
        left = window.promote_at - elapsed
        if left <= 0 and not self._results:
            left = window.promote_first_at - elapsed
        if left > 0 or not self._running:
            return left if left > 0 else policy.OVERRUN_SECONDS
        if not self._cutting:
            self._cutting = True  # first hear all that was told in time
            return 0.0
        return self._promote().tick()

    @property
    def _running(self) -> bool:
        """Whether the worker went on to another leaf after the last that it ended."""
        in_time = self._latest == self._started or self._latest < self._start_by
        return bool(self._unended) and in_time and not self._stopped

    def _record(self, item: str, outcome: str | Failure, at: float) -> None:
        origin = self._claim.now
        started, ended = int((self._latest - origin) * 1000), int((at - origin) * 1000)
        self._results.append(Result(self._unended.pop(item), started, ended, outcome))
        self._durations.append(at - self._latest)
        self._latest, self._progress, self._paused = at, None, False

    def _promote(self) -> AttemptWatcher:
        """Gives the running leaf a row that is already claimed, and ends the range."""
        engine, place = self._engine, next(iter(self._unended.values()))
        key, begin = pages.begin(engine, self._stored, place)
        claim = replace(new_claim(engine, None), now=round(self._latest, 3))
        process = PROCESS.fold(None, begin, claim)
        assert process is not None
        # The row comes first: the tally sends no start for a leaf that was promoted.
        worker = AttemptWatcher(engine, engine.shell.create(PROCESS, key, process), claim)
        self._durations.append(engine.clock.now() - self._latest)
        self._hand_back(promoted=Places.of([place]))
        if self._progress:
            worker.tell(self._progress)
        worker.tell(Paused(self._paused))
        self._promoted = worker
        return worker

    def _hand_back(self, promoted: Places = NOWHERE) -> None:
        pace = policy.measured_pace(self._durations, but_slowest=self._hopeful)
        if pace >= policy.MIN_RANGE:
            self._engine.slow_types.discard(self._first.type)
        if len(self._unended) == len(promoted):
            pace = 0  # it has nothing to hand back, so the page's pace was good enough
        _end(self._engine, self._stored, self._number, self._claim, self._results, promoted, pace)
