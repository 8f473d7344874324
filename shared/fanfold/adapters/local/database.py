"""The connection to SQLite."""

import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from fanfold.adapters.local.health import Health

T = TypeVar("T")

_DAMAGED = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_UNWRITABLE = {
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
}
_PRIMARY_CODE = 0xFF  # the low byte of an extended result code


class Database:
    """One connection that all threads share."""

    def __init__(self, path: str = ":memory:", health: Health | None = None) -> None:
        self._lock = threading.Lock()
        self._health = health or Health(path)
        self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        # A killed process loses nothing. A power cut may lose the last writes, but keeps order.
        self.script("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")

    def fetch(self, statement: str, arguments: Sequence[object] = ()) -> list[Any]:
        return self._use(lambda connection: connection.execute(statement, arguments).fetchall())

    def change(self, statement: str, arguments: Sequence[object] = ()) -> int:
        """Returns how many rows it changed."""
        return self._use(lambda connection: connection.execute(statement, arguments).rowcount)

    def script(self, statements: str) -> None:
        self._use(lambda connection: connection.executescript(statements))

    def copy_to(self, path: Path) -> None:
        with self._lock, closing(sqlite3.connect(path)) as copy:
            self._connection.backup(copy)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with self._lock:
            self._health.check()
            try:
                return work(self._connection)
            except sqlite3.Error as error:
                code = getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE
                if code == sqlite3.SQLITE_IOERR:  # as for a quota, or a limit on a file's size
                    raise self._health.fail(f"{error} (the disk may be full)") from None
                if code in _UNWRITABLE or code in _DAMAGED:
                    raise self._health.fail(error, intact=code not in _DAMAGED) from None
                raise
