"""What `run` and `resume` do once the workers are on their way."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from fanfold.adapters.local.database_files import InUse
from fanfold.adapters.local.home import LocalHome
from fanfold.adapters.runner import SubprocessRunner
from fanfold.cli.common.group import MISTAKE, Interrupted, is_out_of_room
from fanfold.cli.common.text import command, counted, line, say, sentence
from fanfold.cli.local import history, state_files
from fanfold.cli.local.aftermath import Aftermath
from fanfold.cli.local.follower import Follower
from fanfold.cli.local.history import Job, absolute
from fanfold.cli.local.open_work import recover, refuse_strangers
from fanfold.cli.local.workers import STDERR, default_workers, described
from fanfold.core.ids import DEFAULT_TENANT
from fanfold.core.manifest import Manifest
from fanfold.core.refusals import Invalid, Refusal
from fanfold.engine.engine import Engine
from fanfold.engine.outbox import poison_messages
from fanfold.engine.runs import commands
from fanfold.engine.store.errors import StoreFailed

if TYPE_CHECKING:
    from fanfold.emulation import MotoHome


@dataclass(frozen=True)
class Order:
    process_type: str
    args: Any
    tenant: str | None
    cost: bool

    def costed(self, home: "LocalHome | MotoHome") -> AbstractContextManager[None]:
        if not self.cost:
            return nullcontext()
        from fanfold.costs.estimate import estimated

        return estimated(home, say)

    def start(self, engine: Engine, db: Path | None = None) -> Job:
        tenant = self.tenant or DEFAULT_TENANT
        run = commands.start(engine, tenant, self.process_type, self.args, check="strict")
        job = Job(tenant, run.id)
        history.record(engine, job, db)
        say(f"Started {line(run.type)} ({run.id}).")
        return job


@dataclass(frozen=True)
class Local:
    app: str
    runners: list[SubprocessRunner]
    db: Path | None
    as_json: bool

    def run(self, order: Order) -> int:
        manifest = self._manifest()
        path = self.db or state_files.fresh(self.app)
        with self._home(manifest, path) as home:
            job = None
            try:
                if strays := _unfinished_jobs(home.engine):
                    say(f"Also finishing {counted(len(strays), 'run')} that {path} holds.")
                history.record(home.engine, None)  # or a kill could leave the run to the last job
                with order.costed(home):
                    job = order.start(home.engine, path)
                    status = self._follow(home, path, [job], strays)
            except Refusal as error:
                if job:
                    raise
                home.storage.discard = home.storage.is_new
                # Whatever the cause, there is nothing to resume.
                raise Invalid(str(error)) from None
            return self._conclude(home, path, [job], status, removable=self.db is None)

    def resume(self) -> int:
        paths = [self.db] if self.db else state_files.interrupted(self.app)
        if not paths:
            remedy = "pass --db if the run had one"
            if state_files.failed(self.app):
                remedy = "pass --redrive to run again what failed"
            raise Invalid(
                f"There is nothing to resume, since no run of {self.app} was left unfinished in "
                f"this folder ({remedy})."
            )
        manifest = self._manifest()
        statuses, trouble = [], "was stopped before it saved anything: start it again"
        for path in paths:
            try:
                with self._home(manifest, path) as home:
                    if jobs := _jobs_left(home.engine, path):
                        statuses.append(self._finish(home, path, jobs))
                    else:
                        home.storage.discard = self.db is None
            except InUse:
                if self.db:
                    raise
                trouble = "is still going, in another fanfold command"
            except Refusal as error:
                say(f"Error: {sentence(str(error))}", "red")  # one bad file holds up no other
                statuses.append(MISTAKE)
        if not statuses:
            raise Invalid(f"There is nothing to resume, since the run {trouble}.")
        return max(statuses)

    def redrive(self, run_ids: tuple[str, ...]) -> int:
        """Of the given jobs, or else of the latest."""
        paths = [self.db] if self.db else state_files.failed(self.app)[-1:]
        if not paths:
            raise Invalid(
                f"There is nothing to redrive, since no failed run of {self.app} is kept in this "
                "folder (pass --db if the run had one)."
            )
        (path,) = paths
        with self._home(self._manifest(), path, self._redriving(path, run_ids)) as home:
            engine, aftermath = home.engine, Aftermath(home.engine)
            jobs = _named_jobs(aftermath, run_ids, path)
            failures = aftermath.failures(jobs, to_redrive=True)
            ended = [run for run in failures.runs if run.state.ended]
            refuse_strangers(
                engine, [run for run in ended if run.predecessor_id is None], "a failed"
            )
            strays = [job for job in _unfinished_jobs(engine) if job not in jobs]
            history.record(engine, jobs[-1], path)
            for run in ended:
                commands.redrive(engine, run.scope.tenant, run.id)
            for letter in failures.letters:
                poison_messages.replay(engine, letter.tenant, letter.id)
            parts = {"run": len(ended), "dead letter": len(failures.letters)}
            named = " and ".join(counted(number, noun) for noun, number in parts.items() if number)
            say(f"Redriving {named}." if named else "Nothing is left to redrive.")
            state_files.unmark(path)
            return self._finish(home, path, jobs, strays)

    def _manifest(self) -> Manifest:
        return Manifest.model_validate(described(self.runners))

    @contextmanager
    def _home(self, manifest: Manifest, path: Path, again: str = "") -> Iterator[LocalHome]:
        """Says how to go on, with the command `again`, if the work is stopped."""
        again = again or command("resume", self.app, *(["--db", path] if self.db else []))
        home = LocalHome(manifest, self.runners, path=path, fires_crontabs=False)
        try:
            with home:
                yield home
        except Interrupted:
            say(f"\nStopped, with the work so far saved. To finish it: {again}", "yellow")
            raise
        except StoreFailed as error:
            if not error.intact:
                raise
            _stop(str(error), again)
        except OSError as error:
            if not is_out_of_room(error):
                raise
            _stop(f"The result cannot be written: {error.strerror}.", again)
        finally:
            state_files.prune()

    def _finish(
        self, home: LocalHome, path: Path, jobs: list[Job], strays: Sequence[Job] = ()
    ) -> int:
        status = self._follow(home, path, jobs, strays)
        removable = state_files.is_ours(path) and state_files.holds_one_job(home.storage)
        return self._conclude(home, path, jobs, status, removable=removable)

    def _follow(self, home: LocalHome, path: Path, jobs: list[Job], strays: Sequence[Job]) -> int:
        follower = Follower(home, jobs, strays)
        serve = command("dev", self.app, "--db", path)
        follower.follow(f"To take them, press Ctrl-C and use: {serve}")
        return follower.report(self.as_json)

    def _conclude(
        self, home: LocalHome, path: Path, jobs: list[Job], status: int, *, removable: bool
    ) -> int:
        if removable and not status:
            state_files.unmark(path)
            home.storage.discard = True
            return status
        home.storage.check()
        if status:
            kept = "What succeeded is kept"
            if removable:
                state_files.mark_failed(path)
                days, jobs_kept = state_files.DAYS_KEPT, state_files.FAILED_KEPT
                kept += f" for {days} days, or until {jobs_kept} more jobs fail"
            again = self._redriving(path, tuple(job.run_id for job in jobs))
            say(f"{kept}. After a mend, run only what failed: {again}", "yellow")
        return status

    def _redriving(self, path: Path, run_ids: tuple[str, ...]) -> str:
        """A command that works from any folder, and whatever else the file is given meanwhile."""
        words = ["resume", absolute(self.app), "--redrive", "--db", str(path.absolute())]
        for run_id in run_ids:
            words += ["--job", run_id]
        # The number of workers may be what keeps the load on a database down.
        if len(self.runners) != default_workers():
            words += ["--workers", str(len(self.runners))]
        return command(*words, *["--json"] * self.as_json)


def _stop(cause: str, again: str) -> NoReturn:
    saved = "the work so far is saved, so once that is mended finish it with"
    say(f"Error: {line(cause, 2_000).rstrip('.')}; {saved}: {again}", "red")
    raise click.exceptions.Exit(MISTAKE)


def _unfinished_jobs(engine: Engine) -> list[Job]:
    """Takes up what is left, and returns the jobs that it belongs to, oldest first."""
    left = recover(engine)
    return list(dict.fromkeys(map(Aftermath(engine).job_of, left))) if left else []


def _jobs_left(engine: Engine, path: Path) -> list[Job]:
    aftermath = Aftermath(engine)
    if jobs := list(filter(aftermath.exists, _unfinished_jobs(engine))):
        # The stopped command's own job may have ended before the others that it took up.
        stopped = aftermath.history.job_at(engine.clock.now())
        if stopped and stopped not in jobs and aftermath.exists(stopped):
            jobs.append(stopped)
        say(f"Resuming {counted(len(jobs), 'run')}.")
    elif (latest := aftermath.history.latest) and aftermath.exists(latest):
        say("No run was left unfinished. This is the latest.")
        jobs = [latest]
    for job in jobs:
        history.record(engine, job, path)
    return jobs


def _named_jobs(aftermath: Aftermath, run_ids: tuple[str, ...], path: Path) -> list[Job]:
    known = aftermath.history
    jobs = []
    for run_id in dict.fromkeys(run_ids or [""]):
        job = known.jobs.get(run_id) if run_id else known.latest
        if job is None or not aftermath.exists(job):
            raise Invalid(
                f"There is nothing to redrive, since {path} holds no job {run_id}".strip()
            )
        jobs.append(job)
    return jobs


def run_on_moto(app: str, order: Order, workers: int, as_json: bool) -> int:
    try:
        from fanfold.emulation import MotoHome

        home = MotoHome(app, workers=workers, output=STDERR)
    except ImportError as error:
        raise Invalid(
            f"--on moto needs the moto extra ({error}): pip install 'fanfold[moto]'."
        ) from None
    with home, order.costed(home):
        follower = Follower(home, [order.start(home.engine)])
        try:
            follower.follow(f"Only a server takes them: use {command('dev', app)}")
        except Interrupted:
            say("\nStopped. moto keeps nothing, so this run cannot be resumed.", "yellow")
            raise
        return follower.report(as_json)
