"""Finds a process by any id that the API takes."""

from dataclasses import dataclass
from typing import NamedTuple

from fanfold.core.failures import storable
from fanfold.core.ids import Position, is_run_id, position_of
from fanfold.core.process.state import Process
from fanfold.core.refusals import NotFound
from fanfold.engine.engine import Engine
from fanfold.engine.runs.ledger import Ledger
from fanfold.engine.store import keys
from fanfold.engine.store.kinds import PAGE, PROCESS
from fanfold.engine.store.ports import Key
from fanfold.engine.store.shell import Kind, Labels, Stored


@dataclass(frozen=True, slots=True)
class Alias:
    """Reserves a `childId`. It holds once the page that it points to is counted and agrees."""

    parent_id: str
    position: Position
    fence: int
    expires: int


ALIAS = Kind("alias", Alias, lambda alias: Labels(expires=alias.expires))


def alias_key(tenant: str, alias: str) -> Key:
    return keys.single(tenant, ALIAS.name, alias)


class Found(NamedTuple):
    process: Process
    stored: Stored[Process] | None  # `None` for a child with no row,
    parent: Process | None = None  # which is derived from this


def find(engine: Engine, tenant: str, process_id: str) -> Found:
    missing = NotFound(f"There is no process {process_id[:140]!r}.")
    own_id = process_id
    if not is_run_id(process_id) and position_of(process_id) is None:
        storable_id = len(process_id) <= 128 and storable(process_id) == process_id
        alias = engine.shell.load(ALIAS, alias_key(tenant, process_id)) if storable_id else None
        if alias is None:
            raise missing
        own_id = alias.state.position.id
    stored = engine.shell.load(PROCESS, keys.process(tenant, own_id))
    found = Found(stored.state, stored) if stored else _derive(engine, tenant, own_id)
    if found is None or process_id not in (found.process.id, found.process.alias):
        raise missing
    return found


def _derive(engine: Engine, tenant: str, child_id: str) -> Found | None:
    position = position_of(child_id)
    if position is None:
        return None
    partition = keys.partition_at(tenant, position)
    # Not through the cache: until the parent counts it, a page may still be replaced.
    page = engine.shell.load(PAGE, keys.page(partition))
    if page is None:
        return None
    parent = engine.shell.load(PROCESS, keys.process(tenant, page.state.parent_id))
    if not parent or position.page >= parent.state.family.pages:
        return None
    if position.place >= len(engine.page(partition).entries):
        return None
    return Found(Ledger(engine, partition).child(parent.state, position.place), None, parent.state)
