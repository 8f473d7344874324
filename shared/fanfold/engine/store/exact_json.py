"""JSON whose numbers keep their digits, which a `Decimal` needs and a float would round."""

import json
import math
import re
import secrets
from collections.abc import Callable
from typing import Any


class Numeral(float):
    """A float that remembers how it was written, where its `repr` would differ."""

    text: str


def _number(text: str) -> float:
    number = float(text)
    if repr(number) == text or not math.isfinite(number):
        return number
    numeral = Numeral(number)
    numeral.text = text
    return numeral


_DECODER = json.JSONDecoder(parse_float=_number)
# The encoder writes any float by its value, so a numeral goes through it as a marked string.
_MARK = secrets.token_hex(16)
_MARKED = re.compile(f'"{_MARK}([^"]+)"')
_MAY_HOLD_NUMERALS = {Numeral, dict, list}


def loads(text: str | bytes, **options: Any) -> Any:
    if options or isinstance(text, bytes):
        return json.loads(text, parse_float=_number, **options)
    return _DECODER.decode(text)


def dumps(value: object, default: Callable[[Any], object] | None = None, **options: Any) -> str:
    """Takes the options of `json.dumps`."""
    if default:
        options["default"] = lambda other: _marked(default(other))
    return _MARKED.sub(r"\1", json.dumps(_marked(value), **options))


def _marked(value: object) -> object:
    if isinstance(value, Numeral):
        return _MARK + value.text
    if isinstance(value, dict) and not _MAY_HOLD_NUMERALS.isdisjoint(map(type, value.values())):
        return {key: _marked(item) for key, item in value.items()}
    if isinstance(value, list) and not _MAY_HOLD_NUMERALS.isdisjoint(map(type, value)):
        return [_marked(item) for item in value]
    return value
