"""An instance's row and its log, which share a partition. Neither ever expires.

That is why they hold users' values whole: a blob is deleted some time after it is written.
"""

from collections.abc import Iterator
from typing import NamedTuple

from fanfold.core import instance as rules
from fanfold.core.ids import digest
from fanfold.core.instance import Datum, Decision, Instance
from fanfold.core.refusals import NotFound, TooLarge
from fanfold.engine.engine import Engine
from fanfold.engine.store import keys
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.indexes import entry
from fanfold.engine.store.ports import MAX_BYTES, Index, Key
from fanfold.engine.store.shell import Kind, Labels, Stored

MAX_ACTIONS = 200
MAX_INSTANCE_BYTES = 320 * 1024  # the rest of the row's 400 KB is for its keys and its outbox
_LOG = "log#"


def group_of(manager: str) -> str:
    return f"instance#{digest(manager)}"


def _labels(instance: Instance) -> Labels:
    listed = entry(instance.tenant, group_of(instance.manager), instance.created_at, instance.id)
    return Labels(instance.tenant, indexes={Index.LIST: listed})


INSTANCE = Kind("instance", Instance, _labels, rules.MANAGER)
DECISION = Kind("decision", Decision, lambda _: Labels())


def key_of(tenant: str, manager: str, instance_id: str) -> Key:
    return keys.single(tenant, INSTANCE.name, digest(manager, instance_id))


def find(engine: Engine, tenant: str, manager: str, instance_id: str) -> Stored[Instance]:
    stored = engine.shell.load(INSTANCE, key_of(tenant, manager, instance_id))
    if stored is None:
        raise NotFound(f"There is no instance {instance_id[:140]!r} of {manager[:140]!r}.")
    return stored


def refuse_large(instance: Instance) -> None:
    if len(instance.wanted) > MAX_ACTIONS:
        raise TooLarge(
            f"The instance would have {len(instance.wanted):,} actions pending, past the limit of "
            f"{MAX_ACTIONS}: have a Run do wide work."
        )
    size = len(INSTANCE.codec.dump_json((0, instance), exclude_defaults=True))
    if size > MAX_INSTANCE_BYTES:
        raise TooLarge(
            f"The instance's state, views, actions and new events would take {size:,} bytes, past "
            f"the limit of {MAX_INSTANCE_BYTES:,}: keep large data elsewhere, and refer to it."
        )


def _log_key(partition: str, number: int) -> Key:
    """A decision is filed under its last event, so the rows past N hold the events past N."""
    return Key(partition, f"{_LOG}{number:012}")


def file_latest(engine: Engine, stored: Stored[Instance]) -> None:
    """Copies the latest decision to the log, before another takes its place."""
    instance = stored.state
    if instance.latest and instance.latest.events:
        key = _log_key(stored.key.partition, instance.num_events)
        # Racers all come this way, and a failed write costs five times a read or more.
        if engine.ports.rows.get(key) is None:
            engine.shell.create(DECISION, key, instance.latest)


class Logged(NamedTuple):
    number: int
    event: Datum
    decision: Decision


def events_past(engine: Engine, instance: Instance, after: int, limit: int) -> list[Logged]:
    """Up to `limit` of the events that `instance` has had, and fewer if they are large."""
    found: list[Logged] = []
    room = MAX_BYTES
    for decision in _decisions(engine, instance, after, limit):
        if decision.first > (expected := after + len(found) + 1):
            raise Unreadable(f"Event {expected} of the instance {instance.id!r} is missing.")
        for number, event in enumerate(decision.events, decision.first):
            if number > after:
                found.append(Logged(number, event, decision))
                room -= len(event.text)
                if len(found) == limit or room < 0:
                    return found
    return found


def _decisions(engine: Engine, instance: Instance, after: int, limit: int) -> Iterator[Decision]:
    if not instance.sourced or instance.latest is None:
        return
    if after + 1 < instance.latest.first:
        partition = key_of(instance.tenant, instance.manager, instance.id).partition
        start = _log_key(partition, after).sort
        for row in engine.ports.rows.query(partition, _LOG, after=start, limit=limit):
            decision = DECISION.decode(row).state
            if decision.first >= instance.latest.first:
                break  # the log has moved on since the instance was read
            yield decision
    yield instance.latest
