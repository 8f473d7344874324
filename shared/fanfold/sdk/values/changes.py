"""Finds where a value that arrived is not the one that was sent.

Where the annotation does not name the class that was sent, it asks for a conversion, and that is
no change: a dict for a model, a string for a date, or a subclass for its base.
"""

import reprlib
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from datetime import datetime
from enum import Enum
from typing import Any, NamedTuple

from pydantic import BaseModel

from fanfold.core.shapes import Outline, Path, Shape, class_name, located
from fanfold.sdk.values.encoder import plain_of
from fanfold.sdk.values.parts import ATOMS, build_of, parts_of

_ABSENT = object()
_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 100


class Change(NamedTuple):
    path: Path
    sent: object
    arrived: object
    remedy: str

    def __str__(self) -> str:
        sent, arrived = _SHORT.repr(self.sent), _SHORT.repr(self.arrived)
        return located(self.path, f"{sent} would arrive as {arrived}; {self.remedy}")


def changes(outline: Outline, sent: object, arrived: object) -> Iterator[Change]:
    return _Comparison(outline).of(sent, arrived, (), None)


class _Comparison:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline

    def of(self, sent: Any, arrived: Any, path: Path, owner: object) -> Iterator[Change]:
        """`owner` is the record of which `sent` is a field, if any."""
        if type(sent) is not type(arrived):
            if isinstance(sent, Iterator) or isinstance(arrived, Iterator):
                return  # it can be read only once
            shapes = self._outline.at(path)
            if self._is_plain_json(sent, arrived, shapes):
                return
            if _takes_another_class(sent, arrived, shapes):
                yield Change(path, sent, arrived, _remedy(owner, path, _OTHER_CLASS))
                return
        forms = build_of(sent).form, build_of(arrived).form
        if "root" in forms:
            yield from self.of(_root(sent), _root(arrived), path, owner)
        elif all(forms):
            yield from self._parts(sent, arrived, path, owner)
        elif isinstance(sent, type(arrived)) and not _is_equal(sent, arrived):
            yield Change(path, sent, arrived, _remedy(owner, path, _OTHER_VALUE))

    def _parts(self, sent: Any, arrived: Any, path: Path, owner: object) -> Iterator[Change]:
        before, after = parts_of(sent), parts_of(arrived)
        is_converted = type(sent) is not type(arrived)
        remedy = _OTHER_VALUE
        match forms := (build_of(sent).form, build_of(arrived).form):
            case "set", "set":
                twins = {each: each for each in arrived}
                after = {step: twins[each] for step, each in before.items() if each in twins}
                is_whole = len(after) == len(before) or self._converts_items(before, path)
            case ("set", _) | (_, "set"):
                return  # a conversion, which keeps no order
            case "mapping", "mapping":
                is_whole, remedy = self._keeps_keys(sent, arrived, path), _OTHER_KEYS
            case _:
                is_whole = is_converted or before.keys() == after.keys()
        if not is_whole:
            yield Change(path, sent, arrived, _remedy(owner, path, remedy))
            return
        record = sent if forms[0] == "record" else None
        for step, part in before.items():
            other = after.get(step, _ABSENT)
            is_same = type(part) is type(other) and type(part) in ATOMS and part == other
            if other is not _ABSENT and not is_same:
                yield from self.of(part, other, (*path, step), record)

    def _keeps_keys(self, sent: Mapping[Any, Any], arrived: Mapping[Any, Any], path: Path) -> bool:
        if sent.keys() == arrived.keys():
            return True
        shapes = self._outline.at(path)
        kinds = {shape.kind for shape in shapes}
        if "any" in kinds or ("record" in kinds and "mapping" not in kinds):
            return True  # plain JSON has strings for keys, and a record drops unknown fields
        if len(sent) != len(arrived):
            return False
        named = {name for shape in shapes for name in shape.key_classes}
        return all(
            before == after or named.isdisjoint(_lineage(before))
            for before, after in zip(sent, arrived, strict=True)
        )

    def _converts_items(self, items: Mapping[int, Any], path: Path) -> bool:
        shapes = self._outline.at((*path, 0))
        return not all(_is_named(each, shapes) for each in items.values())

    def _is_plain_json(self, sent: object, arrived: object, shapes: list[Shape]) -> bool:
        """Whether the annotation says nothing here, and `arrived` is the JSON of `sent`."""
        if not any(shape.kind == "any" for shape in shapes):
            return False
        is_compound = isinstance(arrived, dict | list) and bool(build_of(_root(sent)).form)
        return is_compound or bool(plain_of(sent) == arrived)


_OTHER_CLASS = (
    "JSON cannot tell these members of a union apart, so annotate one of them, or hold each in a "
    'class with a field such as kind: Literal["…"]'
)
_OTHER_VALUE = (
    "send no more than JSON keeps of its type, and if it has validators or serializers, which run "
    "on each trip, have them leave a valid value as it is"
)
_OTHER_KEYS = "JSON's keys are strings, so annotate one type of key, or use a list of pairs"


def _remedy(owner: object, path: Path, otherwise: str) -> str:
    name = path[-1] if path else None
    if isinstance(owner, BaseModel):
        if name in (owner.__pydantic_private__ or {}):
            return "a private attribute is not sent, so make it a field"
        field = type(owner).__pydantic_fields__.get(str(name))
        if field and field.exclude:
            return "a field with exclude=True is not sent, so drop that option"
    elif is_dataclass(owner) and not owner.__dataclass_fields__[str(name)].init:
        return "a field with init=False is not read, so drop that option"
    return otherwise


def _takes_another_class(sent: object, arrived: object, shapes: list[Shape]) -> bool:
    if not shapes or any(shape.kind == "any" for shape in shapes):
        return True  # it is not sent, or not as the JSON that it has
    named = {name for shape in shapes for name in shape.classes}
    nearest = next((cls for cls in type(sent).__mro__ if class_name(cls) in named), None)
    return nearest is not None and not isinstance(arrived, nearest)


def _is_named(value: object, shapes: list[Shape]) -> bool:
    return any(name in shape.classes for shape in shapes for name in _lineage(value))


def _lineage(value: object) -> list[str]:
    return [class_name(cls) for cls in type(value).__mro__]


def _root(value: object) -> object:
    return parts_of(value)["root"] if build_of(value).form == "root" else value


def _is_equal(sent: Any, arrived: Any) -> bool:
    defines_equality = any("__eq__" in vars(cls) for cls in type(sent).__mro__[:-1])
    if not defines_equality and not isinstance(sent, Enum):
        return True
    if isinstance(sent, datetime):
        # A time that a zone has twice is unequal to its own instant in any other zone.
        is_same_offset = sent.utcoffset() == arrived.utcoffset()
        return bool(is_same_offset and sent.replace(tzinfo=None) == arrived.replace(tzinfo=None))
    return bool(sent == arrived)
