"""A crontab: a stored schedule that submits a trigger each time it fires.

Until the scheduler is known to hold its latest revision, the row has a sync pending.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from fanfold.core import attempts
from fanfold.core.attempts import Claim, Defer, Fault, Policy, Work
from fanfold.core.manager import Action, ProcessManager
from fanfold.core.queues import Transition

# A sync never gives up. Its count of attempts stops here, which keeps the wait under 200 s.
STUCK_AFTER = 8
_POLICY = Policy(attempts=STUCK_AFTER + 2)


class Overlap(StrEnum):
    ALLOW = "ALLOW"
    SKIP = "SKIP"


class Timing(NamedTuple):
    """All that the scheduler knows of a crontab."""

    expression: str
    timezone: str
    start: float | None  # a rate's first firing


@dataclass(frozen=True, slots=True, kw_only=True)
class Spec:
    """What its owner asked for."""

    name: str
    timing: Timing
    enabled: bool
    event_name: str
    payload: str  # JSON
    headers: dict[str, str]
    overlap: Overlap


class Firing(NamedTuple):
    time: float
    trigger_id: str | None  # `None` if it was skipped


@dataclass(frozen=True, slots=True, kw_only=True)
class Crontab:
    id: str
    tenant: str
    spec: Spec | None = None  # `None` once deleted; the row stays to remove the schedules
    declared: bool = False
    version: int = 0
    created_at: float = 0
    updated_at: float = 0
    updated_by: str | None = None
    revision: int = 0  # rises whenever the scheduler may differ from `timing`
    synced: int = 0
    work: Work = field(default_factory=Work)
    decided: Firing | None = None  # the latest scheduled time heard of, so its repeats agree
    started: Firing | None = None  # the last that submitted a trigger, and when it did
    skipped_at: float | None = None

    @property
    def timing(self) -> Timing | None:
        """What the scheduler should hold."""
        return self.spec.timing if self.spec and self.spec.enabled else None

    def admits(self, firing: Firing) -> bool:
        """Whether a firing that has been ingested submits its trigger."""
        if self.spec is None or not self.spec.enabled or self.decided is None:
            return False
        if self.started and self.started.trigger_id == firing.trigger_id:
            return True  # a repeat, which may be the one that gets its trigger saved
        if firing.time == self.decided.time:
            return firing == self.decided
        # A later one overtook it. Under SKIP, starting now could only overlap that.
        return self.spec.overlap is Overlap.ALLOW


@dataclass(frozen=True, slots=True)
class Edit:
    id: str
    tenant: str
    spec: Spec | None
    now: float
    actor: str | None = None
    declared: bool = False


@dataclass(frozen=True, slots=True)
class Synced:
    token: str
    revision: int


@dataclass(frozen=True, slots=True)
class Drifted:
    """The scheduler fired something that this crontab does not want."""

    id: str
    tenant: str
    now: float


@dataclass(frozen=True, slots=True)
class Due:
    firing: Firing
    now: float
    finished: Firing | None  # the last start, if all that it began was seen to have ended


@dataclass(frozen=True, slots=True)
class Started:
    trigger_id: str
    now: float


@dataclass(frozen=True, slots=True)
class Doubted:
    """What the scheduler holds is no longer known."""


CrontabResult = Edit | Claim | Defer | Fault | Synced | Drifted | Due | Started
CrontabEvent = Crontab | Edit | Work | Synced | Doubted | Firing | Started


def ingest(result: CrontabResult, crontab: Crontab | None) -> list[CrontabEvent]:
    if crontab is None:
        if isinstance(result, Edit) and result.spec:
            return [Crontab(id=result.id, tenant=result.tenant), result]
        if isinstance(result, Drifted):
            return [Crontab(id=result.id, tenant=result.tenant, updated_at=result.now), Doubted()]
        return []
    match result:
        case Edit(spec=spec):
            return [] if spec == crontab.spec else [result]
        case Synced(token) | Fault(token) if not crontab.work.held_by(token):
            # It outlived its lease, so its old revision may have landed on top of a newer one.
            return [Doubted()]
        case Claim() if crontab.synced == crontab.revision:
            return []
        case Claim() | Defer() | Fault():
            work = attempts.decide(result, crontab.work, _POLICY)
            if isinstance(work, Work):
                return [replace(work, attempt=min(work.attempt, STUCK_AFTER))]
            return []
        case Drifted():
            return [Doubted()] if crontab.synced == crontab.revision else []
        case Due():
            return _due(result, crontab)
    return [result]


def _due(due: Due, crontab: Crontab) -> list[CrontabEvent]:
    spec, (time, trigger_id) = crontab.spec, due.firing
    if spec is None or not spec.enabled or (crontab.decided and time <= crontab.decided.time):
        return []
    if trigger_id is None or (spec.overlap is Overlap.SKIP and crontab.started != due.finished):
        return [Firing(time, None)]
    return [due.firing, Started(trigger_id, due.now)]


def evolve(crontab: Crontab | None, event: CrontabEvent) -> Crontab | None:
    if isinstance(event, Crontab):
        return event
    assert crontab is not None
    match event:
        case Edit(spec=spec, now=now):
            edited = replace(
                crontab,
                spec=spec,
                declared=event.declared,
                version=crontab.version + 1,
                created_at=crontab.created_at if crontab.spec else now,
                updated_at=now,
                updated_by=event.actor,
            )
            return edited if edited.timing == crontab.timing else _unsynced(edited)
        case Doubted():
            return _unsynced(crontab)
        case Work():
            return replace(crontab, work=event)
        case Synced(_, revision):
            return replace(crontab, synced=revision, work=Work(turn=crontab.work.turn + 1))
        case Firing(time, trigger_id):
            skipped_at = crontab.skipped_at if trigger_id else time
            return replace(crontab, decided=event, skipped_at=skipped_at)
        case Started(trigger_id, now):
            return replace(crontab, started=Firing(now, trigger_id))


def _unsynced(crontab: Crontab) -> Crontab:
    # A sync under way keeps its lease. The next waits for it, so that no two land out of order.
    work = crontab.work if crontab.work.token else crontab.work.released()
    return replace(crontab, revision=crontab.revision + 1, work=work)


def pending(crontab: Crontab | None) -> Iterator[Action]:
    if crontab and crontab.synced != crontab.revision:
        yield crontab.work.action(Transition.SCHEDULES)


MANAGER = ProcessManager[CrontabResult, Crontab | None, CrontabEvent, Action](
    None, ingest, evolve, pending
)
