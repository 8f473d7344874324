"""A list of the API, read as far as it is used."""

from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from fanfold.models.views import Listing

T = TypeVar("T")


class Pages(Generic[T]):
    """Iterating gives every item, and asks for each page when it is reached."""

    def __init__(self, read: Callable[[int, str | None], Listing[T]]) -> None:
        self._read = read

    def page(self, limit: int = 50, cursor: str | None = None) -> Listing[T]:
        """One request. A filter may give a short page, even an empty one, that has a `next`."""
        return self._read(limit, cursor)

    def __iter__(self) -> Iterator[T]:
        # Pages grow, so that the first few items are quick and a million are cheap.
        page = self.page(limit := 50)
        yield from page.items
        while page.next is not None:
            page = self.page(limit := min(limit * 4, 1_000), page.next)
            yield from page.items
