"""Takes a user's value apart, one level at a time."""

from collections import deque
from collections.abc import Callable, Mapping, Set
from dataclasses import fields, is_dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from pathlib import PosixPath
from typing import Any, NamedTuple
from uuid import UUID

from pydantic import BaseModel

from fanfold.engine.store.exact_json import Numeral

JSON_SCALARS = frozenset({str, int, float, bool, type(None), Numeral})
# The common types that have no parts, and whose `==` says all.
ATOMS = JSON_SCALARS | {Decimal, date, timedelta, UUID, PosixPath}


class Build(NamedTuple):
    """How the values of one class are made up."""

    form: str  # "mapping", "sequence", "set", "record" or "root"; empty if they have no parts
    parts: Callable[[Any], Mapping[Any, Any]]  # fields by name, entries by key, items by index


def build_of(value: Any) -> Build:
    return _build(value.__class__)


def parts_of(value: object) -> Mapping[Any, Any]:
    return build_of(value).parts(value)


def is_plain(value: Any) -> bool:
    """Whether it is made of JSON's own types, and tuples, with strings for keys."""
    kind = type(value)
    if kind is dict:
        for key in value:
            if type(key) is not str:
                return False
        value = value.values()
    elif kind is not list and kind is not tuple:
        return kind in JSON_SCALARS
    return JSON_SCALARS.issuperset(map(type, value)) or all(map(is_plain, value))


@lru_cache(maxsize=1_024)  # asking an abstract class or a model's about each value is slow
def _build(cls: type) -> Build:
    if issubclass(cls, Mapping):
        return Build("mapping", lambda value: value)
    if issubclass(cls, list | tuple | deque | Set):
        return Build("set" if issubclass(cls, Set) else "sequence", _items)
    if issubclass(cls, BaseModel):
        return Build("root" if cls.__pydantic_root_model__ else "record", _model_fields)
    if is_dataclass(cls):
        names = [each.name for each in fields(cls)]
        return Build("record", lambda value: {name: getattr(value, name, None) for name in names})
    return Build("", lambda value: {})


def _items(value: Any) -> dict[int, Any]:
    return dict(enumerate(value))


def _model_fields(model: BaseModel) -> dict[str, Any]:
    declared = type(model).__pydantic_fields__
    named = {name: part for name, part in vars(model).items() if name in declared}
    return named | (model.__pydantic_extra__ or {}) | (model.__pydantic_private__ or {})
