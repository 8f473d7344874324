"""Turns processes into what the API shows."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from fanfold.core.attempts import Work
from fanfold.core.failures import Failure
from fanfold.core.process.state import Process
from fanfold.core.tally.state import Tally
from fanfold.engine.engine import Engine
from fanfold.engine.runs.events import route_of
from fanfold.engine.store import keys
from fanfold.engine.store.kinds import TALLY
from fanfold.models.views import (
    AttemptView,
    AuditEntryView,
    ErrorView,
    ProcessView,
    Waiting,
    moment,
)

_TALLIES_READ = 1_000  # for the live counts of one answer


def open_tallies(engine: Engine, parents: Sequence[Process]) -> list[list[Tally]]:
    """For each parent, the tallies of the pages that it has not counted yet."""
    most = _TALLIES_READ // max(1, len(parents))
    wanted = [
        [
            keys.tally(keys.partition_of(parent.scope.tenant, parent.id, page))
            for page in islice(parent.family.open, most)
        ]
        for parent in parents
    ]
    found = engine.shell.load_many(TALLY, [key for some in wanted for key in some])
    return [
        [
            found[key].state
            for key in some
            if key in found and found[key].state.epoch == parent.epoch
        ]
        for parent, some in zip(parents, wanted, strict=True)
    ]


def show(engine: Engine, processes: Sequence[Process]) -> list[ProcessView]:
    live = open_tallies(engine, processes)
    return [_view(engine, *pair) for pair in zip(processes, live, strict=True)]


def view(engine: Engine, process: Process) -> ProcessView:
    return show(engine, [process])[0]


def history_of(work: Work, ended_at: float | None, error: Failure | None) -> list[AttemptView]:
    attempts: list[tuple[int, float, float | None, str | None]] = list(work.setbacks)
    over = ended_at is not None
    recorded = work.setbacks and work.setbacks[-1].started_at == work.since
    if work.attempt and (work.token or over) and not recorded:
        attempts.append((work.attempt, work.since, ended_at, error.message if error else None))
    return [
        AttemptView(attempt=number, started_at=moment(start), ended_at=moment(end), error=message)
        for number, start, end, message in attempts
    ]


def basics_of(process: Process) -> dict[str, Any]:
    """The fields that a process's own view shares with its node in a trace."""
    return {
        "id": process.public_id,
        "process_type": process.type,
        "state": process.state,
        "run_id": process.scope.run_id,
        "parent_id": process.parent_alias or process.parent_id,
        "predecessor_id": process.predecessor_id,
        "key": process.key or None,
        "description": process.description,
        "cancelled": process.cancelled,
        "created_at": moment(process.created_at),
        "started_at": moment(process.started_at),
        "ended_at": moment(process.ended_at),
    }


def _view(engine: Engine, process: Process, live: list[Tally]) -> ProcessView:
    family, ended = process.family, process.state.ended
    done = family.size if ended else family.ended + sum(t.size - t.need for t in live)
    percent = process.percent or (100 * done / family.size if family.size else 0)
    given, input_url = engine.values.shown(process.input, route_of(process, "input"))
    output, output_url = engine.values.shown(process.output, route_of(process, "output"))
    return ProcessView(
        **basics_of(process),
        leaf=process.leaf,
        tenant=process.scope.tenant,
        trigger_id=process.scope.trigger_id,
        input=given,
        input_url=input_url,
        output=output,
        output_url=output_url,
        errors=[ErrorView.of(error) for error in process.errors],
        num_errors=process.num_errors + sum(sum(t.failed.values()) for t in live),
        split_completed=family.split_completed,
        num_sub_processes=family.size,
        num_completed_sub_processes=done,
        percent_complete=100 if ended else round(percent, 2),
        attempt=process.work.attempt,
        history=history_of(process.work, process.ended_at, process.error),
        waiting=_waiting(process),
        external=process.terms.external,
        redrives=process.epoch,
        audit=[
            AuditEntryView(action=what, actor=by, at=moment(at)) for what, by, at in process.deeds
        ],
    )


def _waiting(process: Process) -> Waiting | None:
    work = process.work
    if process.state.ended:
        return None
    if process.role is None:
        return Waiting(reason="stopping" if process.stopped else "children")
    if work.parked:
        return Waiting(reason="limit")
    if not work.token:
        return (
            Waiting(reason="retry", until=moment(work.at)) if work.at else Waiting(reason="queue")
        )
    if process.terms.external:
        return Waiting(reason="report", until=moment(work.at))
    return Waiting(reason="worker")
