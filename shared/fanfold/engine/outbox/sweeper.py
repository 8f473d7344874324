"""Sends again what overdue rows still have pending, so that a lost message costs only time."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from math import ceil, inf
from typing import Any

from fanfold.core.attempts import Attempt, Defer, Wake
from fanfold.core.manager import Action
from fanfold.core.process.results import LendPage
from fanfold.core.process.rules import is_redriven
from fanfold.core.process.state import Process
from fanfold.core.tally.results import BreakRange, RunRange, StartChild
from fanfold.core.tally.state import Tally
from fanfold.engine.engine import Engine
from fanfold.engine.outbox import poison_messages
from fanfold.engine.outbox.routes import kind_of
from fanfold.engine.runs import lifecycle, limits, pages
from fanfold.engine.runs.ledger import solos_of
from fanfold.engine.store.errors import StoreFailed, Unreadable
from fanfold.engine.store.indexes import SHARDS, Due
from fanfold.engine.store.kinds import PROCESS, TALLY
from fanfold.engine.store.messages import Message, send
from fanfold.engine.store.ports import MAX_DELAY, Envelope, Index, Key, Row, Rows, Stale
from fanfold.engine.store.shell import Kind, Stored

_log = logging.getLogger(__name__)

# A row that the sweeper reaches, and the actions for which it answers.
Visit = tuple[Kind[Any, Any], Stored[Any], list[Action]]


def sweep(engine: Engine, seconds: float) -> int:
    """Visits overdue rows, oldest first, for up to `seconds`. Returns how many it visited."""
    started = engine.clock.now()
    sweeper = _Sweeper(engine)
    seen: set[Key] = set()
    while keys := [
        key for key in _due(engine.ports.rows, f"{int(started) + 1:011}", 1_000) if key not in seen
    ]:
        for key in keys:
            if engine.clock.now() - started > seconds:
                return len(seen)
            seen.add(key)
            try:
                sweeper.sweep(key)
            except StoreFailed:
                raise
            except Exception:
                _log.exception("A row was not swept, and stays due: %s", key)
    return len(seen)


def recover(engine: Engine) -> None:
    """Takes back every lease, at no cost in attempts, and sends all that is pending.

    Only for one who knows that no worker is alive.
    """
    limits.release_all(engine)
    for key in open_rows(engine):
        row = engine.ports.rows.get(key)
        if row is None or (stored := engine.shell.open(kind_of(row), row)) is None:
            continue
        for kind, visited, actions in _visits(engine, kind_of(row), stored):
            for action in actions:
                if action.quiet and isinstance(action, RunRange):
                    engine.shell.apply(kind, visited.key, BreakRange(action.number))
                elif action.quiet and isinstance(action, Attempt):
                    work = visited.state.work
                    undo = Defer(work.token) if work.token else Wake(work.turn)
                    engine.shell.apply(kind, visited.key, undo)
            near = engine.clock.now() + MAX_DELAY
            _send(engine, kind, visited, [a for a in actions if not a.quiet and a.at <= near])


def open_rows(engine: Engine, limit: int = 100_000_000) -> list[Key]:
    """The rows that have something pending, or up to `limit` of them from each shard."""
    return _due(engine.ports.rows, "~", limit)


def has_open_rows(rows: Rows) -> bool:
    return bool(_due(rows, "~", 1))


def _due(rows: Rows, before: str, limit: int) -> list[Key]:
    hits = [
        hit
        for shard in range(SHARDS)
        for hit in rows.indexed(
            Index.DUE, f"due#{shard}", before=before, limit=limit, descending=False
        )
    ]
    return [key for _, key in sorted(hits)]


def _send(engine: Engine, kind: Kind[Any, Any], stored: Stored[Any], actions: list[Action]) -> None:
    labels, now = kind.labels(stored.state), engine.clock.now()
    envelopes = [
        Envelope(
            action.queue,
            Message(labels.tenant, stored.key, action.id).encode(),
            labels.tenant,
            labels.flow,
            max(0.0, action.at - now),
        )
        for action in actions
    ]
    send(engine.ports.queues, envelopes)


def _visits(engine: Engine, kind: Kind[Any, Any], stored: Stored[Any]) -> Iterator[Visit]:
    if kind is TALLY:
        yield from _page_visits(engine, stored)
    elif kind is PROCESS:
        yield _process_visit(engine, stored)
    else:
        yield kind, stored, list(kind.pending(stored.state))


def _process_visit(engine: Engine, stored: Stored[Process]) -> Visit:
    """Counts a parent's open pages afresh, which also takes back every slot that they can spare."""
    process = stored.state
    tallies = pages.open_tallies(engine, process)
    if process.family.open:
        lifecycle.apply(engine, stored, *pages.counts(engine, process, tallies.values()))

    def done(action: Action) -> bool:
        if not isinstance(action, LendPage) or action.page not in tallies:
            return False
        tally = tallies[action.page].state
        return (
            tally.lent >= process.family.open[action.page].lent and tally.closed >= process.stopped
        )

    return PROCESS, stored, [action for action in PROCESS.pending(process) if not done(action)]


def _page_visits(engine: Engine, stored: Stored[Tally]) -> Iterator[Visit]:
    """Records the endings that a tally missed, and visits its solo children."""
    tally = stored.state
    solos = solos_of(engine, stored.key.partition) if tally.started else {}
    begun, endings = set(), []
    for place in tally.started:
        child = solos.get(place)
        if child is None or is_redriven(child.state, tally.epoch):
            continue
        begun.add(place)
        if ending := lifecycle.ending_of(child.state):
            endings.append(ending)
        else:
            yield _process_visit(engine, child)
    engine.shell.apply(TALLY, stored, *endings)
    actions = TALLY.pending(tally)
    yield (
        TALLY,
        stored,
        [a for a in actions if not (isinstance(a, StartChild) and a.place in begun)],
    )


class _Sweeper:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def sweep(self, key: Key) -> None:
        engine, now = self._engine, self._engine.clock.now()
        row = engine.ports.rows.get(key)
        if row is None or Index.DUE not in row.indexes:
            return
        due = Due.of(row.indexes[Index.DUE])
        if due.at > now:
            return  # the index lags
        wake, resent, longest = inf, due.resent, MAX_DELAY
        try:
            stored = engine.shell.open(kind_of(row), row)
            if stored is None:
                engine.ports.rows.delete(key)
                return
            for kind, visited, actions in _visits(engine, kind_of(row), stored):
                lost = []
                for action in actions:
                    if action.at > now:
                        wake = wake if action.quiet else min(wake, action.at)
                    elif backlog := self._backlog(action, max(visited.sent, due.resent), now):
                        longest = max(longest, backlog)  # it can do little until its turn comes
                    else:
                        lost.append(action)
                _send(engine, kind, visited, lost)
                resent = int(now) if lost else resent
        except Unreadable as error:
            message = Message(key.partition.partition("#")[0], key, "sweep")
            poison_messages.bury_unreadable(engine, message, str(error))
        interval = int(min(2 * due.interval, longest))
        self._postpone(row, Due(ceil(min(wake, now + interval)), interval, resent))

    def _backlog(self, action: Action, sent: float, now: float) -> float:
        """The age of the backlog in which the action's message waits, or 0 if it may be lost."""
        if action.at > sent:
            return 0  # none was ever sent for a lease, or for a wait longer than a queue's delay
        engine, interval = self._engine, self._engine.settings.sweep_interval
        # Asking costs as much as 16 writes, and the answer about a long backlog keeps for a while.
        asked, age = engine.backlogs.get(action.queue, (-inf, 0.0))
        if now - asked > max(interval / 2, min(age / 2, MAX_DELAY)):
            asked, age = now, engine.ports.queues.backlog_age(action.queue)
            engine.backlogs[action.queue] = asked, age
        # A queue reports that age a while late, so one interval is allowed on top.
        return age if max(sent, action.at) >= asked - age - interval else 0

    def _postpone(self, row: Row | None, due: Due) -> None:
        """Moves the due time without reading the state, so that no bad row stays first in line."""
        for _ in range(5):
            if row is None or Index.DUE not in row.indexes:
                return
            indexes = {**row.indexes, Index.DUE: due.key(row.key)}
            try:
                self._engine.ports.rows.put(
                    replace(row, version=row.version + 1, outbox="", indexes=indexes)
                )
                return
            except Stale as stale:
                row = stale.current
