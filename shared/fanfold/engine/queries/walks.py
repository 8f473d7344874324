"""Walks a parent's pages for children or errors, a bounded stretch to a request.

A walk yields `Step`s. Each holds the cursor from which the walk would give that step again.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

from pydantic_core import to_json

from fanfold.core.failures import Failure, storable
from fanfold.core.process.machine import State
from fanfold.core.process.state import Process
from fanfold.engine.engine import Engine
from fanfold.engine.queries.pagination import read_cursor
from fanfold.engine.runs.ledger import Ledger
from fanfold.engine.store import keys
from fanfold.engine.store.kinds import PAGE, TALLY
from fanfold.engine.store.ports import MAX_BYTES

T = TypeVar("T")
Path = tuple[tuple[int, int], ...]  # a page and a place for each level

_REQUESTS = 24  # that one page of a list may spend
_PER_LEVEL = 4  # more for each level that it goes down, so that it reaches the bottom of any tree
_BATCH = 100


class Step(NamedTuple, Generic[T]):
    path: Path
    item: T | None = None
    cost: int = 0  # of going on from here


def path_of(cursor: str | None) -> Path:
    levels = read_cursor(cursor, r"\d{1,12}\.\d\d?(_\d{1,12}\.\d\d?)*") if cursor else ""
    pairs = (level.split(".") for level in levels.split("_") if level)
    return tuple((int(page), int(place)) for page, place in pairs)


def take(
    steps: Iterator[Step[T]], start: Path, limit: int, weigh: Callable[[T], int]
) -> tuple[list[T], str | None]:
    items: list[T] = []
    requests, room, deepest = _REQUESTS, MAX_BYTES, 1
    for path, item, cost in steps:
        if cost and len(path) > deepest:
            requests += _PER_LEVEL * (len(path) - deepest)
            deepest = len(path)
        # Only a step past the start may end the page, or the list would never move on.
        spent = len(items) == limit or room < 0 or (cost and requests <= 0)
        if spent and path > start:
            return items, "_".join(f"{page}.{place}" for page, place in path)
        requests -= cost
        if item is not None:
            items.append(item)
            room -= weigh(item)
    return items, None


def children(
    engine: Engine, parent: Process, start: Path, state: State | None, key: str | None
) -> Iterator[Step[Process]]:
    first, offset = start[0] if start else (0, 0)
    if key is not None:
        pages = _pages_with_key(engine, parent, first, key)
    elif state is State.PROCESSED_WITH_ERRORS and not parent.stopped:
        pages = _pages_with_trouble(engine, parent, first)
    else:
        pages = _pages_in_state(parent, first, state)
    for number, wanted in pages:
        yield Step(((number, 0),), cost=2)
        if wanted:
            partition = keys.partition_of(parent.scope.tenant, parent.id, number)
            ledger = Ledger(engine, partition)
            succeeded = ledger.tally.succeeded if ledger.tally else ()
            for place, entry in enumerate(engine.page(partition).entries):
                unwanted = state not in (None, State.PROCESSED) and place in succeeded
                if (number, place) >= (first, offset) and key in (None, entry.key) and not unwanted:
                    child = ledger.child(parent, place)
                    if state in (None, child.state):
                        yield Step(((number, place),), child)


def errors(engine: Engine, process: Process, start: Path) -> Iterator[Step[Failure]]:
    """A process's own error, then those below it, depth first."""
    # A stack, since `max_depth` may be set past Python's limit on recursion.
    levels = [_level(engine, _Descent(process, start, ()))]
    while levels:
        found = next(levels[-1], None)
        if found is None:
            levels.pop()
        elif isinstance(found, _Descent):
            levels.append(_level(engine, found))
        else:
            yield found


class _Descent(NamedTuple):
    process: Process
    start: Path  # below it
    path: Path  # down to it


def _level(engine: Engine, descent: _Descent) -> Iterator[Step[Failure] | _Descent]:
    process, start, path = descent
    if process.error and not start:
        yield Step(path, process.error)
    first, offset = start[0] if start else (0, 0)
    for number, wanted in _pages_with_trouble(engine, process, first):
        yield Step((*path, (number, 0)), cost=2)
        if wanted:
            ledger = Ledger(engine, keys.partition_of(process.scope.tenant, process.id, number))
            failed = ledger.tally.failed if ledger.tally else {}
            for place in sorted({*failed, *ledger.solos}):
                if (number, place) >= (first, offset):
                    rest = start[1:] if (number, place) == (first, offset) else ()
                    child = ledger.child(process, place)
                    yield _Descent(child, rest, (*path, (number, place)))


# Each of these yields (page, True) for a page to read, and (page, False) before it reads a batch.


def _pages_in_state(parent: Process, first: int, state: State | None) -> Iterator[tuple[int, bool]]:
    family = parent.family
    for number in range(first, family.pages):
        if state is None:
            possible = True
        elif state is State.PROCESSED:
            possible = number < family.next_page or parent.epoch > 0
        elif state is State.PROCESSED_WITH_ERRORS:
            possible = number >= family.next_page or family.may_have_failures(number)
        else:
            possible = number in family.open or (number >= family.next_page and not parent.stopped)
        if possible:
            yield number, True


def _pages_with_key(
    engine: Engine, parent: Process, first: int, key: str
) -> Iterator[tuple[int, bool]]:
    spelled = to_json(storable(key)).decode()
    for numbers in _batches(iter(range(first, parent.family.pages))):
        yield numbers[0], False
        wanted = [keys.page(keys.partition_of(parent.scope.tenant, parent.id, n)) for n in numbers]
        rows = engine.ports.rows.get_many(wanted)
        for number, row in zip(numbers, map(rows.get, wanted), strict=True):
            # Looking at the text first spares decoding nearly every page.
            page = PAGE.decode(row).state if row and spelled in row.body else None
            if page and any(entry.key == key for entry in page.entries):
                yield number, True


def _pages_with_trouble(engine: Engine, parent: Process, first: int) -> Iterator[tuple[int, bool]]:
    family = parent.family
    if not family.troubled and not family.open:
        return
    for numbers in _batches(filter(family.may_have_failures, range(first, family.next_page))):
        yield numbers[0], False
        wanted = [keys.tally(keys.partition_of(parent.scope.tenant, parent.id, n)) for n in numbers]
        for tally in (stored.state for stored in engine.shell.load_many(TALLY, wanted).values()):
            # A child that is still under way may have errors below it.
            if tally.failed or tally.started:
                yield tally.page, True


def _batches(numbers: Iterator[int]) -> Iterator[list[int]]:
    while batch := list(islice(numbers, _BATCH)):
        yield batch
