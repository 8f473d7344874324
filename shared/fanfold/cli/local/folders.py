"""Lets a job be finished from any folder, with its relative paths meaning what they meant."""

import os
import sys
from contextlib import closing
from pathlib import Path

from fanfold.adapters.clock import SystemClock
from fanfold.adapters.local.storage import Storage
from fanfold.cli.common.text import say
from fanfold.cli.local.history import History
from fanfold.sdk.loader import split_reference


def absolute(app: str) -> str:
    """A module's name stays as it is."""
    target, _ = split_reference(app)
    is_file = target.endswith(".py") or os.sep in target
    return str(Path(app).absolute()) if is_file else app


def enter_folder_of_job(app: str, db: Path, run_id: str | None) -> tuple[str, Path]:
    """Moves this process to where the job began. Returns `app` and `db` as seen from there."""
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
