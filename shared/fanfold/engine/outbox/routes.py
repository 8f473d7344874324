"""For each action of each kind of row: how it is done, and what fails if it never can be."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from fanfold.core.attempts import Attempt, GaveUp
from fanfold.core.failures import Failure
from fanfold.core.instance import Send
from fanfold.core.limit import Admit
from fanfold.core.manager import Action
from fanfold.core.process.results import (
    Announce,
    DeclinePermit,
    Expire,
    LendPage,
    RequestWork,
    Stop,
)
from fanfold.core.process.rules import is_redriven
from fanfold.core.process.state import Process
from fanfold.core.queues import is_pool_queue
from fanfold.core.tally.results import ReportPage, RunRange, StartChild, StopChildren
from fanfold.core.tally.state import Tally
from fanfold.core.trigger import BuryTrigger, Trigger
from fanfold.engine.crontabs import schedules
from fanfold.engine.crontabs.rows import CRONTAB
from fanfold.engine.engine import Engine
from fanfold.engine.managers import actions, deliveries
from fanfold.engine.managers.rows import INSTANCE
from fanfold.engine.runs import completions, external_work, lifecycle, limits, pages
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.kinds import PROCESS, TALLY
from fanfold.engine.store.messages import Message
from fanfold.engine.store.ports import Row
from fanfold.engine.store.shell import Kind, Stored
from fanfold.engine.supervisor import built_ins, range_watcher, solo
from fanfold.engine.supervisor.protocol import Runner
from fanfold.engine.triggers import inbox
from fanfold.engine.triggers.rows import TRIGGER

S = TypeVar("S")
A = TypeVar("A", bound=Action, covariant=True)


@dataclass(frozen=True, slots=True)
class Pending(Generic[S, A]):
    """An action that is still pending, with the row that wants it."""

    engine: Engine
    stored: Stored[S]
    action: A
    runner: Runner | None = None  # given on a pool's queue only

    @property
    def pool(self) -> Runner | None:
        """The runner, if the action needs user code."""
        if is_pool_queue(self.action.queue) and self.runner is None:
            raise Unreadable(f"A message for {self.action.queue} came where no workers run.")
        return self.runner if is_pool_queue(self.action.queue) else None


class Route(NamedTuple):
    kind: Kind[Any, Any]
    perform: Callable[[Pending[Any, Any]], object]
    # With none, nothing waits for the action: it stays pending, and the sweeper keeps trying.
    give_up: Callable[[Pending[Any, Any], Failure], object] | None


ROUTES: dict[tuple[str, type[Action]], Route] = {}


def _route(
    kind: Kind[S],
    action: type[A],
    perform: Callable[[Pending[S, A]], object],
    give_up: Callable[[Pending[S, A], Failure], object] | None = None,
) -> None:
    """The type checker holds both functions to the kind's state and to the action."""
    ROUTES[kind.name, action] = Route(kind, perform, give_up)


def _attempt(pending: Pending[Process, Attempt]) -> None:
    if pending.pool:
        solo.attempt(pending.engine, pending.stored, pending.action.turn, pending.pool)
    else:
        external_work.attempt(pending.engine, pending.stored, pending.action.turn)


def _start_child(pending: Pending[Tally, StartChild]) -> None:
    if pending.pool:
        solo.start(pending.engine, pending.stored, pending.action.place, pending.pool)
    else:
        external_work.start(pending.engine, pending.stored, pending.action.place)


def _deliver_trigger(pending: Pending[Trigger, Attempt]) -> None:
    if pending.pool:
        deliveries.deliver(pending.engine, pending.stored, pending.action.turn, pending.pool)
    else:
        built_ins.deliver(pending.engine, pending.stored, pending.action.turn)


def _fail_process(pending: Pending[Process, Action], failure: Failure) -> None:
    lifecycle.fail(pending.engine, pending.stored, failure)


def _fail_child(pending: Pending[Tally, StartChild], failure: Failure) -> None:
    key, begin = pages.begin(pending.engine, pending.stored, pending.action.place)
    child, epoch = pending.engine.shell.load(PROCESS, key), begin.seed.epoch
    # A child that has begun no longer waits for this message.
    if child is None or is_redriven(child.state, epoch):
        lifecycle.apply(pending.engine, child or key, begin, Stop(epoch, begin.now, failure))


def _abandon_lent(pending: Pending[Process, LendPage], failure: Failure) -> None:
    parent = pending.stored.state
    pages.abandon(pending.engine, parent.scope.tenant, parent.id, pending.action.page, failure)


def _abandon_page(pending: Pending[Tally, Action], failure: Failure) -> None:
    tally = pending.stored.state
    pages.abandon(pending.engine, tally.tenant, tally.parent_id, tally.page, failure)


def _run_range(pending: Pending[Tally, RunRange]) -> None:
    range_watcher.run(pending.engine, pending.stored, pending.action.number, pending.pool)


def _fail_range(pending: Pending[Tally, RunRange], failure: Failure) -> None:
    range_watcher.fail(pending.engine, pending.stored, pending.action.number, failure)


def _fail_trigger(pending: Pending[Trigger, Attempt], failure: Failure) -> None:
    pending.engine.shell.apply(TRIGGER, pending.stored, GaveUp(failure, pending.engine.clock.now()))


_route(PROCESS, Attempt, _attempt, _fail_process)
_route(
    PROCESS, LendPage, lambda p: pages.lend(p.engine, p.stored.state, p.action.page), _abandon_lent
)
_route(PROCESS, RequestWork, lambda p: external_work.request(p.engine, p.stored), _fail_process)
_route(PROCESS, Expire, lambda p: lifecycle.expire(p.engine, p.stored), _fail_process)
_route(PROCESS, DeclinePermit, lambda p: limits.decline(p.engine, p.stored))
_route(PROCESS, Announce, lambda p: completions.announce(p.engine, p.stored, p.action.epoch))
_route(TALLY, RunRange, _run_range, _fail_range)
_route(TALLY, StartChild, _start_child, _fail_child)
_route(TALLY, StopChildren, lambda p: pages.stop_children(p.engine, p.stored), _abandon_page)
_route(TALLY, ReportPage, lambda p: pages.report(p.engine, p.stored), _abandon_page)
_route(TRIGGER, Attempt, _deliver_trigger, _fail_trigger)
_route(TRIGGER, BuryTrigger, lambda p: inbox.bury(p.engine, p.stored, p.action.turn))
_route(INSTANCE, Send, lambda p: actions.send(p.engine, p.stored, p.action.id))
_route(limits.LIMIT, Admit, lambda p: limits.admit(p.engine, p.stored))
_route(CRONTAB, Attempt, lambda p: schedules.sync(p.engine, p.stored, p.action.turn))


def kind_of(row: Row) -> Kind[Any, Any]:
    for route in ROUTES.values():
        if route.kind.name == row.kind:
            return route.kind
    raise Unreadable(f"The row {row.key} is a {row.kind}, which has no actions in this release.")


def look_up(
    engine: Engine, message: Message, runner: Runner | None = None
) -> tuple[Route, Pending[object, Action]] | None:
    """What a message asks for, or `None` if that is no longer pending."""
    row = engine.ports.rows.get(message.key)
    if row is None:
        return None
    kind = kind_of(row)
    if stored := engine.shell.open(kind, row):
        for action in kind.pending(stored.state):
            if action.id == message.action:
                return ROUTES[kind.name, type(action)], Pending(engine, stored, action, runner)
    return None
