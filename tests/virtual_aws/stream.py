"""A DynamoDB stream, with the mapping that feeds the relay."""

import zlib
from collections import defaultdict, deque
from itertools import count

from fanfold.adapters.aws.items import OUTBOX, key_of
from tests.virtual_aws import figures
from tests.virtual_aws.table import partition_of


class Stream:
    """A shard for each partition. Each hands on one batch at a time, and is polled when empty."""

    def __init__(self, network, function, mapping, batch_size=None):
        self._network, self._kernel, self._function = network, network.kernel, function
        self._batch_size = batch_size or mapping["BatchSize"]
        self._factor = mapping.get("ParallelizationFactor", 1)
        self._retries = mapping["MaximumRetryAttempts"]
        shards = range(figures.PARTITIONS)
        self._phases = [self._kernel.random() * figures.STREAM_POLL for _ in shards]
        self._lanes = defaultdict(deque)
        self._numbers = count(1)
        self._reading = set()

    def append(self, item, created):
        if OUTBOX not in item:
            return  # the mapping's filter
        key, now = key_of(item), self._kernel.time
        shard = partition_of(key.partition)
        lane = shard, zlib.adler32("".join(key).encode()) % self._factor
        change = {
            "NewImage": item,
            "SequenceNumber": str(next(self._numbers)),
            "ApproximateCreationDateTime": int(now),
        }
        self._lanes[lane].append(
            {"eventName": "INSERT" if created else "MODIFY", "dynamodb": change}
        )
        if lane not in self._reading:
            self._reading.add(lane)
            wait = (self._phases[shard] - now) % figures.STREAM_POLL
            self._kernel.spawn(lambda: self._read(lane), after=wait + self._network.delay())

    def _read(self, lane):
        records = self._lanes[lane]
        while records:
            # What is written while these are handled waits for the next poll.
            polled, next_poll = len(records), self._kernel.time + figures.STREAM_POLL
            while polled:
                batch = [records.popleft() for _ in range(min(polled, self._batch_size))]
                polled -= len(batch)
                self._deliver(batch)
            self._kernel.sleep(max(0.0, next_poll - self._kernel.time))
        self._reading.remove(lane)

    def _deliver(self, batch):
        """Replays from the first record that failed, and in the end drops the rest."""
        for _ in range(1 + self._retries):
            numbers = [record["dynamodb"]["SequenceNumber"] for record in batch]
            if not (failed := self._function.failures(batch, numbers)):
                return
            batch = batch[min(map(numbers.index, failed)) :]
