"""Whether a retried splitter gave the child that an earlier attempt did."""

import json
from collections.abc import Collection, Hashable
from typing import Any

from fanfold.core.pages import Entry
from fanfold.engine.store.values import Values, size_of


def same_child(values: Values, now: Entry, then: Entry, sets: Collection[str] = ()) -> bool:
    """The order of an object's keys does not count, nor that of the arrays that are `sets`."""
    if now == then:
        return True
    if now._replace(input=then.input) != then or size_of(now.input) != size_of(then.input):
        return False
    unordered: set[Hashable] = set()
    for text in sorted(sets, key=len):  # a set within a set comes first
        unordered.add(frozenset(_meaning(each, unordered) for each in _parse(text)))
    first, second = (_meaning(_parse(values.text(each.input)), unordered) for each in (now, then))
    return first == second


def _parse(text: str) -> Any:
    """Numbers keep their spelling, as bytes: to Python, `1`, `1.0` and `true` are equal."""
    return json.loads(text, parse_int=str.encode, parse_float=str.encode)


def _meaning(plain: Any, unordered: set[Hashable]) -> Hashable:
    if isinstance(plain, dict):
        return dict, frozenset((key, _meaning(each, unordered)) for key, each in plain.items())
    if isinstance(plain, list):
        items = tuple(_meaning(each, unordered) for each in plain)
        return (set, frozenset(items)) if frozenset(items) in unordered else (list, items)
    scalar: Hashable = plain
    return scalar
