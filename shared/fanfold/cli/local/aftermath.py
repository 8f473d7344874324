"""What a job set off, and which of that has failed: successors, subscribers, managers' work."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeVar

from fanfold.cli.local.history import History, Job
from fanfold.core.definitions import Model
from fanfold.core.manifest import COMPLETED, WORK_REQUESTED
from fanfold.core.process.machine import State
from fanfold.core.process.state import Process
from fanfold.core.refusals import NotFound
from fanfold.engine.engine import Engine
from fanfold.engine.queries import pagination
from fanfold.engine.runs import completions
from fanfold.engine.runs.lookup import find
from fanfold.engine.store.dead_letters import LETTER, Letter
from fanfold.engine.store.kinds import PROCESS, runs_by
from fanfold.engine.store.ports import Index
from fanfold.engine.store.shell import Kind
from fanfold.engine.triggers import inbox, rows

S = TypeVar("S", Process, Letter)

_CLOCK_SLACK = 3_600.0  # by which a clock may have been set back during the job


class Origin(NamedTuple):
    job: Job | None
    # It follows an ending that a redrive has replaced. The new ending has followers of its own.
    outdated: bool = False
    # It follows a failure, so a redrive will outdate it. Running it again would publish stale data.
    provisional: bool = False


@dataclass(frozen=True)
class Failures:
    runs: list[Process]
    letters: list[Letter]

    def __bool__(self) -> bool:
        return bool(self.runs or self.letters)


class Aftermath:
    """Reads a home that is at rest."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.history = History(engine.ports.rows)
        self._process = cache(self._load)

    def job_of(self, run: Process) -> Job:
        """A run that no command started, such as one from the API, is a job of its own."""
        return self._origin(run).job or Job(run.scope.tenant, run.id)

    def exists(self, job: Job) -> bool:
        return self._process(*job) is not None

    def failures(self, jobs: Collection[Job], *, to_redrive: bool = False) -> Failures:
        """Oldest first, with the jobs' own runs among them."""

        def counts(origin: Origin) -> bool:
            superseded = origin.outdated or (to_redrive and origin.provisional)
            return origin.job in jobs and not superseded

        own = [run for job in jobs if (run := self._process(*job))]
        since = min((run.created_at for run in own), default=0) - _CLOCK_SLACK
        runs = {run.id: run for run in own if run.state is not State.PROCESSED}
        letters = []
        for tenant in {job.tenant for job in jobs}:
            for run in self._since(since, PROCESS, tenant, runs_by()):
                if run.state is not State.PROCESSED and counts(self._origin(run, jobs)):
                    runs[run.id] = run
            for letter in self._since(since, LETTER, tenant, "letter"):
                if counts(self._origin_of_letter(letter, jobs)):
                    letters.append(letter)
        return Failures(sorted(runs.values(), key=lambda run: run.created_at), letters[::-1])

    def _origin(self, run: Process, jobs: Collection[Job] = ()) -> Origin:
        """Follows the predecessors back. A run that a manager started has only its time."""
        tenant, outdated, provisional, seen = run.scope.tenant, False, False, set()
        while run.id not in seen:
            seen.add(run.id)
            if (job := Job(tenant, run.id)) in jobs or run.id in self.history.jobs:
                return Origin(job, outdated, provisional)
            before = self._process(tenant, run.predecessor_id) if run.predecessor_id else None
            if before is None:
                break
            cause = completions.cause_of(before, before.epoch)
            outdated |= before.epoch > 0 and (
                run.id != completions.successor_id(tenant, cause, run.type)
            )
            provisional |= before.state is State.PROCESSED_WITH_ERRORS
            run = self._process(tenant, before.scope.run_id) or run
        return Origin(self.history.job_at(run.created_at), outdated, provisional)

    def _origin_of_letter(self, letter: Letter, jobs: Collection[Job]) -> Origin:
        engine, tenant = self._engine, letter.tenant
        if letter.run_id and (run := self._process(tenant, letter.run_id)):
            return self._origin(run, jobs)
        stored = engine.shell.load(rows.TRIGGER, rows.key_of(tenant, letter.subject))
        if stored is None:
            return Origin(self.history.job_at(letter.created_at))
        trigger, process = stored.state, None
        if trigger.event_id in (COMPLETED, WORK_REQUESTED) and not trigger.listed:
            told = _About.model_validate_json(engine.values.text(trigger.payload))
            process = self._process(tenant, told.process_id)
        run = self._process(tenant, process.scope.run_id) if process else None
        if process is None or run is None:
            return Origin(self.history.job_at(trigger.created_at))
        failed = process.state is State.PROCESSED_WITH_ERRORS
        if trigger.event_id == COMPLETED:
            cause = completions.cause_of(process, process.epoch)
            replaced = trigger.id != inbox.notice_id(tenant, COMPLETED, cause)
            outdated = process.epoch > 0 and replaced
        else:
            outdated = not failed  # the work was done all the same
        origin = self._origin(run, jobs)
        return Origin(origin.job, origin.outdated or outdated, origin.provisional or failed)

    def _load(self, tenant: str, process_id: str) -> Process | None:
        try:
            return find(self._engine, tenant, process_id).process
        except NotFound:
            return None

    def _since(self, time: float, kind: Kind[S], tenant: str, group: str) -> Iterator[S]:
        cursor = None
        while True:
            found, cursor = pagination.newest(
                self._engine, kind, Index.LIST, tenant, group, pagination.Paging(200, cursor)
            )
            yield from (each for each in found if each.created_at >= time)
            if cursor is None or (found and found[-1].created_at < time):
                return


class _About(Model, extra="ignore"):
    process_id: str
