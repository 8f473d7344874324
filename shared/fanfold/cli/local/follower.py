"""Follows a job on this machine until it and all that it set off have ended, and reports it."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from fanfold.adapters.local.home import LocalHome
from fanfold.cli.common import processes
from fanfold.cli.common.progress import Progress
from fanfold.cli.common.text import counted, line, say
from fanfold.cli.local.aftermath import Aftermath, Failures
from fanfold.cli.local.history import Job
from fanfold.cli.local.open_work import unfinished
from fanfold.core.manifest import COMPLETED
from fanfold.core.process.machine import State
from fanfold.engine.outbox import sweeper
from fanfold.engine.queries import tree
from fanfold.engine.queries.overview import causes
from fanfold.engine.queries.process_views import show
from fanfold.models.views import ProcessView

if TYPE_CHECKING:
    from fanfold.emulation import MotoHome

_QUIET = 0.25  # a run that is over by then shows no progress
_LINGERING = 2.0
_ROWS_SEEN = 3  # of each shard, for one picture
_SHOWN = 3  # successors, and dead letters


class Follower:
    def __init__(
        self, home: "LocalHome | MotoHome", jobs: list[Job], strays: Sequence[Job] = ()
    ) -> None:
        """`strays` are finished too, and their failures shown, but they decide nothing."""
        self._home = home
        self._engine = home.engine
        self._jobs = jobs
        self._strays = strays
        self._began = time.time()
        self._succeeded: Counter[str] = Counter()  # the other runs, by type

    def follow(self, external_remedy: str) -> None:
        self._home.bus.listeners.append(self._hear)
        self._home.start()
        draw_at, was_settled = time.monotonic() + _QUIET, False
        with Progress() as progress:
            while True:
                looked = time.monotonic()
                # Twice, since the shards are read in turn and work may move to one already read.
                settled = not sweeper.has_open_rows(self._engine.ports.rows)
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
        """Returns the exit status: 1 if a job failed, or anything that it set off."""
        for job in self._jobs:
            run = tree.whole_process(self._engine, job.tenant, job.run_id)
            self._explain(run)
            say(processes.ending_of(run), processes.colour_of(run))
            processes.print_result(run, as_json)
        for process_type, count in self._succeeded.items():
            _say_ended(count, process_type, State.PROCESSED, "green")
        aftermath = Aftermath(self._engine)
        self._show(aftermath.failures(self._strays))
        self._show(failures := aftermath.failures(self._jobs))
        return int(bool(failures))

    def _show(self, failures: Failures) -> None:
        by_type: dict[str, list[Job]] = {}
        for run in failures.runs:
            if (other := Job(run.scope.tenant, run.id)) not in self._jobs:
                by_type.setdefault(run.type, []).append(other)
        for process_type, others in by_type.items():
            example = tree.process(self._engine, *others[0])
            self._explain(example)
            _say_ended(len(others), process_type, example.state, "red")
        for letter in failures.letters[:_SHOWN]:
            heading = f"Gave up trying to {letter.action}: {letter.failure.message}"
            say(f"{heading}\n{letter.failure.stack_trace}".rstrip(), "red")
        if more := len(failures.letters[_SHOWN:]):
            say(f"… and {counted(more, 'more dead letter')}.", "red")

    def _explain(self, run: ProcessView) -> None:
        if run.num_errors:
            found = processes.gathered(partial(causes, self._engine, run.tenant, run.id))
            find = partial(tree.whole_process, self._engine, run.tenant)
            click.echo(f"\n{processes.failures_of(found, find)}\n", err=True)

    def _hear(self, event: str, detail: Any) -> None:
        succeeded = event == COMPLETED and detail["successful"]
        if succeeded and Job(detail["tenantId"], detail["processId"]) not in self._jobs:
            self._succeeded[detail["processType"]] += 1

    def _picture(self) -> tuple[list[ProcessView], list[ProcessView]]:
        engine, ids = self._engine, {job.run_id for job in self._jobs}
        found = list(islice(unfinished(engine, sweeper.open_rows(engine, _ROWS_SEEN)), 200))
        others = [each for each in found if each.parent_id is None and each.id not in ids]
        busy = [each for each in found if each.parent_id and each.role and each.work.turn]
        runs = [tree.process(engine, job.tenant, job.run_id) for job in self._jobs[-_SHOWN:]]
        return runs + show(engine, others[:_SHOWN]), show(engine, busy[:20])


def _say_ended(count: int, process_type: str, state: State, colour: str) -> None:
    say(f"{counted(count, 'run')} of {line(process_type)} also ended {state}.", colour)


def _pause(since: float, least: float, most: float) -> float:
    """Looking takes the engine's own time, so it gets a twentieth of that at most."""
    return min(most, max(least, 20 * (time.monotonic() - since)))
