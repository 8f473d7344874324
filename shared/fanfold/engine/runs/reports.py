"""Takes the reports of external workers."""

from collections import Counter
from dataclasses import dataclass, replace

from fanfold.core.failures import Code, Failure
from fanfold.core.ids import Position, digest, is_run_id, position_of
from fanfold.core.pages import Entry
from fanfold.core.process.machine import Event
from fanfold.core.process.results import NewPages, Report, TakeSplit
from fanfold.core.process.rules import reportable
from fanfold.core.process.state import Process
from fanfold.core.refusals import Conflict, Invalid
from fanfold.engine.engine import Engine
from fanfold.engine.runs import external_work, lifecycle, pages
from fanfold.engine.runs.lookup import ALIAS, Alias, alias_key, find
from fanfold.engine.runs.split import PageWriter
from fanfold.engine.store import keys
from fanfold.engine.store.errors import Contended
from fanfold.engine.store.kinds import PROCESS
from fanfold.engine.store.ports import Key
from fanfold.engine.store.shell import Kind, Labels, Stored
from fanfold.models.requests import SubProcess, WorkerReport

_SPLITS = (Event.SPLIT_PART, Event.SPLIT_DONE)
_FAILURES = (Event.FAILED, Event.SPLIT_FAILED, Event.AGGREGATION_FAILED)
_TRIES = 12


@dataclass(frozen=True, slots=True)
class Receipt:
    """A report that was taken. The process holds the latest, which moves here before the next."""

    expires: int


_RECEIPT = Kind("receipt", Receipt, lambda receipt: Labels(expires=receipt.expires))


class _Overtaken(Exception):
    """Another report came between this one's steps."""


def report(
    engine: Engine,
    tenant: str,
    process_id: str,
    event: Event,
    body: WorkerReport,
    *,
    idempotency_key: str | None = None,
    actor: str | None = None,
) -> Process:
    # A split always has a receipt, so that deciding it again cannot make its children twice.
    key = idempotency_key or (engine.clock.token() if event in _SPLITS else None)
    for tries in range(_TRIES):
        stored = _started(engine, tenant, process_id)
        receipt = digest(stored.state.id, event, key) if key else ""
        try:
            stored = _take(engine, stored, event, body, receipt, actor)
        except _Overtaken:
            engine.clock.sleep(engine.clock.random() * min(0.05 * 2**tries, 2.0))
        else:
            _count(engine, stored)
            return stored.state
    raise Contended("Other reports for this process kept coming first.")


def _started(engine: Engine, tenant: str, process_id: str) -> Stored[Process]:
    """The process's row. A worker may be quicker than the messages that would make it."""
    process, stored, parent = find(engine, tenant, process_id)
    if not process.terms.external:
        raise Conflict(f"The type {process.type!r} is not external, so it takes no reports.")
    position = position_of(process.id)
    if stored is None and parent and position and position.page in parent.family.open:
        tally = pages.lend(engine, parent, position.page)
        if not tally.state.closed and position.place in tally.state.started:
            stored = external_work.start(engine, tally, position.place)
    if stored is None:
        why = "was cancelled" if process.cancelled else "waits for a slot (max_concurrency)"
        raise Conflict(f"The process {why}, so it takes no events.")
    return stored


def _take(
    engine: Engine,
    stored: Stored[Process],
    event: Event,
    body: WorkerReport,
    receipt: str,
    actor: str | None,
) -> Stored[Process]:
    process, scope = stored.state, stored.state.scope
    if receipt and receipt == process.receipt:
        return stored
    if receipt and engine.ports.rows.get(_receipt_key(process, receipt)):
        return stored
    token = _token(process, event, body)
    told = Report(token, event, engine.clock.now(), receipt=receipt, actor=actor)
    if event in _SPLITS:
        told = replace(told, pages=_split(engine, stored, token, body.sub_processes))
    elif event in _FAILURES:
        causes = dict.fromkeys(filter(None, (body.exception_message, *body.errors)))
        message = "; ".join(causes) or "The external worker reported a failure with no message."
        told = replace(told, failure=Failure.of(Code.REPORTED, message, body.stack_trace or ""))
    elif event is Event.STATUS:
        told = replace(told, percent=body.percent_complete)
    else:
        told = replace(told, output=engine.values.accept(scope.tenant, scope.run_id, body.output))
    if receipt and process.receipt:
        engine.shell.create(
            _RECEIPT, _receipt_key(process, process.receipt), Receipt(scope.expires)
        )

    def decide(now: Process | None) -> Process | None:
        if now is None or (receipt and now.receipt == receipt):
            return now
        if receipt and now.receipt != process.receipt:
            raise _Overtaken
        if _token(now, event, body) != token or (
            told.pages and told.pages.writer != now.family.writer
        ):
            raise _Overtaken
        return PROCESS.fold(now, told)

    return engine.shell.update(PROCESS, stored.key, decide) or stored


def _receipt_key(process: Process, receipt: str) -> Key:
    return keys.single(process.scope.tenant, _RECEIPT.name, receipt)


def _token(process: Process, event: Event, body: WorkerReport) -> str:
    """The token under which the report counts."""
    takes = reportable(process)
    if event not in takes:
        listed = ", ".join(takes) or "no events from a worker"
        raise Conflict(f"In {process.state} the process does not take {event}; it takes {listed}.")
    work = process.work
    if body.token is None and (work.attempt != 1 or process.epoch or not work.token):
        raise Conflict("After the first attempt, a report needs the token of its WorkRequested.")
    if body.token is not None and not work.held_by(body.token):
        raise Conflict("The token is not that of the attempt under way, so the report is stale.")
    return work.token


def _split(
    engine: Engine, stored: Stored[Process], token: str, children: list[SubProcess]
) -> NewPages:
    # All that can be refused is refused before the first write.
    checker = PageWriter(engine, stored.state)
    checker.make_room(len(children))
    entries = [
        checker.entry(
            child.process_type,
            engine.values.encoded(child.args),
            child.key or "",
            child.child_id or "",
            child.leaf,
        )
        for child in children
    ]
    _refuse_used_aliases(engine, stored.state, entries)
    name = engine.clock.token()[:12]
    taken = engine.shell.apply(PROCESS, stored, TakeSplit(token, name))
    if taken is None or taken.state.family.writer != name:
        raise _Overtaken
    if taken.state.family.pages != stored.state.family.pages:
        raise _Overtaken  # the other report may have been this one, sent twice
    writer = PageWriter(engine, taken.state)
    for entry in entries:
        if entry.alias:
            _reserve(engine, taken.state, entry.alias, *writer.position)
        writer.add(entry)
    writer.flush()
    return writer.take()


def _refuse_used_aliases(engine: Engine, parent: Process, entries: list[Entry]) -> None:
    aliases = Counter(entry.alias for entry in entries if entry.alias)
    for alias, uses in aliases.items():
        if is_run_id(alias) or position_of(alias) or not alias.strip("."):
            raise Invalid(f"The childId {alias!r} has a form that is kept for other ids.")
        if uses > 1:
            raise Conflict(f"The childId {alias!r} is given twice.")
    wanted = {alias_key(parent.scope.tenant, alias): alias for alias in aliases}
    for key, reserved in engine.shell.load_many(ALIAS, list(wanted)).items():
        _refuse_if_used(engine, parent, wanted[key], reserved.state)


def _refuse_if_used(engine: Engine, parent: Process, alias: str, reserved: Alias) -> None:
    """A parent may use again what it reserved for a page that it never counted."""
    position, used = reserved.position, reserved.parent_id != parent.id
    if not used and position.page < parent.family.pages:
        entries = engine.page(keys.partition_at(parent.scope.tenant, position)).entries
        used = any(entry.alias == alias for entry in entries)
    if used:
        raise Conflict(f"The childId {alias!r} is already used in this tenant.")


def _reserve(engine: Engine, parent: Process, alias: str, page: int, place: int) -> None:
    position = Position(digest(parent.id), page, place)
    mine = Alias(parent.id, position, parent.family.fence, parent.scope.expires)

    def decide(old: Alias | None) -> Alias:
        if old and old.parent_id == parent.id and old.fence > mine.fence:
            raise _Overtaken
        if old:
            _refuse_if_used(engine, parent, alias, old)
        return mine

    engine.shell.update(ALIAS, alias_key(parent.scope.tenant, alias), decide, absent=True)


def _count(engine: Engine, stored: Stored[Process]) -> None:
    """Tells the parent at once, so that a caller who ends the last child can report for it next."""
    tally = lifecycle.settle(engine, stored)
    if tally and tally.state.report > tally.state.acknowledged:
        pages.report(engine, tally)
