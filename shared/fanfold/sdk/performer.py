"""Does one call on the worker's side: runs the user's function and tells what came of it."""

import inspect
import json
import threading
from collections.abc import AsyncIterable, Awaitable, Callable, Generator, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, cast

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
from fanfold.sdk.values.encoder import BadOutput, MissingWorker, sets_in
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
    performer = _Performer(app, call, guard)
    for item in call.items:
        outcome: Outcome
        try:
            output = performer.output(item)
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


class _Performer:
    def __init__(self, app: App, call: Call, channel: ForkGuard) -> None:
        self._app = app
        self._call = call
        self._channel = channel
        self._writer = Writer(app, call.name, channel)
        self._streaming = False  # the splitter has returned, and its children are being read

    def output(self, item: Item) -> str:
        app, call, channel = self._app, self._call, self._channel
        context = Context(call, item, channel, lambda: self._streaming)
        if call.role == "subscriber":
            self._run_subscribers(context, item)
            return "null"
        if call.role in ("manager", "handler"):
            self._run_manager_task(context, item)
            return "null"
        worker = app.types[call.name].workers.get(call.role) if call.name in app.types else None
        if worker is None:
            raise MissingWorker(
                f"The process type {call.name!r} has no {call.role} in the app {app.name!r}."
            )
        result = _returned(worker(context, item.input, channel), channel)
        if call.role != "splitter":
            return self._writer.output(worker, result, item.input)
        self._streaming = True
        tell = partial(self._yield, worker, context)
        if isinstance(result, AsyncIterable):
            _returned(_yield_all(result, tell), channel)
        elif isinstance(result, Iterable):
            for child in _children(result):
                tell(child)
        else:
            raise BadOutput(f"The {worker.name} must yield children, or return a list of them.")
        return "null"

    def _run_manager_task(self, context: Context, item: Item) -> None:
        name, channel = self._call.name, self._channel
        task = ManagerTask.of(name)
        if task is None or (manager := self._app.managers.get(task.manager)) is None:
            raise MissingWorker(f"The app {self._app.name!r} has no manager for {name!r}.")
        if task.action:
            acted = manager.act(task.action, context, item.input, channel)
            manager.produce(_returned(acted, channel), channel)
        else:
            manager.decide(task.verb, text_of(item.input, channel), channel)

    def _run_subscribers(self, context: Context, item: Item) -> None:
        subscribers, channel = self._app.subscribers.get(self._call.name), self._channel
        if not subscribers:
            raise MissingWorker(f"There is no subscriber for the event {self._call.name!r}.")
        about = None
        if any(each.process_type for each in subscribers):
            payload = json.loads(text_of(item.input, channel))
            about = payload.get("processType") if isinstance(payload, dict) else None
        for each in [each for each in subscribers if each.process_type in (None, about)]:
            returned = _returned(each.binding(context, item.input, channel), channel)
            if each.manager:
                each.manager.produce(returned, channel)
            elif returned is not None:
                context.log.info("The %s returned %.1000r", each.binding.name, returned)

    def _yield(self, splitter: Binding, context: Context, child: object) -> None:
        self._channel.end_copy()
        if not isinstance(child, Child):
            raise BadOutput(
                f"The {splitter.name} yielded a value of type {type(child).__name__}. "
                "Yield `process_type.child(input)` instead."
            )
        text = self._writer.inputs.write(child.type, child.input, "A child's input")
        sets = tuple(sets_in(child.input)) if self._call.compared and "[" in text else ()
        self._channel.tell(Yielded(child.type, text, child.key or "", sets))
        context.num_yielded += 1


def _children(result: Iterable[object]) -> Iterator[object]:
    returned = yield from cast(Generator[object, None, object], result)
    dropped = returned if isinstance(returned, Iterable) else [returned]
    if any(isinstance(each, Child) for each in dropped):
        raise BadOutput("A splitter that yields cannot also return children: use `yield from`.")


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
