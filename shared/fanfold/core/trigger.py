"""A trigger: an accepted request to deliver one event. It knows nothing of cron or processes."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from fanfold.core import attempts
from fanfold.core.attempts import GaveUp, Policy, Work, WorkResult
from fanfold.core.credentials import without_credentials
from fanfold.core.failures import Failure
from fanfold.core.manager import Action, ProcessManager
from fanfold.core.queues import Transition
from fanfold.core.refusals import Invalid, TooLarge

TENANT_HEADER = "x-chenile-tenant-id"
# A precondition: the request is refused if the caller would act for any other tenant.
EXPECTED_TENANT_HEADER = "fanfold-expected-tenant"
TRIGGER_HEADER = "x-chenile-trigger-id"
MAX_HEADER_BYTES = 8 * 1024
POLICY = Policy()


class Status(StrEnum):
    PENDING = "PENDING"
    RUNNING = "RUNNING"
    DONE = "DONE"
    DEAD = "DEAD"


@dataclass(frozen=True, slots=True, kw_only=True)
class Trigger:
    id: str
    tenant: str
    event_id: str
    payload: str
    queue: str
    time: float
    created_at: float
    expires: int
    headers: dict[str, str] = field(default_factory=dict)
    context: str = "null"
    idempotency_key: str | None = None
    source_id: str | None = None  # what submitted it; triggers can be listed by this
    # Set on the engine's own deliveries to subscribers: the trigger that the cause traces back to.
    origin_id: str | None = None
    listed: bool = True
    policy: Policy = POLICY
    work: Work = field(default_factory=Work)
    ended_at: float | None = None
    error: Failure | None = None
    buried: bool = False  # its dead letter is written

    @property
    def status(self) -> Status:
        if self.ended_at is None:
            return Status.RUNNING if self.work.token else Status.PENDING
        return Status.DEAD if self.error else Status.DONE


@dataclass(frozen=True, slots=True)
class Delivered:
    token: str
    now: float


@dataclass(frozen=True, slots=True)
class Buried:
    turn: int


@dataclass(frozen=True, slots=True)
class Revive:
    """Gives a dead trigger its attempts again, on the queue where its subscriber is now."""

    queue: str


@dataclass(slots=True, kw_only=True)
class BuryTrigger(Action):
    turn: int


TriggerResult = Trigger | WorkResult | Delivered | GaveUp | Buried | Revive
TriggerEvent = Trigger | Work | Delivered | GaveUp | Buried | Revive


def ingest(result: TriggerResult, trigger: Trigger | None) -> list[TriggerEvent]:
    if isinstance(result, Trigger):
        return [] if trigger else [result]
    if trigger is None:
        return []
    match result:
        case Delivered(token):
            counts = trigger.work.held_by(token)
        case GaveUp():
            counts = trigger.ended_at is None
        case Buried(turn):
            counts = turn == trigger.work.turn
        case Revive():
            counts = trigger.status is Status.DEAD
        case _:
            decided = attempts.decide(result, trigger.work, trigger.policy)
            return [decided] if decided and not trigger.ended_at else []
    return [result] if counts else []


def evolve(trigger: Trigger | None, event: TriggerEvent) -> Trigger | None:
    if isinstance(event, Trigger):
        return event
    assert trigger is not None
    match event:
        case Work():
            return replace(trigger, work=event)
        case Delivered(_, now):
            return replace(trigger, work=trigger.work.released(), ended_at=now)
        case GaveUp(failure, now):
            return replace(trigger, work=trigger.work.released(), ended_at=now, error=failure)
        case Buried():
            return replace(trigger, buried=True)
        case Revive(queue):
            assert trigger.error
            assert trigger.ended_at
            work = replace(trigger.work.failed(trigger.error, trigger.ended_at), attempt=0)
            return replace(
                trigger, queue=queue, work=work.released(), ended_at=None, error=None, buried=False
            )


def pending(trigger: Trigger | None) -> Iterator[Action]:
    if trigger is None:
        return
    if trigger.ended_at is None:
        yield trigger.work.action(trigger.queue)
    elif trigger.error and not trigger.buried:
        turn = trigger.work.turn
        yield BuryTrigger(f"bury:{turn}", Transition.TRIGGERS, turn=turn)


def checked_headers(headers: Mapping[str, str], tenant: str) -> dict[str, str]:
    """The headers to store: in lower case, and without credentials.

    All must have `x-` names, and none may name another tenant.
    """
    given = {name.lower(): value for name, value in headers.items()}
    checked = without_credentials(given)
    if len(json.dumps(checked)) > MAX_HEADER_BYTES:
        raise TooLarge(f"The headers take more than the limit of {MAX_HEADER_BYTES} bytes.")
    for name, value in given.items():
        if not re.fullmatch(r"x-[a-z0-9_.-]+", name):
            raise Invalid(f"The header {name!r} is not allowed: only x- names are carried.")
        if not value.isprintable():
            raise Invalid(f"The header {name!r} holds a control character.")
    if given.get(TENANT_HEADER, tenant) != tenant:
        raise Invalid(f"The header {TENANT_HEADER} may not name another tenant.")
    return checked


MANAGER = ProcessManager[TriggerResult, Trigger | None, TriggerEvent, Action](
    None, ingest, evolve, pending
)
