"""The two built-in subscribers, which join triggers to processes."""

from pydantic import ValidationError

from fanfold.core.attempts import Defer, Fault
from fanfold.core.definitions import explain
from fanfold.core.failures import Code, Failure
from fanfold.core.manifest import COMPLETED, CREATE
from fanfold.core.process.machine import State
from fanfold.core.refusals import Refusal
from fanfold.core.trigger import Delivered, Trigger
from fanfold.engine.engine import Engine
from fanfold.engine.runs import commands, completions, events
from fanfold.engine.store.shell import Stored
from fanfold.engine.supervisor import trigger_lease
from fanfold.engine.supervisor.lease import Refused, failure_of
from fanfold.engine.triggers import inbox, rows
from fanfold.models.requests import CompletedElsewhere, StartRequest
from fanfold.models.views import Completion, ErrorView


def deliver(engine: Engine, stored: Stored[Trigger], turn: int) -> None:
    delivery = trigger_lease.Delivery.claim(engine, stored, turn)
    if delivery is None:
        return
    trigger = delivery.stored.state
    try:
        _dispatch(engine, trigger)
        result: Delivered | Defer | Fault = delivery.succeeded("null")
    except ValidationError as error:
        message = f"The payload is not a {trigger.event_id}: {explain(error)}."
        result = delivery.fault(Failure.of(Code.BAD_INPUT, message), False)
    except Refusal as error:
        result = delivery.fault(Failure.of(Code.BAD_INPUT, str(error)), False)
    except Exception as error:
        result = delivery.fault(*failure_of(error))
    delivery.finish(result)


def _dispatch(engine: Engine, trigger: Trigger) -> None:
    if trigger.event_id not in (CREATE, COMPLETED) or not trigger.listed:
        message = f"There is no subscriber for the event {trigger.event_id!r}."
        raise Refused(Failure.of(Code.MISSING_WORKER, message))
    text = (_create if trigger.event_id == CREATE else _complete)(engine, trigger)
    if trigger.event_id in engine.manifest.subscriptions:
        inbox.notify(
            engine,
            trigger.tenant,
            trigger.event_id,
            trigger.id,
            text,
            headers=trigger.headers,
            origin_id=trigger.id,
            time=trigger.time,
        )


def _create(engine: Engine, trigger: Trigger) -> str:
    request = StartRequest.model_validate(engine.values.plain(trigger.payload))
    commands.start(
        engine,
        trigger.tenant,
        request.process_def_name,
        request.args,
        description=request.description,
        trigger_id=trigger.id,
        trigger_time=trigger.time,
        headers=rows.headers_of(trigger),
        origin=trigger.id,
    )
    return engine.values.text(trigger.payload)


def _complete(engine: Engine, trigger: Trigger) -> str:
    told = CompletedElsewhere.model_validate(engine.values.plain(trigger.payload))
    completion = Completion(
        process_id=told.process_id or trigger.id,
        process_type=told.process_type,
        parent_id=told.parent_id,
        tenant_id=trigger.tenant,  # whatever the payload claims
        trigger_id=trigger.id,
        state=State.PROCESSED if told.succeeded else State.PROCESSED_WITH_ERRORS,
        errors=[
            ErrorView(code=Code.REPORTED, message=error) if isinstance(error, str) else error
            for error in told.errors
        ],
        successful=told.succeeded,
    )
    values = {
        "input": engine.values.accept(trigger.tenant, trigger.id, told.input),
        "output": engine.values.accept(trigger.tenant, trigger.id, told.output),
    }
    completions.start_successors(
        engine,
        engine.catalog.current(),
        trigger.id,
        completion,
        values,
        trigger_time=trigger.time,
        headers=rows.headers_of(trigger),
    )
    return events.whole(engine, completion, **values)
