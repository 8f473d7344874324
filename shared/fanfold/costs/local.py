"""Meters a local home at its ports, as the requests that the AWS adapters would make."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

from fanfold.adapters.aws.items import item_of
from fanfold.costs.meter import ABSENT, Footprint, Meter, footprint_of
from fanfold.costs.prices import Charge
from fanfold.engine.store.messages import envelopes_of
from fanfold.engine.store.ports import (
    Blobs,
    Bus,
    Change,
    Clock,
    Envelope,
    Index,
    Key,
    Ports,
    Queues,
    Row,
    Rows,
    Stale,
)

_BATCH = 10  # messages in one send


def metered_ports(ports: Ports, meter: Meter) -> Ports:
    return replace(
        ports,
        rows=_Rows(ports.rows, meter, ports.clock),
        definitions=_Rows(ports.definitions, meter, ports.clock),
        queues=_Queues(ports.queues, meter),
        blobs=_Blobs(ports.blobs, meter),
        bus=_Bus(ports.bus, meter),
    )


def _footprint(row: Row | None) -> Footprint:
    return footprint_of(item_of(row)) if row else ABSENT


def _carry(meter: Meter, envelopes: Sequence[Envelope]) -> None:
    """As on a quiet deployment, where each message has an invocation to itself."""
    for messages in Counter(each.queue for each in envelopes).values():
        for _ in range(ceil(messages / _BATCH)):
            meter.queue_request(fair=True)
    for _ in envelopes:
        meter.queue_request(fair=True)  # the mapping's receive
        meter.request(Charge.INVOCATIONS)
        meter.queue_request(fair=True)  # and its delete


class _Rows:
    def __init__(self, rows: Rows, meter: Meter, clock: Clock) -> None:
        self._rows = rows
        self._meter = meter
        self._clock = clock

    def get(self, key: Key) -> Row | None:
        return self.get_many([key]).get(key)

    def get_many(self, keys: Sequence[Key]) -> dict[Key, Row]:
        found = self._rows.get_many(keys)
        self._meter.read([_footprint(found.get(key)).size for key in set(keys)])
        return found

    def query(
        self, partition: str, prefix: str = "", *, after: str = "", limit: int | None = None
    ) -> Iterator[Row]:
        found = list(self._rows.query(partition, prefix, after=after, limit=limit))
        self._meter.read([sum(_footprint(row).size for row in found)])
        return iter(found)

    def indexed(
        self, index: Index, partition: str, *, before: str, limit: int, descending: bool
    ) -> list[tuple[str, Key]]:
        hits = self._rows.indexed(
            index, partition, before=before, limit=limit, descending=descending
        )
        if hits:  # looking for due rows in vain is part of an idle stack's cost
            size = sum(len(partition) + len(at) + len("".join(key)) for at, key in hits)
            self._meter.read([size], consistent=False)
        return hits

    def put(self, row: Row) -> None:
        before = self._rows.get(row.key) if row.version > 1 else None
        try:
            self._rows.put(row)
        except Stale as stale:
            self._meter.write(_footprint(stale.current), _footprint(row), landed=False)
            raise
        self._meter.write(_footprint(before), _footprint(row), landed=True)
        if row.outbox:
            self._meter.request(Charge.INVOCATIONS)  # of the relay
            _carry(self._meter, list(envelopes_of(Change(row.key, row.outbox), self._clock.now())))

    def delete(self, key: Key) -> None:
        self._meter.write(_footprint(self._rows.get(key)), ABSENT, landed=True)
        self._rows.delete(key)


class _Queues:
    def __init__(self, queues: Queues, meter: Meter) -> None:
        self._queues = queues
        self._meter = meter

    def send(self, envelopes: Sequence[Envelope]) -> list[Envelope]:
        _carry(self._meter, envelopes)
        return self._queues.send(envelopes)

    def backlog_age(self, queue: str) -> float:
        self._meter.queue_request(fair=False)
        if age := self._queues.backlog_age(queue):
            self._meter.request(Charge.METRIC_REQUESTS)
        return age


class _Blobs:
    def __init__(self, blobs: Blobs, meter: Meter) -> None:
        self._blobs = blobs
        self._meter = meter

    def put(self, name: str, data: bytes) -> None:
        self._meter.request(Charge.BLOB_WRITES)
        self._blobs.put(name, data)

    def get(self, name: str) -> bytes:
        self._meter.request(Charge.BLOB_READS)
        return self._blobs.get(name)

    def copy(self, source: str, target: str) -> None:
        self._meter.request(Charge.BLOB_WRITES)
        self._blobs.copy(source, target)

    def url(self, name: str) -> str | None:
        return self._blobs.url(name)


class _Bus:
    def __init__(self, bus: Bus, meter: Meter) -> None:
        self._bus = bus
        self._meter = meter

    def publish(self, event: str, detail: str) -> None:
        self._meter.event(len(detail.encode()))
        self._bus.publish(event, detail)
