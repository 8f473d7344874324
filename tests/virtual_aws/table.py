"""DynamoDB, as far as the adapter uses it, with a new table's throughput."""

import zlib
from collections import Counter, defaultdict
from functools import partial
from itertools import count

from fanfold.adapters.aws.items import INDEX_KEYS, VERSION, key_item, key_of, row_of
from fanfold.costs.meter import ABSENT, footprint_of, index_writes, read_units, write_units
from fanfold.engine.store.dead_letters import SYSTEM_TENANT
from fanfold.engine.store.ports import Index
from tests.virtual_aws import figures
from tests.virtual_aws.kernel import Violation

_LIMITS = {"write": figures.PARTITION_WRITE_UNITS, "read": figures.PARTITION_READ_UNITS}


def partition_of(key):
    return zlib.crc32(key.encode()) % figures.PARTITIONS


class Throttled(Exception):
    pass


class Throughput:
    """Each partition earns its limit every second, and saves up no more than one second's."""

    def __init__(self, kernel):
        self._kernel = kernel
        self._buckets = {}
        self._second, self._asked = 0, Counter()
        self.peaks = dict.fromkeys(_LIMITS, (0, ""))  # the most asked of one key in a second
        self.throttled = 0

    def take(self, use, *demands):
        """Each demand is a table or index, a partition key and units. All are met, or none."""
        now, limit, left = self._kernel.time, _LIMITS[use], {}
        if int(now) != self._second:
            self._second, self._asked = int(now), Counter()
        for place, key, units in demands:
            self._asked[use, place, key] += units
            self.peaks[use] = max(self.peaks[use], (self._asked[use, place, key], key))
            bucket = use, place, partition_of(key)
            level, at = left.get(bucket) or self._buckets.get(bucket, (limit, now))
            left[bucket] = min(limit, level + (now - at) * limit) - units, now
        if any(level < 0 for level, _ in left.values()):
            self.throttled += 1
            raise Throttled
        self._buckets.update(left)


class Table:
    def __init__(self, name, network, throughput, stream=None):
        self.name = name
        self._network, self._kernel = network, network.kernel
        self._throughput, self._stream = throughput, stream
        self.partitions = defaultdict(dict)  # sort key: item and footprint
        self._indexes = defaultdict(dict)  # (index, partition): {row key: sort key}
        self._shown = {}  # row key: the write that the indexes show, and its entries
        self._writes = count(1)
        self.watchers = []  # hear of each row as it lands, after the row that was there

    def due(self):
        """The rows that have something pending, with their sort keys in that index."""
        shards = (keys for (index, _), keys in self._indexes.items() if index is Index.DUE)
        return {key: at for keys in shards for key, at in keys.items()}

    def peek(self, key):
        item, _ = self._stored(key)
        return item and row_of(item)

    def get_item(self, request):
        items = self._read([key_of(request["Key"])])
        return {"Item": items[0]} if items else {}

    def batch_get_item(self, request):
        first, *others = map(key_of, request["RequestItems"][self.name]["Keys"])
        unread = [key for key in others if self._network.refuses(key)]
        items = self._read([first, *(key for key in others if key not in unread)])
        left = {self.name: {"Keys": list(map(key_item, unread))}} if unread else {}
        return {"Responses": {self.name: items}, "UnprocessedKeys": left}

    def query(self, request):
        values = {name: each["S"] for name, each in request["ExpressionAttributeValues"].items()}
        partition, limit = values[":partition"], request.get("Limit")
        self._guard(partition)
        if "IndexName" in request:
            return {"Items": self._indexed(request, partition, values[":before"])}
        after = key_of(request["ExclusiveStartKey"]).sort if "ExclusiveStartKey" in request else ""
        found = [
            stored
            for sort, stored in sorted(self.partitions[partition].items())
            if sort.startswith(values.get(":prefix", "")) and sort > after
        ][:limit]
        more = {}
        if len(found) > 1 and self._network.refuses(partition):
            del found[len(found) // 2 :]
            more["LastEvaluatedKey"] = key_item(key_of(found[-1][0]))
        units = read_units(sum(footprint.size for _, footprint in found))
        self._take_reads((self.name, partition, units))
        return {"Items": [item for item, _ in found], **more}

    def put_item(self, request):
        item, key = request["Item"], key_of(request["Item"])
        (old, before), after = self._stored(key), footprint_of(item)
        if after.size > figures.LARGEST_ITEM:
            raise Violation(f"The row {key} is too large.")
        expected = request.get("ExpressionAttributeValues", {}).get(":read")
        lands = expected == (old and old[VERSION])
        self._write(key, before, after, lands)
        if not lands:
            return {"Error": {"Code": "ConditionalCheckFailedException"}, "Item": old}
        self.partitions[key.partition][key.sort] = item, after
        for watcher in self.watchers:
            watcher(old and row_of(old), row_of(item))
        if self._stream:
            self._stream.append(item, old is None)
        return {}

    def delete_item(self, request):
        key = key_of(request["Key"])
        self._write(key, self._stored(key)[1], ABSENT, lands=True)
        self.partitions[key.partition].pop(key.sort, None)
        return {}

    def _stored(self, key):
        return self.partitions[key.partition].get(key.sort, (None, ABSENT))

    def _guard(self, partition):
        tenant = self._kernel.host.tenant
        if tenant not in (None, SYSTEM_TENANT) and not partition.startswith(
            (f"{tenant}#", "#", f"{SYSTEM_TENANT}#")
        ):
            raise Violation(f"Work for {tenant} touched {partition}.")

    def _read(self, keys):
        for key in keys:
            self._guard(key.partition)
        found = [(key, *self._stored(key)) for key in keys]
        demands = [(self.name, key.partition, read_units(seen.size)) for key, _, seen in found]
        self._take_reads(*demands)
        return [item for _, item, _ in found if item]

    def _take_reads(self, *demands):
        if self._kernel.in_task:  # a test's own reads pass no time in which to earn more
            self._throughput.take("read", *demands)

    def _write(self, key, before, after, lands):
        self._guard(key.partition)
        moves = [(*entry, 1) for entry in index_writes(before, after)] if lands else []
        own = self.name, key.partition, write_units(before, after)
        self._throughput.take("write", own, *moves)
        if moves:
            show = partial(self._show, key, next(self._writes), after.entries)
            if after.entries and self._network.strikes(self._network.faults.lag):
                self._kernel.spawn(show, after=self._kernel.rng.expovariate(1 / 5))
            else:
                show()

    def _show(self, key, write, entries):
        latest, shown = self._shown.get(key, (0, {}))
        if write > latest:
            self._shown[key] = write, entries
            for index, entry in shown.items():
                del self._indexes[index, entry.partition][key]
            for index, entry in entries.items():
                self._indexes[index, entry.partition][key] = entry.sort

    def _indexed(self, request, partition, before):
        index = Index(request["IndexName"])
        hits = [(at, key) for key, at in self._indexes[index, partition].items() if at < before]
        hits.sort(reverse=not request["ScanIndexForward"])
        partition_name, sort_name = INDEX_KEYS[index]
        return [
            {**key_item(key), partition_name: {"S": partition}, sort_name: {"S": at}}
            for at, key in hits[: request["Limit"]]
        ]
