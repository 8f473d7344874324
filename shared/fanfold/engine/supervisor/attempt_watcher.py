"""Watches the executor or aggregator of a process that has a row."""

from typing import Any

from fanfold.core.attempts import Claim, WorkResult
from fanfold.core.definitions import Role
from fanfold.core.pages import Scope
from fanfold.core.process.machine import Event
from fanfold.core.process.results import Report
from fanfold.core.process.state import Process
from fanfold.engine.engine import Engine
from fanfold.engine.runs import lifecycle, pages
from fanfold.engine.runs.ledger import Ledger
from fanfold.engine.store import keys
from fanfold.engine.store.kinds import PROCESS
from fanfold.engine.store.shell import Stored
from fanfold.engine.store.values import to_text
from fanfold.engine.supervisor.lease import Lease
from fanfold.engine.supervisor.protocol import Call, Item, Progress, Question, Sibling, Signal

_PROGRESS_INTERVAL = 1.0


def call_for(
    engine: Engine, process: Process, role: Role, attempt: int, items: list[Item], **more: Any
) -> Call:
    scope = process.scope
    definition = engine.catalog.snapshot(process.terms.snapshot).definitions.get(process.type)
    return Call(
        role=role,
        name=process.type,
        items=items,
        tenant=scope.tenant,
        run_id=scope.run_id,
        trigger_id=scope.trigger_id,
        trigger_time=scope.trigger_time,
        headers=scope.headers,
        config=to_text(definition.config if definition else {}),
        attempt=attempt,
        last_attempt=attempt >= process.terms.policy.attempts,
        epoch=process.epoch,
        **more,
    )


def about_relatives(engine: Engine, process: Process, question: Question) -> str | None:
    """The type of its `parent`, or the JSON of the `predecessor` that started its run."""
    scope = process.scope
    if question.about == "parent":
        return engine.type_of(scope.tenant, process.parent_id)
    run = engine.shell.load(PROCESS, keys.process(scope.tenant, scope.run_id))
    return engine.values.text(run.state.predecessor) if run else "null"


def stored_output(engine: Engine, scope: Scope, text: str) -> str:
    return engine.values.store(scope.tenant, scope.run_id, engine.values.checked(text))


class AttemptWatcher(Lease[Process, Report]):
    def __init__(self, engine: Engine, stored: Stored[Process], claim: Claim) -> None:
        super().__init__(engine, PROCESS, stored, claim, stored.state.terms.policy.timeout)
        self._percent: float | None = None
        self._progress_at = claim.now

    def call(self, **more: Any) -> Call:
        process = self.stored.state
        assert process.role is not None
        item = Item(process.id, process.input, process.alias)
        return call_for(self.engine, process, process.role, process.work.attempt, [item], **more)

    def report(self, event: Event, **more: Any) -> Report:
        return Report(self.token, event, round(self.engine.clock.now(), 3), **more)

    def tell(self, signal: Signal) -> None:
        if isinstance(signal, Progress):
            self._percent = signal.percent
        super().tell(signal)

    def ask(self, question: Question) -> Any:
        process = self.stored.state
        if question.about in ("parent", "predecessor"):
            return about_relatives(self.engine, process, question)
        if question.about == "successes":
            return process.family.size - process.family.failed
        if question.about not in ("outputs", "children"):
            return super().ask(question)
        if question.argument >= process.family.pages:
            return None
        partition = keys.partition_of(process.scope.tenant, process.id, question.argument)
        ledger = Ledger(self.engine, partition)
        if question.about == "outputs":
            return ledger.outputs()
        return [
            Sibling(c.public_id, c.type, c.key, c.input, c.state, c.output, c.errors, c.cancelled)
            for c in ledger.children(process)
        ]

    def tick(self) -> float | None:
        wait = super().tick()
        if wait is None or self._percent is None or self.outcome:
            return wait
        now = self.engine.clock.now()
        if now < self._progress_at:
            return min(wait, self._progress_at - now)
        self.save(self.report(Event.STATUS, percent=self._percent))
        self._percent, self._progress_at = None, now + _PROGRESS_INTERVAL
        return wait

    def succeeded(self, output: str) -> Report:
        process = self.stored.state
        event = Event.DONE if process.leaf else Event.AGGREGATED
        return self.report(event, output=stored_output(self.engine, process.scope, output))

    def finish(self, result: WorkResult | Report) -> None:
        super().finish(result)
        process = self.stored.state
        tally = lifecycle.settle(
            self.engine, self.stored, batched=process.leaf and not process.error
        )
        if tally and process.leaf and tally.state.need == 0:
            pages.report(self.engine, tally)  # the page's last leaf saves the run a message's delay
