"""The children that a splitter's earlier attempts made, and how far a retry is through them."""

import json
from collections.abc import Collection, Hashable
from typing import Any

from fanfold.core.pages import Entry
from fanfold.core.process.state import Process
from fanfold.engine.engine import Engine
from fanfold.engine.store import keys
from fanfold.engine.store.values import Values, size_of


class EarlierChildren:
    def __init__(self, engine: Engine, parent: Process) -> None:
        self._engine = engine
        self._parent = parent
        self._sizes: list[int] = []  # of the first pages, as far as they were needed
        self.position = 0, 0  # a page, and a place in it

    def next(self) -> Entry | None:
        """The child at `position`, if an earlier attempt got this far."""
        page, place = self.position
        while page < self._parent.family.pages:
            entries = self._entries(page)
            if place < len(entries):
                return entries[place]
            self.position = page, place = page + 1, 0
        return None

    def advance(self) -> None:
        page, place = self.position
        self.position = page, place + 1

    def began_with(self, entry: Entry, sets: Collection[str]) -> bool:
        """Whether `entry` is the first child of all, though `position` is past that."""
        past = self.position > (0, 0)
        return past and same_child(self._engine.values, entry, self._entries(0)[0], sets)

    def passed(self, entry: Entry, sets: Collection[str]) -> bool:
        """Whether `entry` is the first child, or the last before `position`, given again.

        One that is among several alike proves nothing: a split may make equal children.
        """
        page, place = self.position
        if (page, place) == (0, 0):
            return False
        if place == 0:
            page, place = page - 1, len(self._entries(page - 1))
        values = self._engine.values
        for number, at in ((0, 0), (page, place - 1)):
            entries = self._entries(number)
            if same_child(values, entry, entries[at], sets):
                nearby = [*entries, *self._entries(number + 1)[:1]]
                if number:
                    nearby.append(self._entries(number - 1)[-1])
                return nearby.count(entries[at]) == 1
        return False

    def count_before(self, page: int, place: int) -> int:
        self._sizes += [len(self._entries(number)) for number in range(len(self._sizes), page)]
        return sum(self._sizes[:page]) + place

    def _entries(self, page: int) -> tuple[Entry, ...]:
        parent = self._parent
        if page >= parent.family.pages:
            return ()
        return self._engine.page(keys.partition_of(parent.scope.tenant, parent.id, page)).entries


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
