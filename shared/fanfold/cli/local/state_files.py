"""Where a run keeps its state when it is given no `--db`, and for how long.

A file that has a mark beside it holds a job that failed. Any other is of a run that was
interrupted or is still going, and stays until `resume` has finished it.
"""

import os
import re
import stat
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from fanfold.adapters.clock import SystemClock
from fanfold.adapters.local.storage import Storage
from fanfold.cli.local.history import History
from fanfold.core.ids import digest
from fanfold.core.refusals import Invalid, Refusal
from fanfold.engine.outbox import sweeper
from fanfold.sdk.loader import split_reference

FAILED_KEPT = 10  # in one folder
DAYS_KEPT = 7

_FOLDER = Path(".fanfold")
_NAME = re.compile(r"[0-9a-f]{10}-[0-9a-f]{16,}-\d+\.db")
_MARK = "-failed"
_IGNORE_ALL = b"*\n"


def fresh(app: str) -> Path:
    """A file that no other run uses."""
    name = f"{_prefix(app)}-{time.time_ns():x}-{os.getpid()}.db"
    with suppress(OSError):
        _FOLDER.mkdir(mode=0o700, exist_ok=True)
        ignore = _FOLDER / ".gitignore"
        # Not each time: on a full disk that would leave it empty, and git would see the files.
        if not ignore.is_file() or ignore.read_bytes() != _IGNORE_ALL:
            ignore.write_bytes(_IGNORE_ALL)
        if os.access(_FOLDER, os.W_OK | os.X_OK):
            return _FOLDER / name
    with suppress(OSError):
        _spare().mkdir(mode=0o700, exist_ok=True)
    if not _is_private(_spare()):
        raise Invalid(f"Neither {_FOLDER} nor {_spare()} can hold the run's state: pass --db FILE.")
    return _spare() / name


def is_ours(path: Path) -> bool:
    """Whether `fresh` named it. No other file is ever removed."""
    return path.parent.name in (_FOLDER.name, _spare().name) and bool(_NAME.fullmatch(path.name))


def interrupted(app: str) -> list[Path]:
    """The files of the app's runs from this folder, oldest first. Some may still be in use."""
    return [path for path in _left_by(app) if not _mark_of(path).exists()]


def failed(app: str) -> list[Path]:
    return [path for path in _left_by(app) if _mark_of(path).exists()]


def mark_failed(path: Path) -> None:
    # With no room even for this, `resume` shows the failure once more and marks it then.
    with suppress(OSError):
        _mark_of(path).touch(0o600)
        os.utime(path)


def unmark(path: Path) -> None:
    with suppress(OSError):
        _mark_of(path).unlink()


def holds_one_job(storage: Storage) -> bool:
    """With more, a user has taken the file for a `--db` of their own."""
    return len(History(storage.rows).jobs) <= 1


def prune() -> None:
    """Removes the files of failed jobs that are too old or too many."""
    oldest = time.time() - DAYS_KEPT * 86_400
    for folder in _folders():
        used: dict[Path, float] = {}
        for mark in folder.glob(f"*{_MARK}"):
            path = Path(str(mark).removesuffix(_MARK))
            if is_ours(path):
                used[path] = 0  # if the database is gone, its mark and its blobs go too
                with suppress(OSError):
                    used[path] = path.stat().st_mtime
        for rank, path in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
            if rank >= FAILED_KEPT or used[path] < oldest:
                _remove_if_at_rest(path)


def _remove_if_at_rest(path: Path) -> None:
    with suppress(Refusal), closing(Storage(path, SystemClock())) as storage:
        # Asked again under the lock, since a redrive may have begun and been stopped meanwhile.
        at_rest = _mark_of(path).exists() and not sweeper.has_open_rows(storage.rows)
        storage.discard = storage.is_new or (at_rest and holds_one_job(storage))
        if storage.discard:
            unmark(path)


def _left_by(app: str) -> list[Path]:
    found = (path for folder in _folders() for path in sorted(folder.glob(f"{_prefix(app)}-*.db")))
    return list(filter(is_ours, found))


def _folders() -> list[Path]:
    own = [_FOLDER] if os.access(_FOLDER, os.R_OK | os.X_OK) else []
    return [*own, _spare()] if _is_private(_spare()) else own


def _mark_of(path: Path) -> Path:
    return Path(f"{path}{_MARK}")


def _prefix(app: str) -> str:
    """The same for each way to spell an app. The folder counts, as inputs may be relative to it."""
    target, attribute = split_reference(app)
    path = target if target.endswith(".py") else target.replace(".", os.sep) + ".py"
    return digest(os.getcwd(), os.path.realpath(path), attribute or "app")[:10]


def _spare() -> Path:
    return Path(tempfile.gettempdir(), f"fanfold-{os.getuid()}")


def _is_private(folder: Path) -> bool:
    """Others can write to the temporary folder, and a planted run would be resumed as this user."""
    try:
        found = folder.lstat()
    except OSError:
        return False
    others_write = found.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not others_write
