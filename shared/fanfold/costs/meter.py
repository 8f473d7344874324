"""AWS's billing rules. Every tap, on moto, in simulation or on a local run, ends here."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from math import ceil
from typing import Any, NamedTuple

from fanfold.adapters.aws.items import indexes_of
from fanfold.costs.prices import Charge
from fanfold.engine.store.ports import Index, Key

_WRITE_UNIT = 1024
_READ_UNIT = 4 * 1024
_CHUNK = 64 * 1024  # of an SQS request, or an event
_LOG_OVERHEAD = 26  # bytes that CloudWatch adds to each line


class Footprint(NamedTuple):
    """What DynamoDB's bill knows of an item: its size, and the indexes that it is in."""

    size: int
    entries: Mapping[Index, Key]


ABSENT = Footprint(0, {})


def footprint_of(item: Mapping[str, Any] | None) -> Footprint:
    return ABSENT if item is None else Footprint(size_of(item), indexes_of(item))


def size_of(item: Mapping[str, Any] | None) -> int:
    """Names count, as well as values."""
    return sum(len(name.encode()) + _value_size(value) for name, value in (item or {}).items())


def _value_size(value: Mapping[str, Any]) -> int:
    if "S" in value:
        return len(value["S"].encode())
    digits = value["N"].lstrip("-").replace(".", "").strip("0")
    return (len(digits) + 1) // 2 + 1


def write_units(before: Footprint, after: Footprint) -> int:
    """In the table itself. A write whose condition fails costs as much as one that lands."""
    return _units(max(before.size, after.size), _WRITE_UNIT)


def index_writes(before: Footprint, after: Footprint) -> Iterator[tuple[Index, str]]:
    """The index partitions that a write changes, at one unit each, since they hold only keys."""
    for index in Index:
        old, new = before.entries.get(index), after.entries.get(index)
        if old != new:
            yield from ((index, entry.partition) for entry in (old, new) if entry)


def read_units(size: int, consistent: bool = True) -> float:
    """For one item, found or not, or for all the items of one page of a query together."""
    return _units(size, _READ_UNIT) * (1.0 if consistent else 0.5)


def _units(size: int, unit: int) -> int:
    return max(1, ceil(size / unit))


class Meter:
    def __init__(self, now: Callable[[], float]) -> None:
        self.used: defaultdict[Charge, float] = defaultdict(float)
        self.requests = 0  # of any service, and invocations
        self.unpriced: set[str] = set()  # operations that were seen, and have no rule
        self.onlooker: int | None = None  # a thread whose reads only watch the run
        self._now = now
        self._started = now()
        self._metric_hours: set[tuple[object, ...]] = set()
        self._lock = threading.Lock()

    @property
    def dollars(self) -> float:
        return sum(charge.dollars * amount for charge, amount in self.used.items())

    def request(self, charge: Charge, amount: float = 1) -> None:
        with self._lock:
            self.used[charge] += amount
            self.requests += 1

    def write(self, before: Footprint, after: Footprint, *, landed: bool) -> None:
        in_indexes = len(list(index_writes(before, after))) if landed else 0
        self.request(Charge.WRITE_UNITS, write_units(before, after) + in_indexes)

    def read(self, sizes: Sequence[int], *, consistent: bool = True) -> None:
        """One request, in which each of `sizes` is rounded up by itself."""
        if threading.get_ident() != self.onlooker:
            self.request(Charge.READ_UNITS, sum(read_units(size, consistent) for size in sizes))

    def queue_request(self, size: int = 0, *, fair: bool) -> None:
        """A send, receive or delete of up to ten messages. It is `fair` if any has a group."""
        charge = Charge.FAIR_QUEUE_REQUESTS if fair else Charge.QUEUE_REQUESTS
        self.request(charge, _units(size, _CHUNK))

    def event(self, size: int) -> None:
        self.request(Charge.EVENTS, _units(size, _CHUNK))

    def log(self, line: str) -> None:
        """One line that a Lambda wrote, which may define metrics in the embedded format."""
        with self._lock:
            self.used[Charge.LOG_BYTES] += len(line.encode(errors="replace")) + _LOG_OVERHEAD
        if '"CloudWatchMetrics"' in line:
            for series in _embedded_metrics(line):
                self.metric(*series)

    def metric(self, namespace: str, name: str, dimensions: dict[str, Any]) -> None:
        """A metric is billed for each hour in which it gets a value, however many it gets."""
        hour = (self._now() - self._started) // 3_600
        with self._lock:
            self._metric_hours.add((hour, namespace, name, *sorted(dimensions.items())))
            self.used[Charge.METRIC_HOURS] = len(self._metric_hours)


def _embedded_metrics(line: str) -> list[tuple[str, str, dict[str, Any]]]:
    try:
        logged = json.loads(line)
        return [
            (group["Namespace"], metric["Name"], {name: logged[name] for name in names})
            for group in logged["_aws"]["CloudWatchMetrics"]
            for names in group["Dimensions"] or [[]]
            for metric in group["Metrics"]
        ]
    except (ValueError, LookupError, TypeError):
        return []  # CloudWatch too takes it for an ordinary line
