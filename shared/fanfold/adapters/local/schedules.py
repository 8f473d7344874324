"""Schedules on one machine. They are given, and read, Scheduler's own expressions."""

import threading
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from fanfold.adapters.local.database import Database
from fanfold.core import cron
from fanfold.engine.store.ports import MAX_DELAY, Clock, Schedule

# A laptop that wakes does not replay the night. A test's clock moves by MAX_DELAY at most.
_TOO_LATE = MAX_DELAY + 60


class _Timer(NamedTuple):
    schedule: Schedule
    timetable: cron.Timetable
    next: datetime | None = None

    def past(self, time: float) -> "_Timer":
        return self._replace(next=next(self.timetable.times(time, self.schedule.start or 0), None))


class LocalSchedules:
    """With a database, schedules outlive a restart. Their place in time does not."""

    def __init__(self, clock: Clock, database: Database | None = None) -> None:
        self._clock = clock
        self._database = database or Database()
        self._lock = threading.Lock()
        self._database.fetch(
            """CREATE TABLE IF NOT EXISTS fanfold_schedules (name TEXT PRIMARY KEY,
            expression TEXT NOT NULL, timezone TEXT NOT NULL, payload TEXT NOT NULL, start REAL)"""
        )
        rows = self._database.fetch("SELECT * FROM fanfold_schedules")
        self._timers = {name: self._timer(Schedule(*fields)) for name, *fields in rows}

    def put(self, name: str, schedule: Schedule) -> None:
        with self._lock:
            old = self._timers.get(name)
            if old is None or old.schedule != schedule:
                timer = self._timer(schedule)
                self._database.fetch(
                    "REPLACE INTO fanfold_schedules VALUES (?, ?, ?, ?, ?)", (name, *schedule)
                )
                self._timers[name] = timer

    def delete(self, name: str) -> None:
        with self._lock:
            self._database.fetch("DELETE FROM fanfold_schedules WHERE name = ?", (name,))
            self._timers.pop(name, None)

    @property
    def next_time(self) -> float | None:
        """When the next firing falls due."""
        first = self._first()
        return first[0].timestamp() if first else None

    def due(self) -> Iterator[tuple[str, datetime]]:
        """The payload and time of each firing that has come due, oldest first.

        One counts as handled when the next is asked for, so after an exception it comes again.
        """
        now = self._clock.now()
        while (first := self._first()) and first[0].timestamp() <= now:
            time, name, timer = first
            if time.timestamp() > now - _TOO_LATE:
                yield timer.schedule.payload, time
            with self._lock:
                if self._timers.get(name) is timer:
                    self._timers[name] = timer.past(max(time.timestamp(), now - _TOO_LATE))

    def _first(self) -> tuple[datetime, str, _Timer] | None:
        with self._lock:
            waiting = [(each.next, name, each) for name, each in self._timers.items() if each.next]
        return min(waiting, default=None)

    def _timer(self, schedule: Schedule) -> _Timer:
        timetable = cron.parse(schedule.expression, schedule.timezone)
        return _Timer(schedule, timetable).past(self._clock.now())
