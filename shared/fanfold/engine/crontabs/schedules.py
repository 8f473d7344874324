"""Makes the scheduler match a crontab, under a lease, and tries until it does."""

import json
import logging
from dataclasses import replace

from fanfold.core.attempts import Claim, Fault
from fanfold.core.cron import MAX_SCHEDULES
from fanfold.core.crontab import STUCK_AFTER, Crontab, Synced, Timing
from fanfold.core.failures import Code, Failure
from fanfold.core.ids import digest
from fanfold.engine.crontabs.rows import CRONTAB, timetable_of
from fanfold.engine.engine import Engine
from fanfold.engine.store import dead_letters
from fanfold.engine.store.messages import Message
from fanfold.engine.store.ports import Schedule
from fanfold.engine.store.shell import Stored

_log = logging.getLogger(__name__)

# Longer than the Lambda that syncs may run, so that whoever lost a lease has stopped writing.
_LEASE = 240.0


def sync(engine: Engine, stored: Stored[Crontab], turn: int) -> None:
    now, token = engine.clock.now(), engine.clock.token()[:12]
    claimed = engine.shell.apply(CRONTAB, stored, Claim(token, now, now + _LEASE, turn))
    if claimed is None or not claimed.state.work.held_by(token):
        return
    crontab = claimed.state
    stuck = crontab.work.attempt >= STUCK_AFTER
    letter = Message(crontab.tenant, stored.key, "sync").encode()
    try:
        wanted = schedules_of(crontab, now)
        # Every name is written each time, since a failed sync may have left any of them behind.
        for name, schedule in wanted.items():
            if schedule:
                engine.ports.schedules.put(name, schedule)
            else:
                engine.ports.schedules.delete(name)
    except Exception as error:
        _log.exception("The crontab %s was not synced, and will be tried again.", crontab.id)
        failure = Failure.of(Code.EXCEPTION, f"{type(error).__name__}: {error}")
        fault = Fault(token, failure, engine.clock.now(), True, engine.clock.random())
        engine.shell.apply(CRONTAB, claimed, fault)
        if stuck:  # the retries go on; the letter is there so that someone hears of it
            engine.dead_letters.record(
                crontab.tenant, letter, failure, action="sync", subject=crontab.id
            )
    else:
        if stuck:
            _withdraw(engine, crontab.tenant, letter)
        engine.shell.apply(CRONTAB, claimed, Synced(token, crontab.revision))


def _withdraw(engine: Engine, tenant: str, body: str) -> None:
    """Expires a dead letter, since a transition has no right to delete rows."""
    now, key = int(engine.clock.now()), dead_letters.key_of(tenant, dead_letters.id_of(body))
    engine.shell.update(dead_letters.LETTER, key, lambda old: old and replace(old, expires=now))


def schedules_of(crontab: Crontab, now: float) -> dict[str, Schedule | None]:
    """Each name that a crontab may use, with the schedule that it should have."""
    names = [f"{crontab.id.replace('_', '-')}-{slot}" for slot in range(MAX_SCHEDULES)]
    wanted: dict[str, Schedule | None] = dict.fromkeys(names)
    timing = crontab.timing
    if timing and next(timetable_of(timing).times(now, timing.start or 0), None):
        # A firing reads the rest from the row, so most edits need no sync.
        payload = json.dumps({"tenant": crontab.tenant, "id": crontab.id, "timing": mark(timing)})
        for name, expression in zip(names, timetable_of(timing).expressions, strict=False):
            wanted[name] = Schedule(expression, timing.timezone, payload, timing.start)
    return wanted


def mark(timing: Timing) -> str:
    """Tells a firing of this timing from that of a schedule left over from another."""
    return digest(timing.expression, timing.timezone, int(timing.start or 0))
