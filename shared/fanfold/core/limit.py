"""A named limit: which attempts hold its permits, and when the next may start.

Work that is turned away waits in rows of its own, so this row does not grow with the wait.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from math import ceil

from fanfold.core.manager import Action, ProcessManager
from fanfold.core.queues import Transition

HORIZON = 1.0  # how far ahead starts are booked against a rate
MAX_WOKEN = 100  # at a time


@dataclass(frozen=True, slots=True, kw_only=True)
class LimitState:
    name: str
    concurrency: int | None = None
    per_second: float | None = None
    holders: dict[str, float] = field(default_factory=dict)  # token: the end of its lease
    # One for each waiter that was woken and has not come yet: when to stop expecting it.
    expected: tuple[float, ...] = ()
    next_start: float = 0
    queued: bool = False  # there may be waiters
    round: int = 0

    def room(self, now: float) -> int:
        """How many waiters to wake."""
        limit = self.at(now)
        room = MAX_WOKEN if limit.concurrency is None else limit.concurrency - len(limit.holders)
        if limit.per_second:
            room = min(room, ceil((now + HORIZON - max(limit.next_start, now)) * limit.per_second))
        return min(MAX_WOKEN, max(0, room - len(limit.expected)))

    def at(self, now: float) -> "LimitState":
        """Without the leases that have run out."""
        holders = {token: until for token, until in self.holders.items() if until > now}
        return replace(self, holders=holders, expected=tuple(t for t in self.expected if t > now))


@dataclass(frozen=True, slots=True)
class Acquire:
    token: str
    now: float
    until: float
    woken: bool


@dataclass(frozen=True, slots=True)
class RenewPermit:
    token: str
    until: float


@dataclass(frozen=True, slots=True)
class Release:
    token: str | None  # `None` frees every permit


@dataclass(frozen=True, slots=True)
class NoShow:
    """A waiter that was woken takes no permit, so none is kept for it."""


@dataclass(frozen=True, slots=True)
class Queued:
    queued: bool


@dataclass(frozen=True, slots=True)
class Woke:
    round: int
    count: int
    now: float
    until: float


@dataclass(slots=True)
class Admit(Action):
    pass


# A `LimitState` as a result brings the limit as it is deployed now.
LimitResult = LimitState | Acquire | RenewPermit | Release | NoShow | Queued | Woke


def ingest(result: LimitResult, limit: LimitState | None) -> list[LimitResult]:
    if isinstance(result, LimitState):
        return [result]
    if limit is None:
        return []
    match result:
        case Acquire(token) if token in limit.holders:
            return []
        case Acquire(_, now, _, woken=True):
            holders = limit.at(now).holders
            free = limit.concurrency is None or len(holders) < limit.concurrency
            return [result if free and limit.next_start < now + 3 * HORIZON else NoShow()]
        case Acquire(_, now):
            # Nobody jumps the queue.
            return [result] if not limit.queued and limit.room(now) > 0 else []
        case RenewPermit(token):
            return [result] if token in limit.holders else []
        case Woke(number):
            return [result] if number == limit.round else []
    return [result]


def evolve(limit: LimitState | None, event: LimitResult) -> LimitState | None:
    if isinstance(event, LimitState):
        return replace(limit or event, concurrency=event.concurrency, per_second=event.per_second)
    assert limit is not None
    match event:
        case Acquire(token, now, until, woken):
            limit = limit.at(now)
            return replace(
                limit,
                holders={**limit.holders, token: until},
                expected=limit.expected[woken:],
                next_start=max(limit.next_start, now) + 1 / limit.per_second
                if limit.per_second
                else 0,
            )
        case RenewPermit(token, until):
            return replace(limit, holders={**limit.holders, token: until})
        case Release(None):
            return replace(limit, holders={}, expected=(), round=limit.round + 1)
        case Release(token):
            return replace(limit, holders={t: u for t, u in limit.holders.items() if t != token})
        case NoShow():
            return replace(limit, expected=limit.expected[1:])
        case Queued(queued):
            return replace(limit, queued=queued)
        case Woke(number, count, now, until):
            limit = limit.at(now)
            return replace(limit, expected=limit.expected + (until,) * count, round=number + 1)


def pending(limit: LimitState | None) -> Iterator[Action]:
    if limit is None or not limit.queued:
        return
    taken = len(limit.holders) + len(limit.expected)
    full = limit.concurrency is not None and taken >= limit.concurrency
    booked = len(limit.expected) >= min(MAX_WOKEN, limit.per_second or MAX_WOKEN) / 2
    if full or booked:
        # A release or an arrival moves things on. If none comes, a lease runs out.
        lapse = min([*limit.holders.values(), *limit.expected] if full else limit.expected)
        yield Admit(f"lapse:{limit.round}", Transition.LIMITS, lapse, quiet=True)
    else:
        ahead = len(limit.expected) / limit.per_second if limit.per_second else 0
        yield Admit(
            f"admit:{limit.round}", Transition.LIMITS, limit.next_start + ahead - HORIZON / 2
        )


MANAGER = ProcessManager[LimitResult, LimitState | None, LimitResult, Action](
    None, ingest, evolve, pending
)
