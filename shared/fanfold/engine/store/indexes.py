"""A row's entries in the indexes, each of which is spread over a few shards."""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

from fanfold.core.ids import digest
from fanfold.engine.store.ports import Index, Key, Rows

SHARDS = 4  # of each index partition; part of the stored format


class Due(NamedTuple):
    """A row's entry in the due index. Moving it costs two writes, so only the sweeper does."""

    at: int
    interval: int
    resent: int = 0

    def key(self, row_key: Key) -> Key:
        return sharded(Key("due", f"{self.at:011}#{self.interval}#{self.resent}"), row_key)

    @staticmethod
    def of(key: Key) -> "Due":
        return Due(*map(int, key.sort.split("#")))


def sharded(entry: Key, row_key: Key) -> Key:
    shard = zlib.crc32("".join(row_key).encode()) % SHARDS
    return Key(f"{entry.partition}#{shard}", entry.sort)


def entry(tenant: str, group: str, at: float, name: str) -> Key:
    """A row's place in an index."""
    return Key(f"{tenant}#{group}", f"{round(at * 1e6):017}-{digest(name)[:8]}")


def latest(
    rows: Rows, index: Index, tenant: str, group: str, limit: int, before: str = "~"
) -> Iterator[tuple[str, Key]]:
    """The newest `limit` entries of each shard of a group, with the keys of their rows."""
    for shard in range(SHARDS):
        partition = f"{tenant}#{group}#{shard}"
        yield from rows.indexed(index, partition, before=before, limit=limit, descending=True)
