"""Follows a job on this machine until it and all that it set off have ended, and reports it."""

import time
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Protocol

import click

from fanfold.adapters.local.bus import MemoryBus
from fanfold.cli.common import processes
from fanfold.cli.common.progress import Progress
from fanfold.cli.common.text import counted, line, say
from fanfold.cli.local.flight import unfinished
from fanfold.cli.local.workers import Output
from fanfold.core.manifest import COMPLETED
from fanfold.core.views import ProcessView
from fanfold.engine import dead_letters, keys, queries, sweeper
from fanfold.engine.engine import Engine
from fanfold.engine.reading.overview import causes
from fanfold.engine.reading.showing import show
from fanfold.engine.shell import Kind, Labels

_QUIET = 0.25  # a run that is over by then shows no progress
_LINGERING = 2.0
_ROWS_SEEN = 3  # of each shard, for one picture
_SHOWN = 3  # successors, and dead letters


class Home(Protocol):
    @property
    def engine(self) -> Engine: ...

    @property
    def bus(self) -> MemoryBus: ...

    def start(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Job:
    """The run that a command started, as opposed to its successors."""

    tenant: str
    run_id: str


_LATEST = Kind("job", Job, lambda _: Labels())
_KEY = keys.single("", _LATEST.name, "")


def remember(engine: Engine, job: Job) -> None:
    """So that `resume` can name the result when only successors, or nothing, are left to do."""
    engine.shell.update(_LATEST, _KEY, lambda _: job)


def latest(engine: Engine) -> Job | None:
    stored = engine.shell.load(_LATEST, _KEY)
    return stored.state if stored else None


class Follower:
    def __init__(self, home: Home, jobs: list[Job]) -> None:
        self._home = home
        self._engine = home.engine
        self._jobs = jobs
        self._began = time.time()
        # The other runs that ended, by type and state: how many, and the first.
        self._others: Counter[tuple[str, str]] = Counter()
        self._examples: dict[tuple[str, str], Job] = {}

    def follow(self, output: Output, external_remedy: str) -> None:
        self._home.bus.listeners.append(self._hear)
        self._home.start()
        draw_at, was_settled = time.monotonic() + _QUIET, False
        with Progress() as progress:
            output.write = progress.write
            while True:
                looked = time.monotonic()
                # Twice, since the shards are read in turn and work may move to one already read.
                settled = not sweeper.open_rows(self._engine, 1)
                if settled and was_settled:
                    return
                was_settled, pause = settled, _pause(looked, 0.005, 0.25)
                if not settled and looked >= draw_at:
                    self._draw(progress, external_remedy)
                    draw_at = looked + _pause(looked, 0.15, 2.0)
                time.sleep(0.005 if settled else pause)

    def _draw(self, progress: Progress, external_remedy: str) -> None:
        runs, busy = self._picture()
        progress.update(runs, busy)
        if any(each.waiting and each.waiting.reason == "report" for each in (*runs, *busy)):
            progress.notice(f"The run waits for external reports. {external_remedy}")
        endings = [run.ended_at.timestamp() for run in runs if run.ended_at]
        if len(endings) == len(runs) and time.time() > max(self._began, *endings) + _LINGERING:
            progress.notice("The job has ended, and what listens to it is still at work.")

    def report(self, as_json: bool) -> int:
        """Returns the exit status, which the jobs decide and their successors do not."""
        status = 0
        for job in self._jobs:
            run = queries.whole_process(self._engine, job.tenant, job.run_id)
            self._explain(run)
            say(processes.ending_of(run), processes.colour_of(run))
            processes.print_result(run, as_json)
            status = max(status, processes.status_of(run))
        for (process_type, state), count in self._others.items():
            other = self._examples[process_type, state]
            run = queries.process(self._engine, other.tenant, other.run_id)
            self._explain(run)
            ended = f"{counted(count, 'run')} of {line(process_type)} also ended {state}."
            say(ended, processes.colour_of(run))
        for tenant in {job.tenant for job in self._jobs}:
            for letter in dead_letters.listing(self._engine, tenant, limit=_SHOWN).items:
                if letter.created_at.timestamp() >= self._began:
                    heading = f"Gave up trying to {letter.action}: {letter.reason}"
                    say(f"{heading}\n{letter.stack_trace}".rstrip(), "red")
        return status

    def _explain(self, run: ProcessView) -> None:
        if run.num_errors:
            found = causes(self._engine, run.tenant, run.id)
            find = partial(queries.whole_process, self._engine, run.tenant)
            click.echo(f"\n{processes.failures_of(found, find)}\n", err=True)

    def _hear(self, event: str, detail: Any) -> None:
        if event == COMPLETED:
            run = Job(detail["tenantId"], detail["processId"])
            if run not in self._jobs:
                kind = detail["processType"], detail["state"]
                self._examples.setdefault(kind, run)
                self._others[kind] += 1

    def _picture(self) -> tuple[list[ProcessView], list[ProcessView]]:
        engine, ids = self._engine, {job.run_id for job in self._jobs}
        found = list(islice(unfinished(engine, sweeper.open_rows(engine, _ROWS_SEEN)), 200))
        others = [each for each in found if each.parent_id is None and each.id not in ids]
        busy = [each for each in found if each.parent_id and each.role and each.work.turn]
        runs = [queries.process(engine, job.tenant, job.run_id) for job in self._jobs[-_SHOWN:]]
        return runs + show(engine, others[:_SHOWN]), show(engine, busy[:20])


def _pause(since: float, least: float, most: float) -> float:
    """Looking takes the engine's own time, so it gets a twentieth of that at most."""
    return min(most, max(least, 20 * (time.monotonic() - since)))
