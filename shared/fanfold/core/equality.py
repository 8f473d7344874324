"""Whether a user's value has changed. Python's `==` cannot say: to it, 0 is False and 1 is 1.0."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel


def same(one: Any, other: Any) -> bool:
    """Equal, and of the same types at every depth. The order of a mapping does not count."""
    return bool(one == other) and _same_types(one, other)


def _same_types(one: Any, other: Any) -> bool:
    if type(one) is not type(other):
        return False
    if isinstance(one, BaseModel):
        return _same_types(dict(one), dict(other))
    if dataclasses.is_dataclass(one):
        names = [field.name for field in dataclasses.fields(one) if field.compare]
        return all(_same_types(getattr(one, name), getattr(other, name)) for name in names)
    if isinstance(one, Mapping):
        return all(_same_types(value, other.get(key)) for key, value in one.items())
    if isinstance(one, list | tuple):
        return all(map(_same_types, one, other))
    if isinstance(one, set | frozenset):
        return {(type(each), each) for each in one} == {(type(each), each) for each in other}
    return True
