"""Runs tasks one at a time in virtual time, so that a seed decides every interleaving."""

import heapq
import random
from dataclasses import dataclass
from itertools import count
from math import inf

from greenlet import getcurrent, greenlet

START = 1_800_000_000.0


class Crash(BaseException):
    """The host of this task is gone. Nothing that the task tries from now on has any effect."""


class Violation(BaseException):
    """A promise is broken. It is no `Exception`, so that the engine cannot catch it."""


@dataclass
class Host:
    tenant: str | None = None  # whose rows it may touch; `None` for the sweeper
    skew: float = 0.0
    dead: bool = False
    stalled: bool = False  # it once froze for long enough to lose its leases
    share: float = inf  # of a core
    owed: float = 0.0  # seconds of a whole core, since computing takes no virtual time
    memory: set | None = None  # lasts as long as its worker's process


class Kernel:
    """It is also the engine's `Clock`."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.time = START
        self._timers = []
        self._order = count()
        self._main = getcurrent()
        self._outside = Host()
        self._until = START
        self.tasks = set()

    @property
    def host(self):
        return getattr(getcurrent(), "host", self._outside)

    @host.setter
    def host(self, host):
        getcurrent().host = host

    @property
    def in_task(self):
        return getcurrent() is not self._main

    def now(self):
        return self.time + self.host.skew

    def random(self):
        return self.rng.random()

    def token(self):
        return f"{self.rng.getrandbits(80):020x}"

    def chance(self, probability):
        return probability > 0 and self.rng.random() < probability

    def later(self, seconds, callback):
        heapq.heappush(self._timers, (self.time + seconds, next(self._order), callback))

    def spawn(self, function, host=None, after=0.0):
        def body():
            try:
                function()
            except Crash:
                pass
            finally:
                self.tasks.discard(task)

        task = greenlet(body, self._main)
        task.host = host or Host()
        self.tasks.add(task)
        self.later(after, lambda: task.dead or task.switch())
        return task

    def sleep(self, seconds):
        if getcurrent() is self._main:
            return
        end = self.time + seconds
        if end <= self._until and (not self._timers or end < self._timers[0][0]):
            self.time = end  # nothing else happens meanwhile
        else:
            self.later(seconds, self.waker())
            self.suspend()

    def compute(self):
        """Passes the time that the host owes."""
        host = self.host
        seconds, host.owed = host.owed / host.share, 0.0
        self.sleep(seconds)

    def waker(self):
        """A callback that resumes the current task from its next `suspend`, at most once."""
        task = getcurrent()
        task.nap = nap = object()
        return lambda: task.nap is nap and not task.dead and task.switch()

    def suspend(self):
        self._main.switch()
        getcurrent().nap = None

    def kill(self, task):
        self.later(0, lambda: task.dead or task.throw())

    def run(self, until):
        self._until = until
        while self._timers and self._timers[0][0] <= until:
            self.time, _, callback = heapq.heappop(self._timers)
            callback()
        self.time = until

    def close(self):
        self._until = -inf
        for task in list(self.tasks):
            task.host.dead = True
            try:
                task.throw()
            except (Crash, Violation):
                continue
