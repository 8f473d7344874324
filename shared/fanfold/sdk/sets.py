"""Finds the sets in a value. In JSON they are arrays, but their order means nothing."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from pydantic import BaseModel

from fanfold.sdk.conversion import Unconvertible, encode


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
        unseen.extend(_parts_of(part))


def _parts_of(value: object) -> Iterable[object]:
    if isinstance(value, Mapping):
        return value.values()
    if isinstance(value, list | tuple | set | frozenset):
        return value
    if isinstance(value, BaseModel):
        return vars(value).values()
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name, None) for field in dataclasses.fields(value)]
    return ()
