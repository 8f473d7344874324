"""Does one call on the worker's side: runs the user's function and tells what came of it."""

import inspect
import json
import threading
from collections.abc import AsyncIterable, Awaitable, Callable, Generator, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, cast

from fanfold.core.failures import Code
from fanfold.core.manifest import ManagerTask
from fanfold.engine.supervisor.protocol import (
    Call,
    Channel,
    Done,
    Failed,
    Item,
    Outcome,
    Wait,
    Yielded,
)
from fanfold.sdk.app import App
from fanfold.sdk.binding import Binding
from fanfold.sdk.context import Context, text_of
from fanfold.sdk.forks import ForkGuard
from fanfold.sdk.outcomes import outcome_of
from fanfold.sdk.process_type import Child
from fanfold.sdk.subscriptions import Subscriber
from fanfold.sdk.values.encoder import Unconvertible
from fanfold.sdk.values.sets import sets_in
from fanfold.sdk.writer import Writer

_PLAIN = {type(None), bool, int, float, str, list, dict}  # quicker to tell than an awaitable
_loops = threading.local()


def perform(
    app: App,
    call: Call,
    channel: Channel,
    now: Callable[[], float],
    flush: Callable[[], None] = lambda: None,
) -> None:
    """`flush` writes out what the worker left in buffers. No item succeeds before it has."""
    guard = ForkGuard(channel, flush)
    writer = Writer(app, call.name, guard)
    for item in call.items:
        outcome: Outcome
        try:
            output = _output(app, call, item, guard, writer)
            guard.end_copy()
            flush()
            outcome = Done(item.id, output, now())
        except BaseException as error:
            guard.end_copy(error)
            outcome = outcome_of(error, item.id, call.last_attempt, now())
            with suppress(OSError):  # the worker's own error says more
                flush()
        channel.tell(outcome)
        stops = isinstance(outcome, Failed) and (outcome.retry or call.stops_at_failure)
        if stops or isinstance(outcome, Wait) or now() >= call.start_by:
            return


def _output(app: App, call: Call, item: Item, channel: ForkGuard, writer: Writer) -> str:
    context = Context(call, item, channel)
    if call.role == "subscriber":
        for each in _subscribers(app, call, item, channel):
            returned = _returned(each.binding(context, item.input, channel), channel)
            if each.manager:
                each.manager.produce(returned, channel)
            elif returned is not None:
                context.log.info("The %s returned %.1000r", each.binding.name, returned)
        return "null"
    if call.role in ("manager", "handler"):
        _run_manager_task(app, call, context, item, channel)
        return "null"
    worker = app.types[call.name].workers.get(call.role) if call.name in app.types else None
    if worker is None:
        message = f"The process type {call.name!r} has no {call.role} in the app {app.name!r}."
        raise Unconvertible(Code.MISSING_WORKER, message)
    result = _returned(worker(context, item.input, channel), channel)
    if call.role != "splitter":
        return writer.output(worker, result, item.input)
    context._streaming = True
    tell = partial(_yield, worker, context, channel, writer)
    if isinstance(result, AsyncIterable):
        _returned(_yield_all(result, tell), channel)
    elif isinstance(result, Iterable):
        for child in _children(result):
            tell(child)
    else:
        message = f"The {worker.name} must yield children, or return a list of them."
        raise Unconvertible(Code.BAD_OUTPUT, message)
    return "null"


def _run_manager_task(
    app: App, call: Call, context: Context, item: Item, channel: ForkGuard
) -> None:
    task = ManagerTask.of(call.name)
    if task is None or (manager := app.managers.get(task.manager)) is None:
        message = f"The app {app.name!r} has no manager for {call.name!r}."
        raise Unconvertible(Code.MISSING_WORKER, message)
    if task.action:
        acted = manager.act(task.action, context, item.input, channel)
        manager.produce(_returned(acted, channel), channel)
    else:
        manager.decide(task.verb, text_of(item.input, channel), channel)


def _subscribers(app: App, call: Call, item: Item, channel: Channel) -> list[Subscriber]:
    subscribers = app.subscribers.get(call.name)
    if not subscribers:
        message = f"There is no subscriber for the event {call.name!r}."
        raise Unconvertible(Code.MISSING_WORKER, message)
    about = None
    if any(each.process_type for each in subscribers):
        payload = json.loads(text_of(item.input, channel))
        about = payload.get("processType") if isinstance(payload, dict) else None
    return [each for each in subscribers if each.process_type in (None, about)]


def _yield(
    splitter: Binding, context: Context, channel: ForkGuard, writer: Writer, child: object
) -> None:
    channel.end_copy()
    if not isinstance(child, Child):
        message = (
            f"The {splitter.name} yielded a value of type {type(child).__name__}. "
            "Yield `process_type.child(input)` instead."
        )
        raise Unconvertible(Code.BAD_OUTPUT, message)
    text = writer.inputs.write(child.type, child.input, "A child's input")
    sets = tuple(sets_in(child.input)) if context._call.compared and "[" in text else ()
    channel.tell(Yielded(child.type, text, child.key or "", sets))
    context.num_yielded += 1


def _children(result: Iterable[object]) -> Iterator[object]:
    returned = yield from cast(Generator[object, None, object], result)
    dropped = returned if isinstance(returned, Iterable) else [returned]
    if any(isinstance(each, Child) for each in dropped):
        message = "A splitter that yields cannot also return children: use `yield from`."
        raise Unconvertible(Code.BAD_OUTPUT, message)


async def _yield_all(children: AsyncIterable[Any], tell: Callable[[object], None]) -> None:
    async for child in children:
        tell(child)


def _returned(result: Any, guard: ForkGuard) -> Any:
    """What a function of the user's gave, once it is awaited."""
    guard.end_copy()
    if type(result) in _PLAIN or not inspect.isawaitable(result):
        return result
    return _run(_guarded(result, guard))


async def _guarded(awaitable: Awaitable[Any], guard: ForkGuard) -> Any:
    """A copy ends before it is back in the event loop, whose sockets it shares with the worker."""
    try:
        result = await awaitable
    except BaseException as error:
        guard.end_copy(error)
        raise
    guard.end_copy()
    return result


def _run(awaitable: Awaitable[Any]) -> Any:
    """One loop serves every call, so a client made in one call still works in the next."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    if not hasattr(_loops, "loop"):
        _loops.loop = asyncio.new_event_loop()
    is_busy = False
    with suppress(RuntimeError):
        is_busy = asyncio.get_running_loop().is_running()
    if not is_busy:
        return _loops.loop.run_until_complete(awaitable)
    # An async test, or a notebook, has a loop running in this thread already.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_loops.loop.run_until_complete, awaitable).result()
