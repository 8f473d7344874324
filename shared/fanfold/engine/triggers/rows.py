"""Where a trigger is stored."""

from fanfold.core import trigger as rules
from fanfold.core.ids import digest
from fanfold.core.refusals import NotFound
from fanfold.core.trigger import TRIGGER_HEADER, Trigger
from fanfold.engine.engine import Engine
from fanfold.engine.store import keys
from fanfold.engine.store.indexes import entry
from fanfold.engine.store.ports import Index, Key
from fanfold.engine.store.shell import Kind, Labels


def group_of(source_id: str | None = None) -> str:
    return "trigger" if source_id is None else f"trigger#{digest(source_id)}"


def _labels(trigger: Trigger) -> Labels:
    groups = {Index.LIST: group_of()} if trigger.listed or trigger.error else {}
    if trigger.source_id:
        groups[Index.ORIGIN] = group_of(trigger.source_id)
    indexes = {
        index: entry(trigger.tenant, group, trigger.created_at, trigger.id)
        for index, group in groups.items()
    }
    return Labels(trigger.tenant, "", trigger.expires, indexes)


TRIGGER = Kind("trigger", Trigger, _labels, rules.MANAGER)


def key_of(tenant: str, trigger_id: str) -> Key:
    return keys.single(tenant, TRIGGER.name, digest(trigger_id))


def id_of(tenant: str, event_id: str, idempotency_key: str) -> str:
    return "trg_" + digest(tenant, event_id, idempotency_key)


def headers_of(trigger: Trigger) -> dict[str, str]:
    origin = trigger.id if trigger.listed else trigger.origin_id
    return {**trigger.headers, TRIGGER_HEADER: origin} if origin else trigger.headers


def find(engine: Engine, tenant: str, trigger_id: str) -> Trigger:
    stored = engine.shell.load(TRIGGER, key_of(tenant, trigger_id))
    if stored is None:
        raise NotFound(f"There is no trigger {trigger_id[:140]!r}.")
    return stored.state
