"""Logs, metrics and traces, all derived from the changes that the shell has saved.

So each thing is told once, by whoever's write landed. A leaf that succeeds has no log line.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fanfold.adapters.aws import metrics
from fanfold.adapters.aws.metrics import Metric, Metrics
from fanfold.adapters.aws.xray import Tracing
from fanfold.adapters.logs import json_handler
from fanfold.core.attempts import FailedAttempt, Work
from fanfold.core.failures import Failure
from fanfold.core.ids import Position, digest
from fanfold.core.pages import Result, Results, Scope
from fanfold.core.process.machine import State
from fanfold.core.process.state import Process
from fanfold.core.tally.state import Tally
from fanfold.core.trigger import Status, Trigger
from fanfold.engine.engine import Engine
from fanfold.engine.store import keys
from fanfold.engine.store.dead_letters import Letter

_log = logging.getLogger("fanfold.events")
_log.addHandler(logging.NullHandler())  # an emulation's command tells of failures itself


def publish() -> None:
    """For a process that serves a deployment: its logs become JSON, and its metrics are written."""
    logging.basicConfig(handlers=[json_handler()], level=logging.WARNING, force=True)
    logging.getLogger("fanfold").setLevel(logging.INFO)
    metrics.publish()


class Telemetry:
    """For one engine, which handles one message at a time."""

    def __init__(self, deployment: str, tracing: Tracing | None = None) -> None:
        self.metrics = Metrics(deployment)
        self._tracing = tracing
        self._results: list[Result] = []  # written, and not yet counted by their tally

    @contextmanager
    def invocation(self) -> Iterator[None]:
        """Holds nothing back past its end, when a Lambda may be frozen for good."""
        try:
            if self._tracing:
                with self._tracing.span():
                    yield
            else:
                yield
        finally:
            self._results.clear()
            self.metrics.flush()

    def watch(self, engine: Engine) -> None:
        def saw(old: Any, new: Any) -> None:
            match new:
                case Process():
                    self._process(old, new)
                case Results():
                    self._results += new.results
                case Tally() if old:
                    self._range(engine, old, new)
                case Trigger() if old:
                    self._trigger(old, new)
                case Letter():
                    self._letter(new)

        engine.shell.observers.append(saw)

    def _process(self, old: Process | None, new: Process) -> None:
        ids = _ids(new.scope, new.public_id, new.type)
        self._annotate(new.scope.tenant, new.scope.run_id)
        if old is None and new.parent_id is None:
            self.metrics.add(Metric.RUNS_STARTED, new.type)
            _log.info("Run started", extra=ids | {"predecessor_id": new.predecessor_id})
        if new.deeds and new.deeds[-1:] != (old.deeds[-1:] if old else ()):
            deed = new.deeds[-1]
            _log.info("Caller acted", extra=ids | {"action": deed.what, "actor": deed.actor})
        ended_before = old is not None and old.state.ended
        if not ended_before and (failed := _new_failure(old.work if old else None, new.work)):
            self.metrics.add(Metric.RETRIES, new.type)
            _log.warning("Attempt failed", extra=ids | _retried(failed))
        if new.state.ended and not ended_before:
            self._ended(new, ids)

    def _ended(self, process: Process, ids: dict[str, Any]) -> None:
        failed = process.state is State.PROCESSED_WITH_ERRORS and not process.cancelled
        if process.leaf and process.started_at and process.ended_at and not process.cancelled:
            seconds = max(0, process.ended_at - process.started_at)
            self.metrics.add(Metric.LEAF_DURATION, process.type, round(seconds * 1_000))
        if process.leaf and failed:
            self.metrics.add(Metric.LEAVES_FAILED, process.type)
        if process.error and failed:
            _log.error("Process failed", extra=ids | _cause(process.error))
        if process.parent_id is None:
            self.metrics.add(Metric.RUNS_ENDED, process.type)
            if failed:
                self.metrics.add(Metric.RUNS_FAILED, process.type)
                self.metrics.add(Metric.RUNS_FAILED)
            outcome = {
                "state": process.state,
                "cancelled": process.cancelled,
                "num_errors": process.num_errors,
            }
            _log.log(logging.ERROR if failed else logging.INFO, "Run ended", extra=ids | outcome)

    def _range(self, engine: Engine, old: Tally, new: Tally) -> None:
        """The leaves of a range have no row, and count only if their tally takes their results."""
        self._annotate(new.tenant, new.run_id)
        ended = new.ended - old.ended - new.solo - new.dropped
        results, self._results = [r for r in self._results if r.place in ended], []
        if not results:
            return
        page = engine.page(keys.partition_of(new.tenant, new.parent_id, new.page))  # cached
        failures = []
        for place, started, finished, outcome in results:
            process_type = page.entries[place].type
            self.metrics.add(Metric.LEAF_DURATION, process_type, max(0, finished - started))
            if isinstance(outcome, Failure):
                self.metrics.add(Metric.LEAVES_FAILED, process_type)
                failures.append((place, outcome))
        if failures:
            place, failure = failures[0]
            entry = page.entries[place]
            process_id = entry.alias or Position(digest(new.parent_id), new.page, place).id
            ids = _ids(page.scope, process_id, entry.type)
            _log.error("Process failed", extra=ids | _cause(failure) | {"more": len(failures) - 1})

    def _trigger(self, old: Trigger, new: Trigger) -> None:
        if old.ended_at is not None:
            return
        ids = {"tenant": new.tenant, "trigger_id": new.origin_id or new.id, "event": new.event_id}
        if failed := _new_failure(old.work, new.work):
            self.metrics.add(Metric.TRIGGER_RETRIES)
            _log.warning("Delivery failed", extra=ids | _retried(failed))
        if new.status is Status.DEAD and new.error:
            self.metrics.add(Metric.DEAD_TRIGGERS)
            _log.error("Trigger died", extra=ids | _cause(new.error))

    def _letter(self, letter: Letter) -> None:
        self.metrics.add(Metric.DEAD_LETTERS)
        ids = {"tenant": letter.tenant, "run_id": letter.run_id, "subject": letter.subject}
        about = {"letter_id": letter.id, "action": letter.action}
        _log.error("Dead letter", extra=ids | about | _cause(letter.failure))

    def _annotate(self, tenant: str, run_id: str) -> None:
        if self._tracing:
            self._tracing.annotate(tenant=tenant, run_id=run_id)


def _ids(scope: Scope, process_id: str, process_type: str) -> dict[str, Any]:
    """Named as in the records of `Context.log`, so that one query finds both."""
    return {
        "tenant": scope.tenant,
        "run_id": scope.run_id,
        "process_id": process_id,
        "process_type": process_type,
        "trigger_id": scope.trigger_id,
    }


def _new_failure(old: Work | None, new: Work) -> FailedAttempt | None:
    latest = new.setbacks[-1] if new.setbacks else None
    return None if old and latest in old.setbacks else latest


def _retried(failed: FailedAttempt) -> dict[str, Any]:
    return {"attempt": failed.attempt, "error": failed.message}


def _cause(failure: Failure) -> dict[str, Any]:
    return {"code": failure.code, "error": failure.message}
