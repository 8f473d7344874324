"""A set of places, where a place is a child's position in its page."""

from collections.abc import Iterable, Iterator
from itertools import islice

from pydantic_core import CoreSchema, core_schema


class Places(int):
    """One bit for each place, and stored as that integer: places 0 and 2 are 5."""

    __slots__ = ()

    @classmethod
    def of(cls, places: Iterable[int]) -> "Places":
        return cls(sum(1 << place for place in set(places)))

    @classmethod
    def span(cls, size: int, start: int = 0) -> "Places":
        return cls(((1 << size) - 1) << start)

    def first(self, count: int) -> "Places":
        return self if len(self) <= count else Places.of(islice(self, count))

    def __or__(self, other: int) -> "Places":
        return Places(int.__or__(self, other))

    def __and__(self, other: int) -> "Places":
        return Places(int.__and__(self, other))

    def __sub__(self, other: int) -> "Places":
        return Places(int.__and__(self, ~other))

    def __contains__(self, place: int) -> bool:
        return bool(self >> place & 1)

    def __len__(self) -> int:
        return self.bit_count()

    def __iter__(self) -> Iterator[int]:
        rest = int(self)
        while rest:
            lowest = rest & -rest
            yield lowest.bit_length() - 1
            rest ^= lowest

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        return core_schema.no_info_after_validator_function(cls, core_schema.int_schema())


NOWHERE = Places()
