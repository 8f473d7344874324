"""The engine on one machine: a thread for each worker, and one for the transitions."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from fanfold.adapters.clock import ShiftedClock
from fanfold.adapters.local.bus import MemoryBus
from fanfold.adapters.local.queues import MemoryQueues
from fanfold.adapters.local.storage import Storage
from fanfold.core.manifest import Manifest
from fanfold.engine.crontabs import firings
from fanfold.engine.engine import Engine
from fanfold.engine.outbox import sweeper
from fanfold.engine.outbox.dispatch import deliver
from fanfold.engine.outbox.relay import relay
from fanfold.engine.settings import Settings
from fanfold.engine.store.ports import MAX_DELAY, Change, Ports
from fanfold.engine.supervisor.protocol import Runner

# Writes are free here, so a cancel is noticed, and a long wait ended, sooner than on AWS.
LOCAL_SETTINGS = Settings(heartbeat=2, sweep_interval=10)
_DAY = 86_400
_PURGE_INTERVAL = 5.0  # at least
_PURGE_SHARE = 0.01  # of the time at most, since a purge looks at every row and blob
_LAST_WORDS = 0.25  # for a thread whose worker has just finished to notice the close

_log = logging.getLogger(__name__)


class LocalRunner(Runner, Protocol):
    def interrupt(self) -> None:
        """Kills the worker if it can, from any thread."""

    def close(self) -> None: ...


class LocalHome(AbstractContextManager["LocalHome"]):
    """After `start` it works in the background. Without, `drain` works in the calling thread."""

    def __init__(
        self,
        manifest: Manifest,
        runners: Sequence[LocalRunner],
        *,
        path: Path | None = None,
        settings: Settings = LOCAL_SETTINGS,
        clock: ShiftedClock | None = None,
        twice: bool = False,
        fires_crontabs: bool = True,
    ) -> None:
        """`twice` delivers every message two times, as SQS may."""
        self.runners = runners
        self.clock = clock or ShiftedClock()
        self.queues = MemoryQueues(self.clock)
        self.bus = MemoryBus()
        self._fires_crontabs = fires_crontabs
        self._copies = 2 if twice else 1
        self.storage = storage = Storage(path, self.clock, self._relay)
        self.schedules = storage.schedules
        ports = Ports(
            storage.rows,
            storage.definitions,
            self.queues,
            storage.blobs,
            self.bus,
            self.schedules,
            self.clock,
        )
        self.engine = Engine(ports, manifest, settings)
        self._threads: list[threading.Thread] = []
        self._closed = threading.Event()
        self._busy: set[int] = set()  # the runners that have a message, by `id`
        self._purge_at = 0.0
        try:
            self._purge()
        except BaseException:
            storage.close()
            raise

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        self._threads = [
            threading.Thread(target=self._serve, args=(runner,), daemon=True)
            for runner in (None, *self.runners)
        ]
        self._threads.append(threading.Thread(target=self._keep_house, daemon=True))
        for thread in self._threads:
            thread.start()

    def drain(self) -> None:
        """Returns when no message is ready or being handled."""
        while not self.queues.idle:
            self.storage.health.check()
            if self._threads:
                time.sleep(0.002)
            elif not self.handle(None):
                self.handle(self.runners[0])

    def advance(self, seconds: float) -> None:
        """Moves the clock forward, doing on the way what falls due."""
        self.drain()
        target = self.clock.shift + seconds
        while (left := target - self.clock.shift) > 0:
            timers = filter(None, (self.queues.next_release, self.schedules.next_time))
            waits = (time - self.clock.now() for time in timers)
            self.clock.shift += max(min(left, MAX_DELAY, *waits), 1e-3)
            self.drain()
            self.tend()
            self.drain()

    def tend(self) -> None:
        """Does what AWS does on a timer."""
        self.storage.check()
        if self.clock.now() >= self._purge_at:
            self._purge()
        for firing in self.schedules.due() if self._fires_crontabs else ():
            firings.fired(self.engine, *firing)
        sweeper.sweep(self.engine, self.engine.settings.sweep_interval)

    def close(self) -> None:
        """Stops at once. Work in flight is left for `sweeper.recover`, and loses no attempt."""
        self._closed.set()
        self.queues.close()
        self.storage.close()  # first, so that no worker's kill is saved as its crash
        patience = time.monotonic() + _LAST_WORDS
        while self._busy and time.monotonic() < patience:
            time.sleep(0.002)
        for thread in self._threads:
            # An idle worker is left to end by itself, and write out what it has buffered.
            for runner in self.runners:
                if id(runner) in self._busy:
                    runner.interrupt()
            thread.join(1)
        for runner in self.runners:
            runner.close()

    @property
    def _stopped(self) -> bool:
        """A store's failure is reported once, by whoever next uses or checks the store."""
        return self._closed.is_set() or self.storage.health.failed

    def _purge(self) -> None:
        began, settings = time.monotonic(), self.engine.settings
        self.storage.purge(settings.run_deadline + settings.retention + _DAY)
        pause = max(_PURGE_INTERVAL, (time.monotonic() - began) / _PURGE_SHARE)
        self._purge_at = self.clock.now() + pause

    def _relay(self, change: Change) -> None:
        for _ in range(self._copies):
            relay([change], self.queues, self.clock)

    def _serve(self, runner: LocalRunner | None) -> None:
        while not self._stopped:
            self.handle(runner, patience=None if runner else 1.0)

    def handle(self, runner: LocalRunner | None, patience: float | None = 0) -> bool:
        """Handles one message for a worker or, with no runner, a transition, if one is ready."""
        taken = self.queues.take(runner is not None, patience)
        if taken is None:
            return False
        if runner:
            self._busy.add(id(runner))
        try:
            deliver(self.engine, taken.envelope.body, runner, deliveries=taken.number)
        except Exception as error:
            if not self._stopped:
                _log.warning("A message will come again, after %r.", error)
                backoff = min(2 ** (taken.number - 1), MAX_DELAY)
                self.queues.put(taken.envelope, backoff, taken.number + 1)
        finally:
            self._busy.discard(id(runner))
            self.queues.done()
        return True

    def _keep_house(self) -> None:
        while not self._closed.wait(1.0):
            try:
                self.tend()
            except Exception:
                if not self._stopped:
                    _log.exception("The timers failed, and will run again.")
