"""Queues in memory. The rows hold all that is pending, so a restart loses nothing with them."""

import heapq
import threading
from collections import deque
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from fanfold.core.queues import is_pool_queue
from fanfold.engine.store.ports import MAX_DELAY, MAX_MESSAGE_BYTES, Clock, Envelope


class Delivery(NamedTuple):
    envelope: Envelope
    number: int  # 1 the first time
    since: float


class _Line:
    """Tenants take turns, and so do the runs of a tenant, so a small run passes a huge one."""

    def __init__(self) -> None:
        self.tenants: dict[str, dict[str, deque[Delivery]]] = {}

    def push(self, delivery: Delivery) -> None:
        flows = self.tenants.setdefault(delivery.envelope.tenant, {})
        flows.setdefault(delivery.envelope.flow, deque()).append(delivery)

    def pop(self) -> Delivery:
        flows = self.tenants.pop(tenant := next(iter(self.tenants)))
        waiting = flows.pop(flow := next(iter(flows)))
        delivery = waiting.popleft()
        if waiting:
            flows[flow] = waiting
        if flows:
            self.tenants[tenant] = flows
        return delivery


class MemoryQueues:
    """All pools share one line, since the same workers serve them, and all transitions another."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._lines = {True: _Line(), False: _Line()}
        self._filled = {work: threading.Condition(self._lock) for work in self._lines}
        self._delayed: list[tuple[float, int, Delivery]] = []
        self._order = count()
        self._taken = 0
        self._closed = False

    def send(self, envelopes: Sequence[Envelope]) -> list[Envelope]:
        for envelope in envelopes:
            if len(envelope.body) > MAX_MESSAGE_BYTES or envelope.delay > MAX_DELAY:
                raise ValueError("The message is past a limit of SQS.")
            self.put(envelope, envelope.delay)
        return []

    def backlog_age(self, queue: str) -> float:
        with self._lock:
            tenants = self._lines[is_pool_queue(queue)].tenants.values()
            oldest = min(
                (line[0].since for flows in tenants for line in flows.values()), default=None
            )
        return 0.0 if oldest is None else max(1e-3, self._clock.now() - oldest)

    def put(self, envelope: Envelope, delay: float, number: int = 1) -> None:
        delivery = Delivery(envelope, number, self._clock.now() + delay)
        with self._lock:
            if delay > 0:
                heapq.heappush(self._delayed, (delivery.since, next(self._order), delivery))
                self._filled[False].notify()  # whoever takes transitions also keeps the time
            else:
                self._push(delivery)

    def take(self, work: bool, patience: float | None = 0) -> Delivery | None:
        """The next message for a worker, or else for a transition. `done` must follow it."""
        with self._lock:
            line = self._lines[work]
            self._release()
            if not line.tenants and patience != 0 and not self._closed:
                if self._delayed and patience is not None:
                    patience = min(patience, self._delayed[0][0] - self._clock.now())
                self._filled[work].wait(patience)
                self._release()
            if not line.tenants or self._closed:
                return None
            self._taken += 1
            return line.pop()

    def done(self) -> None:
        with self._lock:
            self._taken -= 1

    @property
    def idle(self) -> bool:
        """Whether nothing is ready or being handled."""
        with self._lock:
            self._release()
            return not self._taken and not any(line.tenants for line in self._lines.values())

    @property
    def next_release(self) -> float | None:
        with self._lock:
            return self._delayed[0][0] if self._delayed else None

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for filled in self._filled.values():
                filled.notify_all()

    def _push(self, delivery: Delivery) -> None:
        work = is_pool_queue(delivery.envelope.queue)
        self._lines[work].push(delivery)
        self._filled[work].notify()

    def _release(self) -> None:
        while self._delayed and self._delayed[0][0] <= self._clock.now():
            self._push(heapq.heappop(self._delayed)[2])
