"""Pages of the lists that are small enough to be held whole."""

from collections.abc import Mapping
from typing import TypeVar

from fanfold.engine.queries.pagination import read_cursor
from fanfold.models.views import Listing

T = TypeVar("T")


def page_by_name(items: Mapping[str, T], limit: int, cursor: str | None) -> Listing[T]:
    """The cursor is the last name shown, so an edit between two pages shifts nothing."""
    after = bytes.fromhex(read_cursor(cursor, "([0-9a-f]{2})+")) if cursor else b""
    names = sorted(name for name in items if name.encode() > after)
    following = names[limit - 1].encode().hex() if len(names) > limit else None
    return Listing(items=[items[name] for name in names[:limit]], next=following)
