"""Turns a firing into a trigger: one for each crontab and scheduled time."""

import json
from datetime import datetime

from fanfold.core.crontab import Crontab, Drifted, Due, Firing, Overlap, Spec, Started, Timing
from fanfold.core.failures import Code, Failure
from fanfold.engine.crontabs.overlap import is_unfinished
from fanfold.engine.crontabs.rows import CRONTAB, find, key_of, timetable_of
from fanfold.engine.crontabs.schedules import mark
from fanfold.engine.engine import Engine
from fanfold.engine.store import exact_json
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.messages import Message
from fanfold.engine.triggers import inbox, rows
from fanfold.models.requests import TriggerRequest
from fanfold.models.views import moment

FIRE = "fire at "  # and the scheduled time: the action of a firing's dead letter


def fired(engine: Engine, payload: str, scheduled_time: datetime) -> str | None:
    """Handles a schedule's firing. Returns the trigger's id, or `None` if it submits none."""
    return _fire(engine, *_read(payload), scheduled_time.timestamp())


def bury_firing(engine: Engine, payload: str, scheduled_time: datetime, reason: str) -> None:
    """Keeps a firing that could never be handled. No row holds it, so its letter does."""
    tenant, crontab_id, _ = _read(payload)
    action = f"{FIRE}{scheduled_time.isoformat()}"
    body = Message(tenant, key_of(tenant, crontab_id), action).encode()
    failure = Failure.of(Code.DEAD_LETTER, reason)
    engine.dead_letters.record(tenant, body, failure, action=action, subject=crontab_id)


def replay_firing(engine: Engine, message: Message) -> None:
    """Fires for the letter's time, unless the crontab has been paused or deleted."""
    stored = engine.shell.load(CRONTAB, message.key)
    if stored and (timing := stored.state.timing):
        time = datetime.fromisoformat(message.action.removeprefix(FIRE)).timestamp()
        _fire(engine, message.tenant, stored.state.id, mark(timing), time)


def _fire(engine: Engine, tenant: str, crontab_id: str, marked: str, time: float) -> str | None:
    now, key = engine.clock.now(), key_of(tenant, crontab_id)
    stored = engine.shell.load(CRONTAB, key)
    timing = stored.state.timing if stored else None
    if timing is None or marked != mark(timing):
        # Mostly it was on its way during an edit. If not, this is how a stray schedule is found.
        stored = engine.shell.apply(CRONTAB, stored or key, Drifted(crontab_id, tenant, now))
        if timing is None or not _fires_at(timing, time):
            return None
    if stored is None or (spec := stored.state.spec) is None:
        return None

    idempotency_key = f"{crontab_id}:{moment(time).isoformat()}"
    firing = Firing(time, rows.id_of(tenant, spec.event_name, idempotency_key))
    last = stored.state.started
    busy = spec.overlap is Overlap.SKIP and last and is_unfinished(engine, tenant, last)
    # The row decides before the trigger is saved, so of two firings that race, one sees the
    # other. After a crash in between, the firing comes again and finds itself admitted.
    stored = engine.shell.apply(CRONTAB, stored, Due(firing, now, None if busy else last))
    if stored is None or not stored.state.admits(firing):
        return None
    return _submit(engine, stored.state, spec, idempotency_key, time, manual=False)


def fire_now(engine: Engine, tenant: str, id: str) -> str:
    """Submits a crontab's trigger, even if it is disabled or its last firing is unfinished."""
    stored, spec = find(engine, tenant, id)
    now = engine.clock.now()
    idempotency_key = f"{id}:manual:{engine.clock.token()}"
    trigger_id = _submit(engine, stored.state, spec, idempotency_key, now, manual=True)
    engine.shell.apply(CRONTAB, stored, Started(trigger_id, now))
    return trigger_id


def _read(payload: str) -> tuple[str, str, str]:
    try:
        match json.loads(payload):
            case {"tenant": str(tenant), "id": str(crontab_id), "timing": str(marked)}:
                return tenant, crontab_id, marked
    except ValueError as error:
        raise Unreadable(f"The firing is not JSON: {error}.") from None
    raise Unreadable("The firing does not name a crontab.")


def _fires_at(timing: Timing, time: float) -> bool:
    return next(timetable_of(timing).times(time - 1, timing.start or 0), None) == moment(time)


def _submit(
    engine: Engine, crontab: Crontab, spec: Spec, key: str, time: float, *, manual: bool
) -> str:
    request = TriggerRequest(
        event_id=spec.event_name,
        payload=exact_json.loads(spec.payload),
        headers=spec.headers,
        trigger_context={
            "crontabId": crontab.id,
            "crontabName": spec.name,
            "cronExpression": spec.timing.expression,
            "timezone": spec.timing.timezone,
            "scheduledTime": None if manual else moment(time).isoformat(),
            "manual": manual,
        },
        trigger_time=moment(time),
        idempotency_key=key,
    )
    return inbox.submit(engine, crontab.tenant, request, source_id=crontab.id)
