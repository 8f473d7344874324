"""A row as a DynamoDB item. Attribute names count towards every write, so they are short."""

from collections.abc import Mapping
from typing import Any

from fanfold.engine.store.ports import Index, Key, Row

Item = dict[str, Any]

PARTITION = "pk"
SORT = "sk"
VERSION = "ver"
OUTBOX = "out"
EXPIRES = "ttl"
INDEX_KEYS = {
    Index.DUE: ("duePk", "dueSk"),
    Index.LIST: ("listPk", "listSk"),
    Index.ORIGIN: ("originPk", "originSk"),
    Index.PREDECESSOR: ("predPk", "predSk"),
}


def key_item(key: Key) -> Item:
    return {PARTITION: {"S": key.partition}, SORT: {"S": key.sort}}


def key_of(item: Mapping[str, Any]) -> Key:
    return Key(item[PARTITION]["S"], item[SORT]["S"])


def item_of(row: Row) -> Item:
    item = key_item(row.key)
    item["kind"] = {"S": row.kind}
    item["body"] = {"S": row.body}
    item["fmt"] = {"N": str(row.format)}
    item[VERSION] = {"N": str(row.version)}
    if row.writer:
        item["by"] = {"S": row.writer}
    # Absent rather than empty: the stream's filter asks whether it exists.
    if row.outbox:
        item[OUTBOX] = {"S": row.outbox}
    if row.expires is not None:
        item[EXPIRES] = {"N": str(row.expires)}
    for index, key in row.indexes.items():
        partition, sort = INDEX_KEYS[index]
        item[partition] = {"S": key.partition}
        item[sort] = {"S": key.sort}
    return item


def indexes_of(item: Mapping[str, Any]) -> dict[Index, Key]:
    return {
        index: Key(item[partition]["S"], item[sort]["S"])
        for index, (partition, sort) in INDEX_KEYS.items()
        if partition in item
    }


def row_of(item: Mapping[str, Any]) -> Row:
    return Row(
        key=key_of(item),
        kind=item["kind"]["S"],
        body=item["body"]["S"],
        version=int(item[VERSION]["N"]),
        writer=item["by"]["S"] if "by" in item else "",
        outbox=item[OUTBOX]["S"] if OUTBOX in item else "",
        indexes=indexes_of(item),
        expires=int(item[EXPIRES]["N"]) if EXPIRES in item else None,
        format=int(item["fmt"]["N"]),
    )
