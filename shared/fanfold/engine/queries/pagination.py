"""Cuts a list into pages, each of which takes a bounded number of requests."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from fanfold.core.refusals import Invalid
from fanfold.engine.engine import Engine
from fanfold.engine.store.indexes import latest
from fanfold.engine.store.ports import MAX_BYTES, Index
from fanfold.engine.store.shell import Kind
from fanfold.models.views import Listing

S = TypeVar("S")

_SCANNED = 200  # rows that one request reads for a filter


class Paging(NamedTuple):
    """Which page of a list a caller wants."""

    limit: int = 50
    cursor: str | None = None  # the `next` of the page before


FIRST = Paging()


def read_cursor(cursor: str, pattern: str) -> str:
    """A cursor is only a position in the caller's own list, so no cursor reaches another's."""
    if not re.fullmatch(pattern, cursor, re.ASCII):
        raise Invalid(f"The cursor {cursor[:80]!r} is not one that this list gave.")
    return cursor


def page_by_name(items: Mapping[str, S], paging: Paging) -> Listing[S]:
    """The cursor is the last name shown, so an edit between two pages shifts nothing."""
    limit, cursor = paging
    after = bytes.fromhex(read_cursor(cursor, "([0-9a-f]{2})+")) if cursor else b""
    names = sorted(name for name in items if name.encode() > after)
    following = names[limit - 1].encode().hex() if len(names) > limit else None
    return Listing(items=[items[name] for name in names[:limit]], next=following)


def newest(
    engine: Engine,
    kind: Kind[S],
    index: Index,
    tenant: str,
    group: str,
    paging: Paging,
    *,
    keep: Callable[[S], bool] | None = None,
    blobs: Callable[[S], int] = lambda _: 0,
) -> tuple[list[S], str | None]:
    """One page of a tenant's states from an index, newest first, and the cursor of the next.

    `blobs` gives the bytes that the answer will show of a state, beyond those of its row.
    """
    limit, cursor = paging
    before = read_cursor(cursor, r"\d{17}-[0-9a-f]{8}") if cursor else "~"
    wanted = max(limit, _SCANNED) if keep else limit
    hits = sorted(latest(engine.ports.rows, index, tenant, group, wanted + 1, before), reverse=True)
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
