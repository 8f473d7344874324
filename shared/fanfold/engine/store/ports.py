"""What the engine needs from a home. One contract suite holds both homes to these."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple, Protocol

FORMAT = 1  # of every row and message that this release writes
MAX_ROW_BYTES = 400 * 1024
MAX_MESSAGE_BYTES = 1024 * 1024
MAX_EVENT_BYTES = 256 * 1024
MAX_DELAY = 15 * 60.0
MAX_LIMIT = 1_000
MAX_BYTES = 2 * 1024 * 1024  # of one page; Lambda answers with 6 MB at most, after escaping


class Key(NamedTuple):
    partition: str
    sort: str


class Index(StrEnum):
    """Sparse indexes that hold keys only. Reads from them may lag."""

    DUE = "due"  # rows with something pending, by when the sweeper next looks
    LIST = "list"  # what a tenant can list, by age
    ORIGIN = "origin"  # runs by trigger, triggers by crontab
    PREDECESSOR = "predecessor"  # runs by predecessor


@dataclass(frozen=True, slots=True)
class Row:
    key: Key
    kind: str
    body: str
    version: int = 1
    writer: str = ""  # tells a writer that a "failed" write was its own, and landed
    outbox: str = ""  # the actions that this write added; the change feed skips rows with none
    indexes: Mapping[Index, Key] = field(default_factory=dict)
    expires: int | None = None  # epoch seconds; the store may delete the row any time after
    format: int = FORMAT


class Stale(Exception):
    """A conditional write found another version."""

    def __init__(self, current: Row | None) -> None:
        super().__init__("the row has changed")
        self.current = current


class Rows(Protocol):
    """A table. Every read but `indexed` is strongly consistent."""

    def get(self, key: Key) -> Row | None: ...

    def get_many(self, keys: Sequence[Key]) -> dict[Key, Row]:
        """Every row that exists among `keys`, or an exception: never a shorter answer."""

    def query(
        self, partition: str, prefix: str = "", *, after: str = "", limit: int | None = None
    ) -> Iterator[Row]:
        """The rows whose sort key starts with `prefix` and is past `after`, in order."""

    def indexed(
        self, index: Index, partition: str, *, before: str, limit: int, descending: bool
    ) -> list[tuple[str, Key]]:
        """Up to `limit` (index sort key, row key) pairs that sort strictly before `before`."""

    def put(self, row: Row) -> None:
        """Saves `row` if the stored version is one less (none, for 1), or raises `Stale`."""

    def delete(self, key: Key) -> None: ...


class Change(NamedTuple):
    """One record of the change feed: a write that added actions."""

    key: Key
    outbox: str


class Envelope(NamedTuple):
    queue: str
    body: str  # ASCII
    tenant: str  # tenants take turns
    flow: str = ""  # within a tenant, flows take turns where the queue can arrange it
    delay: float = 0.0  # at most MAX_DELAY


class Queues(Protocol):
    """Delivers each message at least once, in any order."""

    def send(self, envelopes: Sequence[Envelope]) -> list[Envelope]:
        """Returns those that were not sent. One for an unknown queue becomes a dead letter."""

    def backlog_age(self, queue: str) -> float:
        """Seconds for which the oldest waiting message has waited; 0 with none."""


class Blobs(Protocol):
    """Immutable bytes, kept for longer than the rows of the run that wrote them."""

    def put(self, name: str, data: bytes) -> None: ...

    def get(self, name: str) -> bytes:
        """Raises `KeyError` if there is no such blob."""

    def copy(self, source: str, target: str) -> None: ...

    def url(self, name: str) -> str | None:
        """A short-lived link that needs no credentials, or `None` if the API must serve it."""


class Bus(Protocol):
    def publish(self, event: str, detail: str) -> None:
        """Raises unless the event, whose `detail` is a JSON object, was accepted."""


class Schedule(NamedTuple):
    expression: str  # in EventBridge Scheduler's dialect
    timezone: str
    payload: str  # JSON; each firing hands it back with the scheduled time
    start: float | None = None  # what a `rate(...)` counts from


class Schedules(Protocol):
    def put(self, name: str, schedule: Schedule) -> None:
        """Creates or wholly replaces a schedule. Names are up to 64 of `[0-9a-z-]`."""

    def delete(self, name: str) -> None:
        """Does nothing if there is no such schedule."""


class Clock(Protocol):
    """Time and chance, so that a simulation can supply both."""

    def now(self) -> float: ...

    def sleep(self, seconds: float) -> None: ...

    def random(self) -> float: ...

    def token(self) -> str:
        """20 random hexadecimal digits."""


@dataclass(frozen=True, slots=True)
class Ports:
    rows: Rows
    definitions: Rows  # a table of its own, so that only the API may write it
    queues: Queues
    blobs: Blobs
    bus: Bus
    schedules: Schedules
    clock: Clock
