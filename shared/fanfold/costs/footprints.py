"""What DynamoDB's bill knows of an item: its size, and the indexes that it is in."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fanfold.adapters.aws.items import INDEX_KEYS
from fanfold.engine.store.ports import Index, Key


class Footprint(NamedTuple):
    size: int
    entries: Mapping[Index, Key]


ABSENT = Footprint(0, {})


def footprint_of(item: Mapping[str, Any] | None) -> Footprint:
    if item is None:
        return ABSENT
    entries = {
        index: Key(item[partition]["S"], item[sort]["S"])
        for index, (partition, sort) in INDEX_KEYS.items()
        if partition in item and sort in item
    }
    return Footprint(size_of(item), entries)


def size_of(item: Mapping[str, Any] | None) -> int:
    """Names count, as well as values."""
    return sum(len(name.encode()) + _value_size(value) for name, value in (item or {}).items())


def _value_size(value: Mapping[str, Any]) -> int:
    if "S" in value:
        return len(value["S"].encode())
    if "B" in value:
        return len(value["B"])
    digits = value["N"].lstrip("-").replace(".", "").strip("0")
    return (len(digits) + 1) // 2 + 1
