"""Watches one attempt that holds a row's lease."""

import math
import traceback
from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from fanfold.core.attempts import Claim, Defer, Fault, Renew, Work, WorkResult
from fanfold.core.failures import Code, Failure
from fanfold.core.refusals import Refusal, TooLarge
from fanfold.engine.engine import Engine
from fanfold.engine.store.shell import Kind, Stored
from fanfold.engine.supervisor.protocol import (
    Call,
    Done,
    Failed,
    Outcome,
    Paused,
    Question,
    Runner,
    Signal,
    Wait,
)

GRACE = 5.0  # for a worker to notice a cancel and clean up, before it is killed
_LOOK_INTERVAL = 1.0  # between the reads that `Context.cancelled` causes


class Leased(Protocol):
    @property
    def work(self) -> Work: ...


S = TypeVar("S", bound=Leased)
R = TypeVar("R")  # what the row is told of an attempt that succeeded


class Refused(Exception):
    """The worker told something that no retry would put right."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def new_claim(engine: Engine, turn: int | None) -> Claim:
    now = round(engine.clock.now(), 3)
    return Claim(engine.clock.token()[:12], now, now + engine.settings.lease, turn)


def failure_of(error: Exception) -> tuple[Failure, bool]:
    """What an exception on the engine's side means for the attempt, and whether to retry."""
    if isinstance(error, Refused):
        return error.failure, False
    if isinstance(error, Refusal):
        code = Code.TOO_LARGE if isinstance(error, TooLarge) else Code.BAD_OUTPUT
        return Failure.of(code, str(error)), False
    message = f"The attempt could not be read or saved: {type(error).__name__}: {error}"
    return Failure.of(Code.LOST, message, "".join(traceback.format_exception(error))), True


class Lease(Generic[S, R]):
    def __init__(
        self,
        engine: Engine,
        kind: Kind[S, WorkResult | R],
        stored: Stored[S],
        claim: Claim,
        timeout: float,
    ) -> None:
        self.engine = engine
        self.stored = stored
        self.token = claim.token
        self.outcome: Outcome | None = None
        self.timed_out = False
        self.on_renewal: Callable[[], None] = lambda: None
        self._kind = kind
        self._timeout = timeout
        self._kill_at = self._times_out_at = claim.now + timeout
        self._paused_at: float | None = None
        self._grace_ends_at = math.inf
        self._renew_at = claim.now + engine.settings.heartbeat
        self._look_at = 0.0
        self._see(stored)

    @property
    def held(self) -> bool:
        return self.stored.state.work.held_by(self.token)

    def save(self, *results: WorkResult | R) -> None:
        self._see(self.engine.shell.apply(self._kind, self.stored, *results))

    def tell(self, signal: Signal) -> None:
        if isinstance(signal, Outcome):
            self.outcome = self.outcome or signal
        elif isinstance(signal, Paused):
            self._pause(signal.paused)

    def ask(self, question: Question) -> Any:
        if question.about == "text":
            return self.engine.values.text(question.argument)
        if question.about != "cancelled":
            return None
        now = self.engine.clock.now()
        if self.held and now >= self._look_at:
            self._look_at = now + _LOOK_INTERVAL
            self._see(self.engine.shell.load(self._kind, self.stored.key))
        return not self.held

    def tick(self) -> float | None:
        now, settings = self.engine.clock.now(), self.engine.settings
        if now >= self._kill_at:
            self.timed_out = True
            return None
        if now >= self._renew_at:
            self._renew_at = now + settings.heartbeat
            self.save(Renew(self.token, round(now + settings.lease, 3)))
            self.on_renewal()
        return max(0.0, min(self._kill_at, self._renew_at) - now)

    def run(self, runner: Runner, call: Call) -> None:
        try:
            result = self.result(self.watch(runner, call))
        except Exception as error:
            result = self.fault(*failure_of(error))
        self.finish(result)

    def watch(self, runner: Runner, call: Call) -> str | None:
        return runner.run(call, self)

    def result(self, death: str | None) -> WorkResult | R:
        """What to tell the row, now that the worker has stopped."""
        match self.outcome:
            case Done(output=output):
                return self.succeeded(output)
            case Failed(_, code, message, stack_trace, retry):
                return self.fault(Failure.of(code, message, stack_trace), retry)
            case Wait(seconds=seconds):
                return Defer(self.token, self.engine.clock.now() + seconds)
        if death:
            return self.fault(Failure.of(Code.CRASH, f"The worker's process {death}."), True)
        if self.timed_out:
            return self.fault(Failure(Code.TIMEOUT, self.timeout_message()), True)
        return Defer(self.token)  # it never started

    def timeout_message(self) -> str:
        return f"The attempt timed out after {self._timeout:g} s, and was stopped."

    def succeeded(self, output: str) -> WorkResult | R:
        raise NotImplementedError

    def fault(self, failure: Failure, retry: bool) -> Fault:
        clock = self.engine.clock
        return Fault(self.token, failure, clock.now(), retry, clock.random())

    def finish(self, result: WorkResult | R) -> None:
        self.save(result)

    def _pause(self, paused: bool) -> None:
        now = self.engine.clock.now()
        if self._paused_at is not None:
            self._times_out_at += now - self._paused_at
        self._paused_at = now if paused else None
        self._kill_at = min(math.inf if paused else self._times_out_at, self._grace_ends_at)

    def _see(self, stored: Stored[S] | None) -> None:
        self.stored = stored or self.stored
        if stored is None or not self.held:
            self._grace_ends_at = min(self._grace_ends_at, self.engine.clock.now() + GRACE)
            self._kill_at = min(self._kill_at, self._grace_ends_at)
