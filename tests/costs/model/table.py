"""DynamoDB, as far as the adapter uses it, with a new table's throughput."""

import zlib
from collections import Counter, defaultdict

from fanfold.adapters.aws.items import INDEX_KEYS, VERSION, key_item, key_of
from fanfold.costs.footprints import ABSENT, footprint_of
from fanfold.costs.meter import index_writes, read_units, write_units
from fanfold.engine.ports import Index
from tests.costs.model import figures

THROTTLED = "ProvisionedThroughputExceededException"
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
    def __init__(self, name, throughput):
        self._name = name
        self._throughput = throughput
        self._partitions = defaultdict(dict)  # sort key: item and footprint
        self._indexes = defaultdict(dict)  # (index, partition): {row key: sort key}
        self.watchers = []  # hear of each write that lands, with whether it made the item

    def due(self):
        """Whether any row has something pending."""
        return any(keys for (index, _), keys in self._indexes.items() if index is Index.DUE)

    def peek(self, key):
        return self._partitions[key.partition].get(key.sort, (None, ABSENT))

    def get_item(self, request):
        items = self._read([request["Key"]])
        return {"Item": items[0]} if items else {}

    def batch_get_item(self, request):
        return {"Responses": {self._name: self._read(request["RequestItems"][self._name]["Keys"])}}

    def query(self, request):
        values = {name: each["S"] for name, each in request["ExpressionAttributeValues"].items()}
        partition, limit = values[":partition"], request.get("Limit")
        if "IndexName" in request:
            return {"Items": self._indexed(request, partition, values[":before"])}
        after = key_of(request["ExclusiveStartKey"]).sort if "ExclusiveStartKey" in request else ""
        found = [
            stored
            for sort, stored in sorted(self._partitions[partition].items())
            if sort.startswith(values.get(":prefix", "")) and sort > after
        ][:limit]
        units = read_units(sum(footprint.size for _, footprint in found))
        self._throughput.take("read", (self._name, partition, units))
        return {"Items": [item for item, _ in found]}

    def put_item(self, request):
        item, key = request["Item"], key_of(request["Item"])
        (old, before), after = self.peek(key), footprint_of(item)
        expected = request.get("ExpressionAttributeValues", {}).get(":read")
        lands = expected == (old and old[VERSION])
        indexes = [(*entry, 1) for entry in index_writes(before, after)] if lands else []
        own = self._name, key.partition, write_units(before, after)
        self._throughput.take("write", own, *indexes)
        if not lands:
            return {"Error": {"Code": "ConditionalCheckFailedException"}, "Item": old}
        self._partitions[key.partition][key.sort] = item, after
        for index, entry in before.entries.items():
            del self._indexes[index, entry.partition][key]
        for index, entry in after.entries.items():
            self._indexes[index, entry.partition][key] = entry.sort
        for watcher in self.watchers:
            watcher(item, old is None)
        return {}

    def delete_item(self, request):
        key = key_of(request["Key"])
        _, before = self._partitions[key.partition].pop(key.sort, (None, ABSENT))
        for index, entry in before.entries.items():
            del self._indexes[index, entry.partition][key]
        return {}

    def _read(self, key_items):
        found = [(key, *self.peek(key)) for key in map(key_of, key_items)]
        demands = [(self._name, key.partition, read_units(seen.size)) for key, _, seen in found]
        self._throughput.take("read", *demands)
        return [item for _, item, _ in found if item]

    def _indexed(self, request, partition, before):
        index = Index(request["IndexName"])
        hits = [(at, key) for key, at in self._indexes[index, partition].items() if at < before]
        hits.sort(reverse=not request["ScanIndexForward"])
        partition_name, sort_name = INDEX_KEYS[index]
        return [
            {**key_item(key), partition_name: {"S": partition}, sort_name: {"S": at}}
            for at, key in hits[: request["Limit"]]
        ]
