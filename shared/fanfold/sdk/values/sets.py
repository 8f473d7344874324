"""Finds the sets in a value. In JSON they are arrays, but their order means nothing."""

from collections.abc import Iterator
from contextlib import suppress

from fanfold.sdk.values.encoder import Unconvertible, encode
from fanfold.sdk.values.parts import parts_of


def sets_in(value: object) -> Iterator[str]:
    """The JSON of each, at any depth."""
    unseen, seen = [value], set()
    while unseen:
        part = unseen.pop()
        if isinstance(part, str | int | float) or id(part) in seen:
            continue
        seen.add(id(part))  # a field that is left out of the JSON may lead back to its owner
        if isinstance(part, set | frozenset):
            with suppress(Unconvertible):  # only its owner knows how to write it
                yield encode(list(part), "A set")
        unseen.extend(parts_of(part).values())
