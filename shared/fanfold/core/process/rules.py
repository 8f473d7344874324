"""The process manager of a process: it fences what it hears, and walks the state machine."""

from collections.abc import Iterator
from dataclasses import replace

from fanfold.core import attempts
from fanfold.core.attempts import Claim, Defer, Fault, GaveUp, Park, Renew, Wake, Work, WorkResult
from fanfold.core.failures import Code, Failure
from fanfold.core.ids import digest
from fanfold.core.manager import Action, ProcessManager
from fanfold.core.process.machine import ENGINE_EVENTS, TABLE, Choice, Event, State, resolve
from fanfold.core.process.results import (
    Announce,
    Announced,
    Begin,
    Change,
    Declined,
    DeclinePermit,
    Expire,
    LendPage,
    PageCounted,
    ProcessResult,
    Report,
    Requested,
    RequestWork,
    Reshare,
    Stop,
    TakeSplit,
)
from fanfold.core.process.state import AuditEntry, Process
from fanfold.core.queues import Transition

ProcessEvent = Change | Work

_FAILURE_EVENTS = {
    "executor": Event.FAILED,
    "splitter": Event.SPLIT_FAILED,
    "aggregator": Event.AGGREGATION_FAILED,
}
_AUDIT_ENTRIES_KEPT = 10


def reportable(process: Process) -> list[Event]:
    """The events that the process takes from a worker now."""
    return [event for event in TABLE[process.state] if process.role and event not in ENGINE_EVENTS]


def ingest(result: ProcessResult, process: Process | None) -> list[ProcessEvent]:
    if isinstance(result, Begin):
        return [result] if process is None or is_redriven(process, result.seed.epoch) else []
    if process is None:
        return []
    match result:
        case Claim() | Renew() | Defer() | Fault() | Park() | Wake():
            return _attempted(result, process)
        case TakeSplit(token, writer):
            counts = process.role == "splitter" and process.work.held_by(token)
            counts = counts and writer != process.family.writer
        case Report(token, event, pages=pages):
            counts = process.work.held_by(token) and event in reportable(process)
            if pages:
                family = process.family
                counts = counts and (pages.writer, pages.first) == (family.writer, family.pages)
        case PageCounted():
            return _counted(result, process)
        case Reshare(share):
            counts = share != process.family.share and not process.state.ended
        case Stop(epoch):
            counts = epoch >= process.epoch and not process.state.ended and not process.stopped
        case Requested(turn):
            counts = turn > process.requested
        case Announced(epoch):
            counts = any(ending.epoch == epoch for ending in process.endings)
        case Declined():
            counts = process.stopped and process.work.woken
    return [result] if counts else []


def is_redriven(process: Process, epoch: int) -> bool:
    return Event.REDRIVE in TABLE[process.state] and process.epoch < epoch


def _attempted(result: WorkResult, process: Process) -> list[ProcessEvent]:
    if process.role is None:
        return []
    policy, lapse = process.terms.policy, attempts.LOST
    if process.terms.external:
        message = f"The external {process.role} timed out: no report in {policy.timeout:g} s."
        lapse = Failure(Code.TIMEOUT, message)
    decided = attempts.decide(result, process.work, policy, lapse)
    if isinstance(decided, GaveUp):
        event = _FAILURE_EVENTS[process.role]
        return [Report(process.work.token, event, decided.now, failure=decided.failure)]
    return [decided] if decided else []


def _counted(result: PageCounted, process: Process) -> list[ProcessEvent]:
    # Only a page that is still open counts, so a report that comes twice counts once.
    if result.epoch != process.epoch or result.count.page not in process.family.open:
        return []
    loan = process.family.open[result.count.page]
    if result.count.need >= loan.need and result.count.failed <= loan.failed:
        return []
    allowed = process.terms.max_failures
    if allowed is None or process.stopped:
        return [result]
    if process.family.counted(result.count).failed_so_far <= allowed:
        return [result]
    message = f"More than {allowed} children failed (max_failures), so the rest were cancelled."
    return [Stop(process.epoch, result.now, Failure(Code.MAX_FAILURES, message)), result]


def evolve(process: Process | None, event: ProcessEvent) -> Process | None:
    if isinstance(event, Begin):
        begun = event.seed if process is None else _reopened(process, event)
        return _enter(begun, resolve(Choice.START, begun.facts), event.now)
    assert process is not None
    family = process.family
    match event:
        case Work():
            return replace(process, work=event, started_at=process.started_at or event.since)
        case TakeSplit(_, writer):
            return replace(process, family=replace(family, writer=writer, fence=family.fence + 1))
        case Report():
            return _move(_reported(process, event), event.event, event.now)
        case PageCounted(_, count, now):
            process = _lend(replace(process, family=family.counted(count)))
            if count.need:
                return process
            return _move(
                process, Event.CHILDREN_FAILED if count.failed else Event.CHILDREN_DONE, now
            )
        case Reshare(share):
            return _lend(replace(process, family=replace(family, share=share)))
        case Stop(_, now, failure, actor):
            process = replace(
                _fail(process, failure),
                stopped=True,
                cancelled=failure is None or failure.code is Code.CANCELLED,
                work=replace(process.work.released(), woken=process.work.woken),
            )
            return _move(_audited(process, "cancel", actor, now), Event.STOP, now)
        case Requested(turn):
            return replace(process, requested=turn)
        case Announced(epoch):
            earlier = tuple(ending for ending in process.earlier if ending.epoch != epoch)
            unannounced = process.unannounced and epoch != process.epoch
            return replace(process, earlier=earlier, unannounced=unannounced)
        case Declined():
            return replace(process, work=replace(process.work, woken=False))


def pending(process: Process | None) -> Iterator[Action]:
    if process is None:
        return
    for ending in process.endings:
        yield Announce(f"announce:{ending.epoch}", Transition.COMPLETIONS, epoch=ending.epoch)
    if process.stopped and process.work.woken:
        yield DeclinePermit(f"decline:{process.work.turn}", Transition.LIMITS)
    if process.state.ended:
        return
    work, terms, epoch = process.work, process.terms, process.epoch
    if process.role:
        yield work.action(terms.queue, supervised=not terms.external)
        if terms.external and work.token and process.requested < work.turn:
            yield RequestWork(f"request:{work.turn}", Transition.EXTERNAL)
    for page, loan in process.family.open.items():
        if process.stopped:
            yield LendPage(f"close:{epoch}:{page}", Transition.CANCELS, page=page)
        else:
            yield LendPage(f"lend:{epoch}:{page}:{loan.lent}", Transition.PAGES, page=page)
    if process.parent_id is None and not process.stopped:
        yield Expire(f"deadline:{epoch}", Transition.CANCELS, process.scope.deadline)


def _reported(process: Process, report: Report) -> Process:
    if report.percent is not None:
        process = replace(process, percent=report.percent)
    if report.receipt:
        process = replace(process, receipt=report.receipt)
    if pages := report.pages:
        family = replace(
            process.family,
            size=process.family.size + sum(pages.sizes),
            pages=pages.first + len(pages.sizes),
            split_completed=report.event is Event.SPLIT_DONE,
            checkpoint=pages.checkpoint or process.family.checkpoint,
            share=pages.share,
        )
        process = _lend(replace(process, family=family), pages.sizes)
    if report.event in (Event.STATUS, Event.SPLIT_PART):
        return process
    process = replace(process, output=report.output, work=process.work.released(), percent=0)
    return _audited(_fail(process, report.failure), report.event, report.actor, report.now)


def _fail(process: Process, failure: Failure | None) -> Process:
    if failure is None or process.error:
        return process
    return replace(process, error=failure.at(process.public_id, process.type))


def _audited(process: Process, what: str, actor: str | None, now: float) -> Process:
    if actor is None:
        return process
    return replace(
        process, deeds=(*process.deeds, AuditEntry(what, actor, now))[-_AUDIT_ENTRIES_KEPT:]
    )


def _lend(process: Process, newest: tuple[int, ...] = ()) -> Process:
    if process.stopped:
        return process
    return replace(process, family=process.family.lending(process.terms.max_concurrency, newest))


def _reopened(process: Process, begin: Begin) -> Process:
    process = replace(
        process,
        epoch=begin.seed.epoch,
        terms=begin.seed.terms,
        family=process.family.reopened(),
        error=None,
        stopped=False,
        cancelled=False,
        output="null",
        ended_at=None,
        unannounced=False,
        earlier=process.endings,
    )
    return _audited(_lend(process), "redrive", begin.actor, begin.now)


def _move(process: Process, event: Event, now: float) -> Process:
    state = resolve(TABLE[process.state][event], process.facts)
    if state in (process.state, State.SUB_PROCESSES_PENDING):
        return replace(process, state=state)  # its splitter, if still at work, carries on
    return _enter(process, state, now)


def _enter(process: Process, state: State, now: float) -> Process:
    """Ends the process, or asks for the worker of its new state."""
    process = replace(process, state=state)
    terms = process.terms
    if state.ended:
        return replace(process, ended_at=now, unannounced=terms.heard or not process.parent_id)
    if process.role == "aggregator" and not terms.aggregates:
        return _move(process, Event.AGGREGATED, now)
    if process.role is None:
        return process
    work = replace(process.work.released(), attempt=0)
    if not terms.external:
        return replace(process, work=work)
    # The first attempt starts here, so that a report may come before `WorkRequested` is out.
    token = digest(process.id, process.epoch, work.turn, now)
    work = work.claimed(token, now, now + terms.policy.timeout)
    return replace(process, work=work, started_at=process.started_at or now)


MANAGER = ProcessManager[ProcessResult, Process | None, ProcessEvent, Action](
    None, ingest, evolve, pending
)
