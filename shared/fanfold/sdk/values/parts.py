"""Takes a user's value apart, one level at a time."""

from collections import deque
from collections.abc import Mapping, Set
from dataclasses import fields, is_dataclass
from typing import Any

from pydantic import BaseModel

SEQUENCES = (list, tuple, deque)
JSON_SCALARS = frozenset({str, int, float, bool, type(None)})


def is_record(value: object) -> bool:
    return isinstance(value, BaseModel) or (is_dataclass(value) and not isinstance(value, type))


def parts_of(value: Any) -> Mapping[Any, Any] | None:
    """Its fields by name, entries by key or items by index. `None` if it has no parts."""
    if isinstance(value, Mapping):
        return value
    if isinstance(value, (*SEQUENCES, Set)):
        return dict(enumerate(value))
    if isinstance(value, BaseModel):
        held, declared = vars(value), type(value).__pydantic_fields__
        named = {name: held[name] for name in declared if name in held}
        return named | (value.__pydantic_extra__ or {}) | (value.__pydantic_private__ or {})
    if is_record(value):
        return {each.name: getattr(value, each.name, None) for each in fields(value)}
    return None
