"""The ports, as AWS provides them on a bad day."""

from collections import Counter, defaultdict, deque

from fanfold.adapters.local.blobs import MemoryBlobs
from fanfold.engine.store.dead_letters import SYSTEM_TENANT
from fanfold.engine.store.ports import MAX_DELAY, MAX_ROW_BYTES, Change, Stale
from tests.simulation.kernel import Violation


class Table:
    def __init__(self, network, on_change=None):
        self._network = network
        self._kernel = network.kernel
        self._on_change = on_change
        self.partitions = defaultdict(dict)
        self.indexes = defaultdict(dict)  # (index, partition): {row key: sort key}
        self._indexed = {}  # row key: the version and entries that the indexes show
        self.watchers = []  # hear of each write as it lands, with the row before
        self.calls = Counter()

    def peek(self, key):
        return self.partitions[key.partition].get(key.sort)

    def get(self, key):
        return self.get_many([key]).get(key)

    def get_many(self, keys):
        self._request("read", *(key.partition for key in keys))
        found = {key: row for key in keys if (row := self.peek(key))}
        self._network.hop()
        return found

    def query(self, partition, prefix="", *, after="", limit=None):
        self._request("read", partition)
        rows = sorted(self.partitions[partition].items())
        found = [row for sort, row in rows if sort.startswith(prefix) and sort > after][:limit]
        self._network.hop()
        return iter(found)

    def indexed(self, index, partition, *, before, limit, descending):
        self._request("read", partition)
        hits = [(at, key) for key, at in self.indexes[index, partition].items() if at < before]
        return sorted(hits, reverse=descending)[:limit]

    def put(self, row):
        if len(row.body.encode()) + len(row.outbox) > MAX_ROW_BYTES:
            raise Violation(f"The row {row.key} is too large.")
        self._request("write", row.key.partition)
        old = self.peek(row.key)
        lands = (old.version if old else 0) == row.version - 1
        if lands:
            self.partitions[row.key.partition][row.key.sort] = row
            self._index(row.key, row.version, row.indexes)
            for watcher in self.watchers:
                watcher(old, row)
            if row.outbox and self._on_change:
                self._on_change(Change(row.key, row.outbox))
        self._network.hop()
        if not lands:
            raise Stale(old)
        if self._kernel.chance(self._network.faults.time_out):
            self._kernel.sleep(self._kernel.rng.expovariate(2))
            # Usually the SDK tries again, and fails the condition on this very write.
            raise Stale(self.peek(row.key)) if self._kernel.chance(0.9) else TimeoutError()

    def delete(self, key):
        self._request("write", key.partition)
        if self.partitions[key.partition].pop(key.sort, None):
            self._show(key, {})
            self._indexed.pop(key, None)
        self._network.hop()

    def _request(self, kind, *partitions):
        tenant = self._kernel.host.tenant
        for partition in partitions:
            if tenant not in (None, SYSTEM_TENANT) and not partition.startswith(
                (f"{tenant}#", "#", f"{SYSTEM_TENANT}#")
            ):
                raise Violation(f"Work for {tenant} touched {partition}.")
        self.calls[kind] += 1
        self._network.request()

    def _index(self, key, version, entries):
        def catch_up():
            if self.peek(key) and version > self._indexed.get(key, (0, {}))[0]:
                self._show(key, entries)
                self._indexed[key] = (version, entries)

        if entries and self._kernel.chance(self._network.faults.lag):
            self._kernel.later(self._kernel.rng.expovariate(1 / 5), catch_up)
        else:
            catch_up()

    def _show(self, key, entries):
        for index, entry in self._indexed.get(key, (0, {}))[1].items():
            self.indexes[index, entry.partition].pop(key, None)
        for index, entry in entries.items():
            self.indexes[index, entry.partition][key] = entry.sort


class Queues:
    """Each queue has `concurrency` consumers, which call `handle(envelope, deliveries, done)`."""

    def __init__(self, network, handle, concurrency):
        self._network = network
        self._kernel = network.kernel
        self._handle = handle
        self._concurrency = concurrency
        self._waiting = defaultdict(deque)
        self._busy = Counter()
        self.sent = 0

    def send(self, envelopes):
        self._network.request()
        kernel, faults, refused = self._kernel, self._network.faults, []
        for envelope in envelopes:
            if envelope.delay > MAX_DELAY:
                raise Violation(f"A message is delayed by {envelope.delay} s.")
            if kernel.chance(faults.refuse):
                refused.append(envelope)
                continue
            self.sent += 1
            for _ in range((not kernel.chance(faults.lose)) + kernel.chance(faults.repeat)):
                self.put(envelope, envelope.delay + self._network.latency())
        self._network.hop()
        return refused

    def backlog_age(self, queue):
        waiting = self._waiting[queue]
        return self._kernel.time - waiting[0][0] + 1e-3 if waiting else 0.0

    def put(self, envelope, delay, deliveries=1):
        def arrive():
            self._waiting[envelope.queue].append((self._kernel.time, envelope, deliveries))
            self._pump(envelope.queue)

        self._kernel.later(delay, arrive)

    def _pump(self, queue):
        def done():
            self._busy[queue] -= 1
            self._pump(queue)

        while self._waiting[queue] and self._busy[queue] < self._concurrency(queue):
            _, envelope, deliveries = self._waiting[queue].popleft()
            self._busy[queue] += 1
            self._handle(envelope, deliveries, done)


class Blobs(MemoryBlobs):
    def __init__(self, network):
        super().__init__()
        self._network = network

    def put(self, name, data):
        self._network.request()
        super().put(name, data)

    def get(self, name):
        if self._network.kernel.host.tenant not in (None, name.partition("/")[0]):
            raise Violation(f"Work for another tenant read {name}.")
        self._network.request()
        return super().get(name)
