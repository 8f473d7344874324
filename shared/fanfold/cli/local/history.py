"""Which jobs a database was given, and when. So each command answers for its own job alone."""

import os
import sys
from bisect import bisect_right
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fanfold.adapters.clock import SystemClock
from fanfold.adapters.local.storage import Storage
from fanfold.cli.common.text import say
from fanfold.core.failures import storable
from fanfold.engine.engine import Engine
from fanfold.engine.store import keys
from fanfold.engine.store.ports import Rows
from fanfold.engine.store.shell import Kind, Labels
from fanfold.sdk.loader import split_reference


class Job(NamedTuple):
    """The run that a command started, as opposed to those that it set off."""

    tenant: str
    run_id: str


@dataclass(frozen=True, slots=True)
class Entry:
    """From `since` until the next entry, the database served this job, or with no id none."""

    tenant: str
    run_id: str
    since: float | None = None
    folder: str = ""  # where its workers ran
    db: str = ""  # where the database was then
    expires: int | None = None

    @property
    def job(self) -> Job | None:
        return Job(self.tenant, self.run_id) if self.run_id else None


_ENTRY = Kind("job", Entry, lambda entry: Labels(expires=entry.expires))
_FIRST = keys.single("", _ENTRY.name, "")


def record(engine: Engine, job: Job | None, db: Path | None = None) -> None:
    """Says that what starts from here on is the doing of `job`."""
    now, settings = engine.clock.now(), engine.settings
    tenant, run_id = job or ("", "")
    entry = Entry(
        tenant,
        run_id,
        since=now,
        folder=storable(os.getcwd()),
        db=storable(os.path.realpath(db)) if db else "",
        expires=int(now + settings.run_deadline + settings.retention),
    )
    # Numbered and not timed, since a clock may be set back.
    earlier = [row.key.sort for row in engine.ports.rows.query(_FIRST.partition, f"{_FIRST.sort}#")]
    number = int(earlier[-1].rpartition("#")[2]) + 1 if earlier else 0
    engine.shell.create(_ENTRY, _FIRST._replace(sort=f"{_FIRST.sort}#{number:012}"), entry)


class History:
    def __init__(self, rows: Rows) -> None:
        self._entries = [_ENTRY.decode(row).state for row in rows.query(_FIRST.partition)]
        self._timed = [entry for entry in self._entries if entry.since]
        self.jobs = {entry.run_id: entry.job for entry in self._entries if entry.job}

    @property
    def latest(self) -> Job | None:
        return next((entry.job for entry in reversed(self._entries) if entry.job), None)

    def job_at(self, time: float) -> Job | None:
        past = bisect_right(self._timed, time, key=lambda entry: entry.since or 0)
        return self._timed[past - 1].job if past else None

    def folder_of(self, job: Job, db: Path) -> Path | None:
        """Where the job began, unless that is gone, or the database is a copy or has moved."""
        first = next((entry for entry in self._timed if entry.job == job), None)
        if first and first.db == os.path.realpath(db) and os.path.isdir(first.folder):
            return Path(first.folder)
        return None


def absolute(app: str) -> str:
    """A module's name stays as it is."""
    target, _ = split_reference(app)
    is_file = target.endswith(".py") or os.sep in target
    return str(Path(app).absolute()) if is_file else app


def enter_folder_of_job(app: str, db: Path, run_id: str | None) -> tuple[str, Path]:
    """Moves this process to where the job began. Returns `app` and `db` as seen from there.

    So a job can be finished from any folder, and its relative paths mean what they meant.
    """
    with closing(Storage(db, SystemClock())) as storage:
        history = History(storage.rows)
    job = history.jobs.get(run_id) if run_id else history.latest
    folder = history.folder_of(job, db) if job else None
    if folder is None or folder.samefile(os.curdir):
        return app, db
    app, db = absolute(app), db.absolute()
    sys.path.append(os.getcwd())  # for a module that was named from here
    os.chdir(folder)
    os.environ["PWD"] = str(folder)
    say(f"Working in {folder}, where the job began.")
    return app, db
