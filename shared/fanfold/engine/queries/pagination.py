"""Lists a tenant's rows from an index, newest first, in a bounded number of requests."""

import re
from collections.abc import Callable
from typing import TypeVar

from fanfold.core.refusals import Invalid
from fanfold.engine.engine import Engine
from fanfold.engine.store.indexes import SHARDS
from fanfold.engine.store.ports import MAX_BYTES, Index
from fanfold.engine.store.shell import Kind

S = TypeVar("S")

DEFAULT_LIMIT = 50
_SCANNED = 200  # rows that one request reads for a filter


def read_cursor(cursor: str, pattern: str) -> str:
    """A cursor is only a position in the caller's own list, so no cursor reaches another's."""
    if not re.fullmatch(pattern, cursor, re.ASCII):
        raise Invalid(f"The cursor {cursor[:80]!r} is not one that this list gave.")
    return cursor


def newest(
    engine: Engine,
    kind: Kind[S],
    index: Index,
    tenant: str,
    group: str,
    *,
    limit: int = DEFAULT_LIMIT,
    cursor: str | None = None,
    keep: Callable[[S], bool] | None = None,
    blobs: Callable[[S], int] = lambda _: 0,
) -> tuple[list[S], str | None]:
    """One page of states, and the cursor of the next.

    `blobs` gives the bytes that the answer will show of a state, beyond those of its row.
    """
    before = read_cursor(cursor, r"\d{17}-[0-9a-f]{8}") if cursor else "~"
    wanted = max(limit, _SCANNED) if keep else limit
    hits = [
        hit
        for shard in range(SHARDS)
        for hit in engine.ports.rows.indexed(
            index, f"{tenant}#{group}#{shard}", before=before, limit=wanted + 1, descending=True
        )
    ]
    hits.sort(reverse=True)
    rows = engine.shell.load_many(kind, [key for _, key in hits[:wanted]])
    states: list[S] = []
    room = MAX_BYTES
    for seen, (position, key) in enumerate(hits, 1):
        if key in rows and (keep is None or keep(rows[key].state)):
            states.append(rows[key].state)
            room -= len(rows[key].row.body) + blobs(states[-1])
        if len(states) == limit or seen == wanted or room < 0:
            return states, position if seen < len(hits) else None
    return states, None
