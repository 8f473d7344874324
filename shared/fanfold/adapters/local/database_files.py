"""A database's files, held by one process alone under whichever name it was given.

SQLite's log, the lock and the blobs are all found by the database's name, so every path to one
file must come to the same name.
"""

import fcntl
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from fanfold.adapters.local.database import Database
from fanfold.core.refusals import Conflict, Invalid

_PRIVATE = 0o600  # inputs, outputs and tokens are in it. SQLite gives its log the same mode.


class InUse(Conflict):
    """Another process holds the database."""


class Files:
    """Holding the lock is how `resume` knows that no worker of the database is alive."""

    def __init__(self, given: Path) -> None:
        self._lock: int | None = None
        try:
            self.path = _own_name(given)
            self._lock = _lock(self._beside("lock"))
            self.is_new = not self.path.exists()
            if self.is_new:
                self.path.touch(_PRIVATE)
            self._identity = self.path.stat()
        except BlockingIOError:
            raise InUse(f"{given} is in use by another fanfold command.") from None
        except OSError as error:
            self.release()
            raise Invalid(f"{given} cannot be used as a database: {error.strerror}.") from None
        self.blobs = self._beside("blobs")

    def record_name(self, database: Database) -> None:
        """In the file itself and not only in its log, which a hard link does not lead to."""
        database.script("CREATE TABLE IF NOT EXISTS fanfold_name (path BLOB NOT NULL)")
        name = (os.fsencode(self.path),)
        if database.fetch("SELECT path FROM fanfold_name") != [name]:
            database.change("REPLACE INTO fanfold_name (rowid, path) VALUES (1, ?)", name)
            database.fetch("PRAGMA wal_checkpoint")

    @property
    def are_in_place(self) -> bool:
        try:
            return os.path.samestat(self._identity, self.path.stat())
        except OSError:
            return False

    def put_back(self, database: Database) -> bool:
        """Saves a database whose file was removed, unless another has its name by now."""
        if os.path.lexists(self.path):
            return False
        copy = self._beside("copy")
        try:
            copy.touch(_PRIVATE)
            database.copy_to(copy)
            self._unlink("wal", "shm")  # they belong to the file that is gone
            copy.rename(self.path)
        except (OSError, sqlite3.Error):
            with suppress(OSError):
                copy.unlink()
            return False
        return True

    def remove(self) -> None:
        # The database goes first, so that a kill here leaves no half of one to be resumed.
        with suppress(OSError):
            self.path.unlink()
            self._unlink("wal", "shm", "journal")
            shutil.rmtree(self.blobs)

    def release(self) -> None:
        if self._lock is not None:
            with suppress(OSError):
                if os.fstat(self._lock).st_nlink:  # or the name may be another's lock by now
                    self._unlink("lock")
            os.close(self._lock)
            self._lock = None

    def _beside(self, suffix: str) -> Path:
        return Path(f"{self.path}-{suffix}")

    def _unlink(self, *suffixes: str) -> None:
        for suffix in suffixes:
            self._beside(suffix).unlink(missing_ok=True)


def _own_name(given: Path) -> Path:
    path = Path(os.path.realpath(given))
    if not path.is_file() or path.stat().st_nlink == 1:
        return path
    # `immutable` reads the file alone, and makes no log under this name.
    with (
        suppress(sqlite3.Error, OSError),
        closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection,
    ):
        for (name,) in connection.execute("SELECT path FROM fanfold_name"):
            if os.path.samefile(path, name):
                return Path(os.path.realpath(os.fsdecode(name)))
    raise Invalid(
        f"{given} has hard links, and each name would get its own log and large values: "
        "remove all but the name that it was used under."
    )


def _lock(lock: Path) -> int:
    while True:
        lock.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(lock, os.O_CREAT | os.O_RDWR, _PRIVATE)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(descriptor)
            raise
        if os.fstat(descriptor).st_nlink:  # or its last holder removed it in between
            return descriptor
        os.close(descriptor)
