"""Where each row lives. A tenant's keys all start with its name, so no id reaches another's.

A page, its tally, its solo children and its results share a partition. All but the page sort
under `TALLY`, with the tally first: whatever it says has ended is among the rows read after it.
"""

from fanfold.core.ids import Position, digest, position_of
from fanfold.engine.store.ports import Key

TALLY = "tally"
CHILD = f"{TALLY}#child#"


def single(tenant: str, kind: str, name: str) -> Key:
    """The key of something that has a partition to itself."""
    return Key(f"{tenant}#{kind}#{name}", kind)


def process(tenant: str, process_id: str) -> Key:
    position = position_of(process_id)
    if position is None:
        return Key(f"{tenant}#{process_id}", "run")
    return child(partition_at(tenant, position), position.place)


def child(partition: str, place: int) -> Key:
    return Key(partition, f"{CHILD}{place:02}")


def partition_at(tenant: str, position: Position) -> str:
    return f"{tenant}#{position.family}-{position.page}"


def partition_of(tenant: str, parent_id: str, number: int) -> str:
    return partition_at(tenant, Position(digest(parent_id), number, 0))


def page(partition: str) -> Key:
    return Key(partition, "page")


def tally(partition: str) -> Key:
    return Key(partition, TALLY)


def results(partition: str, range_number: int, part: int) -> Key:
    return Key(partition, f"{TALLY}#results#{range_number:06}.{part}")
