"""Follows a process back to its trigger, and on to its last successor."""

import json
from collections import deque

from fanfold.core.process.state import Process
from fanfold.core.refusals import NotFound
from fanfold.core.trigger import Trigger
from fanfold.engine.engine import Engine
from fanfold.engine.queries.pagination import Paging, newest
from fanfold.engine.queries.process_views import basics_of
from fanfold.engine.runs.lookup import find
from fanfold.engine.store.kinds import PROCESS, runs_by
from fanfold.engine.store.ports import Index
from fanfold.engine.triggers import rows
from fanfold.models.summaries import Trace, TraceCrontab, TraceProcess, TraceTrigger
from fanfold.models.views import moment

_LOOKUPS = 20  # in each direction; one takes up to five requests
_RUNS = Paging(limit=50)  # that one lookup gives


def trace(engine: Engine, tenant: str, process_id: str) -> Trace:
    tracer = _Tracer(engine, tenant)
    process = find(engine, tenant, process_id).process
    line = [process]
    while line[0].parent_id is not None:
        line.insert(0, find(engine, tenant, line[0].parent_id).process)
    trigger_id = process.scope.trigger_id
    stored = trigger_id and engine.shell.load(rows.TRIGGER, rows.key_of(tenant, trigger_id))
    trigger = stored.state if stored else None
    predecessors, successors = tracer.predecessors(line[0]), tracer.successors(line)
    return Trace(
        process=_node(process),
        trigger_id=trigger_id,
        trigger=_trigger(trigger) if trigger else None,
        crontab=_crontab(engine, trigger) if trigger and trigger.source_id else None,
        ancestors=[_node(each) for each in line[:-1]],
        predecessors=[_node(each) for each in predecessors],
        successors=[_node(each) for each in successors],
        truncated=tracer.truncated,
    )


class _Tracer:
    def __init__(self, engine: Engine, tenant: str) -> None:
        self._engine = engine
        self._tenant = tenant
        self.truncated = False

    def predecessors(self, run: Process) -> list[Process]:
        # By id, since work done elsewhere may name any process as a predecessor, a later one too.
        found = {run.public_id: run}
        wanted = run.predecessor_id
        while wanted and wanted not in found:
            if len(found) > _LOOKUPS:
                self.truncated = True
                break
            try:
                found[wanted] = earlier = find(self._engine, self._tenant, wanted).process
            except NotFound:
                break  # it was done elsewhere, or has expired
            wanted = earlier.scope.run_id if earlier.parent_id else earlier.predecessor_id
        return list(found.values())[:0:-1]

    def successors(self, line: list[Process]) -> list[Process]:
        found: dict[str, Process] = {}
        waiting = deque(filter(_may_be_followed, reversed(line)))
        for _ in range(_LOOKUPS):
            if not waiting:
                break
            group = runs_by(waiting.popleft().public_id)
            runs, more = newest(
                self._engine, PROCESS, Index.PREDECESSOR, self._tenant, group, _RUNS
            )
            self.truncated |= more is not None
            new = [run for run in runs if run.id not in found]
            found.update((run.id, run) for run in new)
            waiting.extend(filter(_may_be_followed, new))
        self.truncated |= bool(waiting)
        return sorted(found.values(), key=lambda run: run.created_at)


def _may_be_followed(process: Process) -> bool:
    # Before a redrive it ended under other definitions.
    return process.epoch > 0 or (process.terms.heard and process.state.ended)


def _node(process: Process) -> TraceProcess:
    return TraceProcess(**basics_of(process))


def _trigger(trigger: Trigger) -> TraceTrigger:
    return TraceTrigger(
        id=trigger.id,
        event_id=trigger.event_id,
        status=trigger.status,
        crontab_id=trigger.source_id,
        trigger_time=moment(trigger.time),
        created_at=moment(trigger.created_at),
        ended_at=moment(trigger.ended_at),
    )


def _crontab(engine: Engine, trigger: Trigger) -> TraceCrontab:
    """As it was when it fired: it may have been edited or deleted since."""
    fired = json.loads(engine.values.text(trigger.context))
    return TraceCrontab(
        id=fired["crontabId"],
        name=fired["crontabName"],
        cron_expression=fired["cronExpression"],
        timezone=fired["timezone"],
    )
