"""Where a crontab is stored."""

from functools import lru_cache

from fanfold.core import cron
from fanfold.core.crontab import MANAGER, Crontab, Spec, Timing
from fanfold.core.ids import digest
from fanfold.core.refusals import NotFound
from fanfold.engine.engine import Engine
from fanfold.engine.store import keys
from fanfold.engine.store.indexes import entry
from fanfold.engine.store.ports import Index, Key
from fanfold.engine.store.shell import Kind, Labels, Stored

GROUP = "crontab"
_KEPT_AFTER_DELETION = 7 * 86_400


def _labels(crontab: Crontab) -> Labels:
    if crontab.spec:
        listed = entry(crontab.tenant, GROUP, crontab.created_at, crontab.id)
        return Labels(crontab.tenant, indexes={Index.LIST: listed})
    if crontab.synced != crontab.revision:
        return Labels(crontab.tenant)  # it must not expire before its schedules are gone
    return Labels(crontab.tenant, expires=int(crontab.updated_at) + _KEPT_AFTER_DELETION)


CRONTAB = Kind("crontab", Crontab, _labels, MANAGER)


def key_of(tenant: str, crontab_id: str) -> Key:
    return keys.single(tenant, CRONTAB.name, digest(crontab_id))


def find(engine: Engine, tenant: str, crontab_id: str) -> tuple[Stored[Crontab], Spec]:
    stored = engine.shell.load(CRONTAB, key_of(tenant, crontab_id))
    if stored is None or stored.state.spec is None:
        raise not_found(crontab_id)
    return stored, stored.state.spec


def not_found(crontab_id: str) -> NotFound:
    return NotFound(f"There is no crontab {crontab_id[:140]!r}.")


@lru_cache(maxsize=1_024)
def timetable_of(timing: Timing) -> cron.Timetable:
    return cron.parse(timing.expression, timing.timezone)
