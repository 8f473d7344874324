"""Hands an instance's actions over: to a handler, to a new run, or back as a delay's result.

Each thing made here has an id that is derived from its action, so a repeat makes nothing.
"""

import json
from typing import Any, NamedTuple

from fanfold.core.ids import digest, run_id
from fanfold.core.instance import Cause, Datum, Instance, Sent, Wanted
from fanfold.core.manifest import ManagerTask
from fanfold.core.trigger import Status, Trigger
from fanfold.engine.engine import Engine
from fanfold.engine.managers.rows import INSTANCE, find
from fanfold.engine.runs import lifecycle
from fanfold.engine.store.shell import Stored
from fanfold.engine.store.values import splice, to_text
from fanfold.engine.triggers import inbox, rows


class Label(NamedTuple):
    """The `triggerContext` of the trigger that carries an action."""

    instance: str
    action: str
    once: bool

    @staticmethod
    def of(trigger: Trigger) -> "Label":
        return Label(**json.loads(trigger.context))


def send(engine: Engine, stored: Stored[Instance], batch: str) -> Stored[Instance]:
    instance = stored.state
    for wanted in instance.wanted:
        if wanted.batch == batch and not wanted.sent:
            hand_over = _to_run if wanted.wish.kind == "run" else _to_trigger
            hand_over(engine, instance, wanted)
    return engine.shell.apply(INSTANCE, stored, Sent(batch)) or stored


def name_of(instance: Instance, wanted: Wanted) -> str:
    """Unique among all actions of all tenants, and the same after a poll."""
    return "act_" + digest(instance.tenant, instance.manager, instance.id, wanted.id)


def run_of(instance: Instance, wanted: Wanted) -> str:
    return run_id(instance.tenant, name_of(instance, wanted))


def trigger_of(instance: Instance, wanted: Wanted) -> str:
    """The id of the trigger that takes an action to its handler, or a delay's result back."""
    return inbox.notice_id(
        instance.tenant, _task_of(instance, wanted).event_id, _issue_of(instance, wanted)
    )


def is_withdrawn(engine: Engine, task: ManagerTask, trigger: Trigger) -> bool:
    """Whether the action that a trigger carries is no longer pending, or a poll has resent it."""
    label = Label.of(trigger)
    if label.once:
        return False
    instance = find(engine, trigger.tenant, task.manager, label.instance).state
    return all(trigger_of(instance, each) != trigger.id for each in instance.wanted)


def idle(engine: Engine, instance: Instance) -> frozenset[str]:
    """The actions whose handlers have ended or given up, with no result still on its way."""
    tenant, handle = instance.tenant, ManagerTask(instance.manager, "handle").event_id

    def status(trigger_id: str) -> Status:
        stored = engine.shell.load(rows.TRIGGER, rows.key_of(tenant, trigger_id))
        return stored.state.status if stored else Status.DONE

    return frozenset(
        wanted.id
        for wanted in instance.wanted
        if wanted.sent
        and wanted.wish.kind == "handler"
        # In this order, as a handler's result is saved before its own trigger ends.
        and status(doing := trigger_of(instance, wanted)) in (Status.DONE, Status.DEAD)
        and status(inbox.notice_id(tenant, handle, doing)) is Status.DONE
    )


def _task_of(instance: Instance, wanted: Wanted) -> ManagerTask:
    if wanted.wish.kind == "delay":
        return ManagerTask(instance.manager, "handle")
    return ManagerTask(instance.manager, "do", wanted.wish.datum.type)


def _issue_of(instance: Instance, wanted: Wanted) -> str:
    return f"{name_of(instance, wanted)}:{wanted.issue}"


def _to_trigger(engine: Engine, instance: Instance, wanted: Wanted) -> None:
    label = Label(instance.id, name_of(instance, wanted), wanted.wish.once)
    task, source = _task_of(instance, wanted), _issue_of(instance, wanted)
    datum, cause = wanted.wish.datum, wanted.cause
    post(engine, instance.tenant, task, source, datum, cause, context=to_text(label._asdict()))


def _to_run(engine: Engine, instance: Instance, wanted: Wanted) -> None:
    """Refuses nothing: a type that is not defined gives a run that ends with that error."""
    tenant, new_id, cause = instance.tenant, run_of(instance, wanted), wanted.cause
    scope = lifecycle.new_scope(
        engine,
        tenant,
        new_id,
        trigger_id=cause.trigger_id,
        trigger_time=cause.time,
        headers=cause.headers,
    )
    lifecycle.launch(
        engine,
        engine.catalog.current(),
        scope,
        wanted.wish.datum.type,
        engine.values.store(tenant, new_id, wanted.wish.datum.text),
        description=f"{instance.manager} {instance.id}",
    )


def post(
    engine: Engine,
    tenant: str,
    task: ManagerTask,
    source: str,
    datum: Datum,
    cause: Cause,
    **more: Any,
) -> None:
    """Has `task` done with one datum from `source`, however often that gives it one."""
    inbox.notify(
        engine,
        tenant,
        task.event_id,
        source,
        splice({"type": datum.type, "version": datum.version}, data=datum.text),
        headers=cause.headers,
        origin_id=cause.trigger_id,
        time=cause.time,
        **more,
    )
