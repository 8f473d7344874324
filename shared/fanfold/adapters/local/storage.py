"""Opens a database file for one process alone, with its blobs in a folder beside it."""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from fanfold.adapters.local.blobs import FileBlobs, MemoryBlobs
from fanfold.adapters.local.database import Database
from fanfold.adapters.local.database_files import Files
from fanfold.adapters.local.health import Health
from fanfold.adapters.local.rows import SqliteRows
from fanfold.adapters.local.schedules import LocalSchedules
from fanfold.engine.store.ports import Change, Clock


class Storage:
    """With no path, everything is in memory. Set `discard` to have `close` remove the files."""

    def __init__(
        self, path: Path | None, clock: Clock, on_change: Callable[[Change], object] | None = None
    ) -> None:
        self._clock = clock
        self._opened = ExitStack()
        self._looking = threading.Lock()
        self._closed = False
        self._files = Files(path) if path else None
        self._opened.callback(self._leave_files)
        self.health = Health(path) if path else Health()
        self.is_new = self._files is None or self._files.is_new
        self.discard = self.is_new  # until it has opened
        try:
            self._open(path, on_change)
        except BaseException as error:
            self.close()
            if isinstance(error, sqlite3.Error):
                raise self.health.fail(error) from None
            raise
        self.discard = False

    def _open(self, given: Path | None, on_change: Callable[[Change], object] | None) -> None:
        files = self._files
        self._database = database = Database(str(files.path if files else ":memory:"), self.health)
        self._opened.callback(database.close)
        self.rows = SqliteRows(database, "fanfold_rows", on_change)
        self.definitions = SqliteRows(database, "fanfold_definitions")
        self.schedules = LocalSchedules(self._clock, database)
        self.blobs = MemoryBlobs(self._clock.now)
        if files and given:
            files.record_name(database)
            self.blobs = blobs = FileBlobs(files.blobs, self._clock.now, self.health)
            if given.is_symlink():
                blobs.adopt(Path(f"{given}-blobs"))  # where the first release put them

    def check(self) -> None:
        """Raises `StoreFailed` if it has failed. SQLite would go on writing to a removed file."""
        with self._looking:
            self.health.check()
            if self._closed or self._files is None or self._files.are_in_place:
                return
            if self._files.put_back(self._database):
                raise self.health.fail("it was removed while in use, and has been put back")
            raise self.health.fail("it was removed or replaced while in use", intact=False)

    def purge(self, blobs_kept_for: float) -> None:
        now = self._clock.now()
        self.rows.purge(now)
        self.blobs.purge(now - blobs_kept_for)

    def close(self) -> None:
        with self._looking:
            self._closed = True
            self._opened.close()

    def _leave_files(self) -> None:
        if self._files:
            if self.discard and self._files.are_in_place:
                self._files.remove()
            self._files.release()
