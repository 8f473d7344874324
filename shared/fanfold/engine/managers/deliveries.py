"""Delivers a trigger to Python code: a subscriber, an action's handler, or a manager's rules."""

from dataclasses import replace
from typing import Any

from fanfold.core import instance as rules
from fanfold.core.attempts import Claim, Defer
from fanfold.core.instance import Cause, Decided, Instance, Proposal
from fanfold.core.manifest import ManagerTask
from fanfold.core.trigger import TRIGGER_HEADER, Delivered, Trigger
from fanfold.engine.engine import Engine
from fanfold.engine.managers import actions, rows
from fanfold.engine.managers.rows import INSTANCE
from fanfold.engine.store.ports import MAX_LIMIT
from fanfold.engine.store.shell import Stored
from fanfold.engine.supervisor.protocol import (
    Call,
    Item,
    Produced,
    Question,
    Runner,
    Signal,
    Standing,
)
from fanfold.engine.supervisor.trigger_lease import Delivery
from fanfold.engine.triggers import inbox
from fanfold.engine.triggers import rows as trigger_rows
from fanfold.engine.triggers.rows import TRIGGER

_TRIES = 6  # of a decision that others overtake, before it goes back to the queue
_LONGEST_YIELD = 60.0


def deliver(engine: Engine, stored: Stored[Trigger], turn: int, runner: Runner) -> None:
    task = ManagerTask.of(stored.state.event_id)
    kind = _Subscribing if task is None else _Acting if task.action else _Deciding
    unwanted = task and task.action and actions.is_withdrawn(engine, task, stored.state)
    runner.prepare()
    # Even an unwanted action is claimed, so that an attempt under way keeps its lease.
    if (delivery := kind.claim(engine, stored, turn)) is None:
        return
    if unwanted:
        delivery.finish(delivery.succeeded("null"))
    else:
        delivery.run(runner, delivery.call())


def _cause_of(trigger: Trigger) -> Cause:
    headers = trigger_rows.headers_of(trigger)
    return Cause(headers.get(TRIGGER_HEADER), trigger.time, headers)


class _Subscribing(Delivery):
    """Passes on the results that the code gives for managers."""

    def __init__(self, engine: Engine, stored: Stored[Trigger], claim: Claim) -> None:
        super().__init__(engine, stored, claim)
        self._produced: list[Produced] = []

    def tell(self, signal: Signal) -> None:
        if isinstance(signal, Produced):
            self.engine.values.checked(signal.result.text)
            self._produced.append(signal)
        super().tell(signal)

    def succeeded(self, output: str) -> Delivered | Defer:
        trigger = self.stored.state
        # If another attempt saved its result first, that one counts.
        for manager, result in self._produced if self.held else ():
            task, cause = ManagerTask(manager, "handle"), _cause_of(trigger)
            actions.post(self.engine, trigger.tenant, task, trigger.id, result, cause)
        return super().succeeded(output)


class _Acting(_Subscribing):
    """Runs an action's handler. Its idempotency key is the action's, which a poll keeps."""

    def call(self) -> Call:
        trigger = self.stored.state
        item = Item(actions.Label.of(trigger).action, trigger.payload)
        return replace(super().call(), role="handler", items=[item])


class _Deciding(Delivery):
    """Has the user's pure functions make a proposal, and saves it unless another came first.

    A result applies once, because its receipt is saved with its decision, and stays in the row
    until the next decider has ended the result's trigger. A decider reads the instance, then its
    own trigger: if neither says that it is done, it was not done at that revision.
    """

    def __init__(self, engine: Engine, stored: Stored[Trigger], claim: Claim) -> None:
        super().__init__(engine, stored, claim)
        task = ManagerTask.of(stored.state.event_id)
        assert task is not None
        self._manager, self._verb = task.manager, task.verb
        self._row: Stored[Instance] | None = None
        self._basis: Instance | None = None
        self._overtaken = 0
        self._done = False

    def call(self) -> Call:
        # A pure function that raised once would raise again.
        return replace(super().call(), role="manager", last_attempt=True)

    def ask(self, question: Question) -> Any:
        if question.about == "instance":
            finished = self._done or self._overtaken == _TRIES
            return None if finished else self._standing(question.argument)
        if question.about == "events":
            assert self._basis is not None
            logged = rows.events_past(self.engine, self._basis, question.argument, MAX_LIMIT)
            return [each.event for each in logged]
        return super().ask(question)

    def tell(self, signal: Signal) -> None:
        if isinstance(signal, Proposal):
            self._done = self._saved(signal)
            self._overtaken += not self._done
        super().tell(signal)

    def succeeded(self, output: str) -> Delivered | Defer:
        if self._done:
            return super().succeeded(output)
        # Losing a race uses no attempt. Each time, the losers spread over twice as long.
        spread = min(2 ** min(self.stored.state.work.turn // 2, 10), _LONGEST_YIELD)
        return Defer(self.token, self.engine.clock.now() + self.engine.clock.random() * spread)

    def _standing(self, instance_id: str) -> Standing | None:
        engine, tenant = self.engine, self.stored.state.tenant
        if self._overtaken:
            engine.clock.sleep(engine.clock.random() * 0.02 * 2**self._overtaken)
        row = engine.shell.load(INSTANCE, rows.key_of(tenant, self._manager, instance_id))
        self._see(engine.shell.load(TRIGGER, self.stored.key))
        self._done = row is not None and self._has_receipt(row.state)
        if self._done or not self.held:
            return None
        self._row = row
        basis = self._basis = row.state if row else self._newborn(instance_id)
        wishes = tuple(each.wish for each in basis.wanted if not each.wish.once)
        return Standing(basis.fold, basis.num_events if basis.sourced else None, wishes)

    def _newborn(self, instance_id: str) -> Instance:
        return Instance(
            tenant=self.stored.state.tenant,
            manager=self._manager,
            id=instance_id,
            sourced=self.engine.manifest.managers[self._manager].storage == "events",
            created_at=self.engine.clock.now(),
        )

    def _saved(self, proposal: Proposal) -> bool:
        """Whether nothing is left to do. If not, the decision must be made again."""
        engine, trigger, basis, row = self.engine, self.stored.state, self._basis, self._row
        assert basis is not None
        for datum in proposal.data:
            engine.values.checked(datum.text)
        again = actions.idle(engine, basis) if self._verb == "poll" else frozenset()
        now = round(engine.clock.now(), 3)
        decided = Decided(basis, proposal, trigger.id, _cause_of(trigger), now, again)
        if rules.changes_nothing(decided):
            return True
        if row:
            row = self._make_room(row)
        if proposed := INSTANCE.fold(row.state if row else None, decided):
            rows.refuse_large(proposed)
        at = row or rows.key_of(basis.tenant, basis.manager, basis.id)
        after = engine.shell.apply(INSTANCE, at, decided, absent=True)
        return after is not None and self._has_receipt(after.state)

    def _make_room(self, row: Stored[Instance]) -> Stored[Instance]:
        """Moves out of the row what earlier decisions left in it, so that it cannot grow."""
        engine, instance = self.engine, row.state
        rows.file_latest(engine, row)
        if instance.latest:
            inbox.settle(engine, instance.tenant, instance.latest.delivery)
        for batch in sorted({w.batch for w in instance.wanted if w.wish.once and not w.at}):
            row = actions.send(engine, row, batch)
        return row

    def _has_receipt(self, instance: Instance) -> bool:
        return instance.latest is not None and instance.latest.delivery == self.stored.state.id
