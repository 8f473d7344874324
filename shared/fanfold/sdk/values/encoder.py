"""Python values to JSON text. Equal values give equal texts, and nothing is lost unsaid."""

import json
import math
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, time
from typing import Any, NamedTuple

from pydantic import Secret, SecretBytes, SecretStr
from pydantic_core import to_jsonable_python

from fanfold.core.failures import Code
from fanfold.core.shapes import Path, located
from fanfold.engine.store.values import to_text
from fanfold.sdk.values.parts import ATOMS, build_of, is_plain, parts_of

_MASKS = ("**********", "")  # what pydantic writes for a secret


class Unconvertible(Exception):
    """A value is wrong, so no retry can help."""

    code: Code


class BadInput(Unconvertible):
    code = Code.BAD_INPUT


class BadOutput(Unconvertible):
    code = Code.BAD_OUTPUT


class MissingWorker(Unconvertible):
    code = Code.MISSING_WORKER


class Encoded(NamedTuple):
    text: str
    is_plain: bool  # made of JSON's own types, and tuples


class _Loss(Exception):
    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(located(path, cause))


def encode(value: object, what: str) -> str:
    return encoded(value, what).text


def encoded(value: object, what: str) -> Encoded:
    try:
        try:
            text = to_text(value)
        except (TypeError, ValueError):
            return Encoded(to_text(plain_of(value)), False)
        if not (plain := is_plain(value)):
            _settle(value, json.loads(text), ())
        return Encoded(text, plain)
    except (_Loss, ValueError, TypeError, RecursionError) as error:
        raise BadOutput(f"{what} cannot be stored as JSON: {error}.") from None


def plain_of(value: object) -> Any:
    try:
        plain = _jsonable(value)
    except (ValueError, TypeError) as error:
        raise _culprit(value, (), error) from None
    _settle(value, plain, ())
    return plain


def _jsonable(value: object) -> Any:
    return to_jsonable_python(value, round_trip=True, fallback=_from_numpy)


def _from_numpy(value: Any) -> object:
    numpy = sys.modules.get("numpy")
    if numpy is None or not isinstance(value, numpy.generic):
        raise TypeError(f"a value of type {type(value).__name__} is no JSON")
    native = value.item()
    if isinstance(value, numpy.datetime64 | numpy.timedelta64) and isinstance(native, int):
        native = value.astype(f"{type(value).__name__}[us]").item()  # Python has no nanoseconds
        if type(value)(native) != value:
            raise ValueError("it has nanoseconds")
    elif isinstance(native, numpy.floating) and float(native) == native:
        native = float(native)
    if isinstance(native, numpy.generic):
        raise ValueError("it has more digits than a float")
    return native


def _culprit(value: object, path: Path, error: Exception, within: tuple[int, ...] = ()) -> _Loss:
    """Finds the smallest part that pydantic cannot write, since its error names none."""
    if id(value) in within:
        return _Loss(path, "it holds itself")
    for step, part in parts_of(value).items():
        try:
            _jsonable(part)
        except (ValueError, TypeError) as inner:
            return _culprit(part, (*path, step), inner, (*within, id(value)))
    return _Loss(path, _advice(value) or str(error).removeprefix("TypeError: "))


def _advice(value: object) -> str:
    kind = f"a value of type {type(value).__name__}"
    if _is_missing_number_or_time(value):
        return f"{value} is no value that JSON has; use None"
    if hasattr(value, "columns") and hasattr(value, "shape"):
        return f'{kind} is no JSON; pass its rows, as .to_dict("records") gives, or a file\'s path'
    if getattr(value, "shape", None) == () and hasattr(value, "dtype"):
        return f"{kind} has no equal in Python; round it, or pass it as a string"
    if hasattr(value, "__array__"):
        return f"{kind} is no JSON; pass its .tolist(), or save it and pass the file's path"
    if isinstance(value, bytes | bytearray):
        return "these bytes are not UTF-8; annotate the field Base64Bytes, or pass them encoded"
    if not build_of(value).form:
        return f"{kind} is no JSON; pass plain values, a dataclass or a pydantic model"
    return ""


def _settle(value: object, plain: Any, path: Path) -> None:
    """Refuses what `plain` has lost of `value`, and sorts the lists that stand for sets."""
    form = build_of(value).form
    if form == "root":
        _settle(parts_of(value)["root"], plain, path)
    elif not form:
        _refuse_lost_scalar(value, plain, path)
    elif isinstance(plain, dict | list):
        if form == "mapping":
            _refuse_lost_keys(parts_of(value), plain, path)
        for step, part, written in _paired(value, plain):
            if type(part) is float or type(part) not in ATOMS:
                _settle(part, written, (*path, step))
        if form == "set" and isinstance(plain, list):
            plain.sort(key=_order)  # a set's own order differs from one process to the next


def _refuse_lost_scalar(value: object, plain: Any, path: Path) -> None:
    if isinstance(value, float):
        if not math.isfinite(value) and not isinstance(plain, str):
            raise _Loss(path, f"{value} is not a JSON number; use None")
    elif plain in _MASKS and isinstance(value, Secret | SecretStr | SecretBytes):
        raise _Loss(path, "it is a secret; pass its name, or its get_secret_value()")
    elif isinstance(value, time) and value.tzinfo and value.utcoffset() is None:
        raise _Loss(
            path, "a time has no offset without its date; send a datetime, or the zone's name"
        )
    elif _is_missing_number_or_time(value):
        raise _Loss(path, _advice(value))


def _is_missing_number_or_time(value: object) -> bool:
    """Pandas' NaT and numpy's NaNs, which are unequal to themselves."""
    is_scalar = isinstance(value, datetime) or getattr(value, "shape", None) == ()
    return is_scalar and bool(value != value)


def _refuse_lost_keys(value: Mapping[Any, Any], plain: Any, path: Path) -> None:
    if None in value:
        raise _Loss(path, "JSON has no null key; use a string for it, or a list of pairs")
    if isinstance(plain, dict) and len(plain) < len(value):
        keys = to_jsonable_python(list(value), fallback=str)
        if len({key if isinstance(key, str) else to_text(key) for key in keys}) < len(value):
            raise _Loss(path, "two of its keys are the same as strings; use a list of pairs")


def _paired(value: object, plain: dict[str, Any] | list[Any]) -> Iterator[tuple[Any, Any, Any]]:
    """Each part that was written, with its step and its JSON."""
    parts = parts_of(value)
    declared = getattr(type(value), "__pydantic_fields__", None)
    if declared is not None and isinstance(plain, dict):
        for name, part in parts.items():
            alias = name in declared and declared[name].serialization_alias
            if (key := alias or name) in plain:
                yield name, part, plain[key]
    elif len(parts) == len(plain):
        written = plain.values() if isinstance(plain, dict) else plain
        yield from zip(parts, parts.values(), written, strict=True)


def _order(item: object) -> tuple[int, Any]:
    if isinstance(item, int | float):
        return 0, item
    return (1, item) if isinstance(item, str) else (2, json.dumps(item, sort_keys=True))


def sets_in(value: object) -> Iterator[str]:
    """The JSON of each set, at any depth. There they are arrays, but their order means nothing."""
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
