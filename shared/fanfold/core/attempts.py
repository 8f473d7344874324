"""Leases, fencing and retries for one piece of work, whatever row it belongs to."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from fanfold.core.failures import Code, Failure, clip
from fanfold.core.manager import Action

MAX_BACKOFF = 3_600.0  # where doubling stops, unless the first wait is already longer
_FAILED_ATTEMPTS_KEPT = 10


@dataclass(frozen=True, slots=True)
class Policy:
    attempts: int = 3
    backoff: float = 1.0
    timeout: float = 14 * 60.0


class FailedAttempt(NamedTuple):
    """An attempt that failed."""

    attempt: int
    started_at: float
    ended_at: float
    message: str


@dataclass(frozen=True, slots=True)
class Work:
    turn: int = 0  # rises at each claim and each release, so that an old message claims nothing
    attempt: int = 0  # how many have started
    token: str = ""  # of the attempt that holds the lease; only it may report
    at: float = 0  # when the lease ends, or with no lease when the next attempt may start
    since: float = 0  # when the latest attempt started
    setbacks: tuple[FailedAttempt, ...] = ()
    parked: bool = False  # it waits for a named limit, and `at` is when to check on that
    woken: bool = False  # the limit has called it, and keeps a permit for it

    def held_by(self, token: str) -> bool:
        return token != "" and token == self.token

    def released(self, at: float = 0) -> "Work":
        return replace(self, turn=self.turn + 1, token="", at=at, parked=False, woken=False)

    def claimed(self, token: str, now: float, until: float) -> "Work":
        return replace(self.released(until), attempt=self.attempt + 1, token=token, since=now)

    def failed(self, failure: Failure, now: float) -> "Work":
        failed = FailedAttempt(self.attempt, self.since, now, clip(failure.message, 200))
        return replace(self, setbacks=(*self.setbacks, failed)[-_FAILED_ATTEMPTS_KEPT:])

    def action(self, queue: str, *, supervised: bool = True) -> "Attempt":
        """Starts the next attempt or, once a lease has run out, deals with the lost one."""
        quiet = self.parked or (supervised and self.token != "")
        return Attempt(f"attempt:{self.turn}", queue, self.at, quiet, turn=self.turn)


@dataclass(slots=True, kw_only=True)
class Attempt(Action):
    turn: int


@dataclass(frozen=True, slots=True)
class Claim:
    token: str
    now: float
    until: float
    turn: int | None = None  # `None` takes whichever turn is due


@dataclass(frozen=True, slots=True)
class Renew:
    token: str
    until: float


@dataclass(frozen=True, slots=True)
class Defer:
    """Gives the lease up, and the attempt back."""

    token: str
    until: float = 0


@dataclass(frozen=True, slots=True)
class Fault:
    token: str
    failure: Failure
    now: float
    retry: bool = False
    jitter: float = 0.5  # from 0 to 1


@dataclass(frozen=True, slots=True)
class Park:
    """In place of a claim, when a named limit has no room."""

    turn: int
    now: float
    until: float


@dataclass(frozen=True, slots=True)
class Wake:
    turn: int


@dataclass(frozen=True, slots=True)
class GaveUp:
    failure: Failure
    now: float


WorkResult = Claim | Renew | Defer | Fault | Park | Wake

LOST = Failure(Code.LOST, "The worker was lost: its host stopped, or stopped renewing its lease.")


def decide(
    result: WorkResult, work: Work, policy: Policy, lapse: Failure = LOST
) -> Work | GaveUp | None:
    """The work after `result`, or `None` if the result is stale.

    `lapse` is what it means when a lease runs out.
    """
    if isinstance(result, Claim | Park):
        return _claim(result, work, policy, lapse)
    if isinstance(result, Wake):
        return replace(work.released(), woken=True) if result.turn == work.turn else None
    if not work.held_by(result.token):
        return None
    if isinstance(result, Renew):
        return replace(work, at=result.until)
    if isinstance(result, Defer):
        return replace(work.released(result.until), attempt=work.attempt - 1)
    if not result.retry or work.attempt >= policy.attempts:
        return GaveUp(result.failure, result.now)
    doubled = min(policy.backoff * 2 ** min(work.attempt - 1, 32), max(MAX_BACKOFF, policy.backoff))
    wait = doubled * (1 + result.jitter / 2)
    return work.failed(result.failure, result.now).released(result.now + wait)


def _claim(claim: Claim | Park, work: Work, policy: Policy, lapse: Failure) -> Work | GaveUp | None:
    if claim.turn not in (None, work.turn) or (
        isinstance(claim, Claim) and work.held_by(claim.token)
    ):
        return None
    # The queue delayed a message for this very turn, so a slow clock here must not drop it.
    awaited = claim.turn is not None and not work.token
    if claim.now < work.at and not awaited:
        return None
    if work.token:
        if work.attempt >= policy.attempts:
            return GaveUp(lapse, claim.now)
        work = work.failed(lapse, claim.now)
    if isinstance(claim, Park):
        return replace(work.released(claim.until), parked=True)
    return work.claimed(claim.token, claim.now, claim.until)
