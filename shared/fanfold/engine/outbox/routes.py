"""For each action of each kind of row: how it is done, and what fails if it never can be."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from fanfold.core.attempts import Attempt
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
from fanfold.engine.crontabs import rows, schedules
from fanfold.engine.engine import Engine
from fanfold.engine.managers import actions, deliveries
from fanfold.engine.managers.rows import INSTANCE
from fanfold.engine.runs import completions, external_work, lifecycle, limits, pages
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.kinds import PROCESS, TALLY
from fanfold.engine.store.messages import Message
from fanfold.engine.store.ports import Row
from fanfold.engine.store.shell import Kind, Stored
from fanfold.engine.supervisor import built_ins, ranges, solo
from fanfold.engine.supervisor.protocol import Runner
from fanfold.engine.triggers import endings
from fanfold.engine.triggers import rows as trigger_rows

S = TypeVar("S")
A = TypeVar("A", bound=Action)


@dataclass(frozen=True, slots=True)
class Task(Generic[S, A]):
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
    perform: Callable[[Any], object]
    # With none, nothing waits for the action: it stays pending, and the sweeper keeps trying.
    give_up: Callable[[Any, Failure], object] | None = None


def _attempt(task: Task[Process, Attempt]) -> None:
    if task.pool:
        solo.attempt(task.engine, task.stored, task.action.turn, task.pool)
    else:
        external_work.attempt(task.engine, task.stored, task.action.turn)


def _start_child(task: Task[Tally, StartChild]) -> None:
    if task.pool:
        solo.start(task.engine, task.stored, task.action.place, task.pool)
    else:
        external_work.start(task.engine, task.stored, task.action.place)


def _deliver_trigger(task: Task[Trigger, Attempt]) -> None:
    if task.pool:
        deliveries.deliver(task.engine, task.stored, task.action.turn, task.pool)
    else:
        built_ins.deliver(task.engine, task.stored, task.action.turn)


def _fail_process(task: Task[Process, Action], failure: Failure) -> None:
    lifecycle.fail(task.engine, task.stored, failure)


def _fail_child(task: Task[Tally, StartChild], failure: Failure) -> None:
    key, begin = pages.begin(task.engine, task.stored, task.action.place)
    child, epoch = task.engine.shell.load(PROCESS, key), begin.seed.epoch
    # A child that has begun no longer waits for this message.
    if child is None or is_redriven(child.state, epoch):
        lifecycle.apply(task.engine, child or key, begin, Stop(epoch, begin.now, failure))


def _abandon_lent(task: Task[Process, LendPage], failure: Failure) -> None:
    parent = task.stored.state
    pages.abandon(task.engine, parent.scope.tenant, parent.id, task.action.page, failure)


def _abandon_page(task: Task[Tally, Action], failure: Failure) -> None:
    tally = task.stored.state
    pages.abandon(task.engine, tally.tenant, tally.parent_id, tally.page, failure)


ROUTES: dict[Kind[Any], dict[type[Action], Route]] = {
    PROCESS: {
        Attempt: Route(_attempt, _fail_process),
        LendPage: Route(
            lambda t: pages.lend(t.engine, t.stored.state, t.action.page), _abandon_lent
        ),
        RequestWork: Route(lambda t: external_work.request(t.engine, t.stored), _fail_process),
        Expire: Route(lambda t: lifecycle.expire(t.engine, t.stored), _fail_process),
        DeclinePermit: Route(lambda t: limits.decline(t.engine, t.stored)),
        Announce: Route(lambda t: completions.announce(t.engine, t.stored, t.action.epoch)),
    },
    TALLY: {
        RunRange: Route(
            lambda t: ranges.run(t.engine, t.stored, t.action.number, t.pool),
            lambda t, failure: ranges.fail(t.engine, t.stored, t.action.number, failure),
        ),
        StartChild: Route(_start_child, _fail_child),
        StopChildren: Route(lambda t: pages.stop_children(t.engine, t.stored), _abandon_page),
        ReportPage: Route(lambda t: pages.report(t.engine, t.stored), _abandon_page),
    },
    trigger_rows.TRIGGER: {
        Attempt: Route(_deliver_trigger, lambda t, why: endings.fail(t.engine, t.stored, why)),
        BuryTrigger: Route(lambda t: endings.bury(t.engine, t.stored, t.action.turn)),
    },
    INSTANCE: {Send: Route(lambda t: actions.send(t.engine, t.stored, t.action.id))},
    limits.LIMIT: {Admit: Route(lambda t: limits.admit(t.engine, t.stored))},
    rows.CRONTAB: {Attempt: Route(lambda t: schedules.sync(t.engine, t.stored, t.action.turn))},
}


def kind_of(row: Row) -> Kind[Any]:
    for kind in ROUTES:
        if kind.name == row.kind:
            return kind
    raise Unreadable(f"The row {row.key} is a {row.kind}, which has no actions in this release.")


def look_up(
    engine: Engine, message: Message, runner: Runner | None = None
) -> tuple[Route, Task[Any, Action]] | None:
    """What a message asks for, or `None` if that is no longer pending."""
    row = engine.ports.rows.get(message.key)
    if row is None:
        return None
    kind = kind_of(row)
    if stored := engine.shell.open(kind, row):
        for action in kind.pending(stored.state):
            if action.id == message.action:
                return ROUTES[kind][type(action)], Task(engine, stored, action, runner)
    return None
