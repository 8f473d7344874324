"""Answers that sum things up for an operator, rather than show one stored thing."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from fanfold.core.definitions import Model
from fanfold.core.process.machine import State
from fanfold.core.trigger import Status
from fanfold.models.views import ErrorView


class TraceProcess(Model):
    id: str
    process_type: str
    state: State
    run_id: str
    parent_id: str | None
    predecessor_id: str | None
    key: str | None
    description: str | None
    cancelled: bool
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class TraceTrigger(Model):
    id: str
    event_id: str
    status: Status
    crontab_id: str | None
    trigger_time: datetime
    created_at: datetime
    ended_at: datetime | None


class TraceCrontab(Model):
    id: str
    name: str
    cron_expression: str
    timezone: str


class Trace(Model):
    """What led to a process, and what followed. `parentId` and `predecessorId` are its edges."""

    process: TraceProcess
    trigger_id: str | None  # also if it is the caller's own label, and names no stored trigger
    trigger: TraceTrigger | None
    crontab: TraceCrontab | None
    ancestors: list[TraceProcess]  # from the run down to the parent
    predecessors: list[TraceProcess]  # earliest first; one that is a child comes after its run
    successors: list[TraceProcess]  # of the process, its ancestors and each other
    truncated: bool


class Bucket(Model):
    """Neighbours in the order of the split: one child, or all those of some pages."""

    succeeded: int = 0
    failed: int = 0
    cancelled: int = 0  # before they started
    running: int = 0  # or on a queue
    waiting: int = 0  # for a slot
    first_page: int
    last_page: int
    cursor: str  # lists the children from the first of these on
    exact: bool  # otherwise the counts are scaled up from a sample of its pages


class ChildMap(Model):
    num_sub_processes: int
    pages: int
    buckets: list[Bucket]


class Cause(Model):
    """Errors of one process type and code whose messages differ only in numbers and quotes."""

    process_type: str
    code: str
    pattern: str
    count: int
    example: ErrorView
    process_ids: list[str]  # the first few


class Causes(Model):
    """The commonest first, among the errors `examined`. `next` goes on to further errors."""

    items: list[Cause]
    next: str | None
    examined: int
    num_errors: int


class EventView(Model):
    """An event that a trigger can deliver."""

    event_id: str
    built_in: bool
    payload_schema: Any


class CrontabPreview(Model):
    in_words: str
    next_fire_times: list[datetime]


class Right(StrEnum):
    READ = "read"
    REPORT = "report"
    OPERATE = "operate"
    ADMIN = "admin"


class Info(Model):
    name: str
    read_only_definitions: bool
    tenant: str
    actor: str | None
    rights: list[Right]  # under IAM, the caller's policy may allow fewer
    logs_url: str | None  # with `{runId}` and `{processId}` to fill in
    max_request_bytes: int
    max_value_bytes: int
