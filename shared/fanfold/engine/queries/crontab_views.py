"""Crontabs, as the API shows them."""

from itertools import islice

from fanfold.core.credentials import without_credentials
from fanfold.core.crontab import Crontab
from fanfold.engine.crontabs.rows import CRONTAB, GROUP, find, timetable_of
from fanfold.engine.engine import Engine
from fanfold.engine.queries.pagination import FIRST, Paging, newest
from fanfold.engine.store import exact_json
from fanfold.engine.store.ports import Index
from fanfold.models.crontabs import CrontabView
from fanfold.models.views import Listing, moment

_TIMES_SHOWN = 5


def get(engine: Engine, tenant: str, id: str) -> CrontabView:
    return view(engine, find(engine, tenant, id)[0].state)


def listing(engine: Engine, tenant: str, paging: Paging = FIRST) -> Listing[CrontabView]:
    found, following = newest(engine, CRONTAB, Index.LIST, tenant, GROUP, paging)
    # The index may still hold one that was deleted a moment ago.
    items = [view(engine, crontab) for crontab in found if crontab.spec]
    return Listing[CrontabView](items=items, next=following)


def view(engine: Engine, crontab: Crontab) -> CrontabView:
    spec, started, setbacks = crontab.spec, crontab.started, crontab.work.setbacks
    assert spec is not None
    timetable = timetable_of(spec.timing)
    times = timetable.times(engine.clock.now(), spec.timing.start or 0)
    return CrontabView(
        id=crontab.id,
        tenant=crontab.tenant,
        name=spec.name,
        cron_expression=spec.timing.expression,
        timezone=spec.timing.timezone,
        enabled=spec.enabled,
        event_name=spec.event_name,
        payload=exact_json.loads(spec.payload),
        headers=without_credentials(spec.headers),
        overlap=spec.overlap,
        in_words=timetable.words,
        next_fire_times=list(islice(times, _TIMES_SHOWN)),
        version=crontab.version,
        declared=crontab.declared,
        synced=crontab.synced == crontab.revision,
        sync_error=setbacks[-1].message if setbacks else None,
        last_trigger_id=started.trigger_id if started else None,
        last_fired_at=moment(started.time) if started else None,
        last_skipped_at=moment(crontab.skipped_at),
        created_at=moment(crontab.created_at),
        updated_at=moment(crontab.updated_at),
        updated_by=crontab.updated_by,
    )
