"""Named limits: takes a permit before an attempt, and parks the work that finds none."""

from dataclasses import dataclass

from fanfold.core import limit as rules
from fanfold.core.attempts import Park, Wake
from fanfold.core.ids import digest
from fanfold.core.limit import (
    Acquire,
    LimitResult,
    LimitState,
    NoShow,
    Queued,
    Release,
    RenewPermit,
    Woke,
)
from fanfold.core.manifest import Limit
from fanfold.core.process.results import Declined
from fanfold.core.process.state import Process
from fanfold.engine.engine import Engine
from fanfold.engine.runs import lifecycle
from fanfold.engine.store import keys
from fanfold.engine.store.dead_letters import SYSTEM_TENANT
from fanfold.engine.store.kinds import PROCESS
from fanfold.engine.store.ports import MAX_DELAY, Key
from fanfold.engine.store.shell import Kind, Labels, Stored


@dataclass(frozen=True, slots=True)
class Waiter:
    process: Key
    turn: int
    expires: int


LIMIT = Kind("limit", LimitState, lambda _: Labels(SYSTEM_TENANT), rules.MANAGER)
_WAITER = Kind("waiter", Waiter, lambda waiter: Labels(expires=waiter.expires))


def _apply(engine: Engine, name: str, *results: LimitResult) -> LimitState:
    deployed = engine.manifest.limits.get(name, Limit())  # one that was removed holds nothing up
    terms = LimitState(name=name, concurrency=deployed.concurrency, per_second=deployed.per_second)
    stored = engine.shell.apply(LIMIT, _key(name), terms, *results)
    assert stored is not None
    return stored.state


def _key(name: str) -> Key:
    return keys.single(SYSTEM_TENANT, LIMIT.name, name)


def _until(engine: Engine) -> float:
    """Longer than a worker's own lease, so that it is stopped before its permit is reused."""
    return round(engine.clock.now() + 2 * engine.settings.lease)


class Permit:
    def __init__(self, engine: Engine, name: str, token: str) -> None:
        self._engine = engine
        self._name = name
        self._token = token

    def renew(self) -> None:
        _apply(self._engine, self._name, RenewPermit(self._token, _until(self._engine)))

    def release(self) -> None:
        _apply(self._engine, self._name, Release(self._token))


def enter(engine: Engine, stored: Stored[Process], name: str) -> Permit | None:
    """A permit, once its turn under the rate has come. With none free, the work is parked."""
    work, now = stored.state.work, engine.clock.now()
    if work.token and work.at > now:
        return None  # an attempt is under way
    if not work.parked:
        token = engine.clock.token()[:12]
        limit = _apply(engine, name, Acquire(token, now, _until(engine), work.woken))
        if token in limit.holders:
            if limit.per_second:
                engine.clock.sleep(
                    max(0, limit.next_start - 1 / limit.per_second - engine.clock.now())
                )
            return Permit(engine, name, token)
        stored = lifecycle.apply(engine, stored, Park(work.turn, now, now + MAX_DELAY)) or stored
    # The sweeper brings parked work back here, in case a crash came before the next two writes.
    if (work := stored.state.work).parked:
        place = Key(_key(name).partition, f"waiter#{work.at:015.3f}#{digest(stored.key)}")
        if engine.ports.rows.get(place) is None:
            waiter = Waiter(stored.key, work.turn, stored.state.scope.expires)
            engine.shell.create(_WAITER, place, waiter)
        _apply(engine, name, Queued(True))
    return None


def admit(engine: Engine, stored: Stored[LimitState]) -> None:
    """Wakes as many of the longest waiters as there is room for."""
    name, rows, now = stored.state.name, engine.ports.rows, engine.clock.now()
    limit = _apply(engine, name)
    room = limit.room(now)
    waiting = list(rows.query(stored.key.partition, "waiter#", limit=room + 1))
    waiters = [_WAITER.decode(row).state for row in waiting[:room]]
    found = engine.shell.load_many(PROCESS, list(dict.fromkeys(each.process for each in waiters)))
    parked = [
        each
        for waiter in waiters
        if (each := found.get(waiter.process)) and each.state.work.turn == waiter.turn
    ]
    _apply(engine, name, Woke(limit.round, len(parked), now, _until(engine)))
    for each in parked:
        woken = engine.shell.apply(PROCESS, each, Wake(each.state.work.turn))
        if woken and woken.state.stopped:  # since it was read
            _apply(engine, name, NoShow())
    for row in waiting[:room]:
        rows.delete(row.key)
    if not waiting:
        # A waiter writes its row and then looks at the flag, so this looks the other way round.
        _apply(engine, name, Queued(False))
        if any(rows.query(stored.key.partition, "waiter#", limit=1)):
            _apply(engine, name, Queued(True))


def decline(engine: Engine, stored: Stored[Process]) -> None:
    """Passes on the permit that was kept for a process which has been stopped."""
    if name := stored.state.terms.limit:
        _apply(engine, name, NoShow())
    engine.shell.apply(PROCESS, stored, Declined())


def release_all(engine: Engine) -> None:
    for name in engine.manifest.limits:
        _apply(engine, name, Release(None))
