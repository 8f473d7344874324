"""Does one call on the worker's side: runs the user's function and tells what came of it."""

import inspect
import json
import threading
import traceback
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any

from fanfold.core.failures import Code
from fanfold.core.manifest import Errand
from fanfold.engine.calls import Call, Channel, Done, Failed, Item, Outcome, Wait, Yielded
from fanfold.sdk.app import App, Child, Subscriber
from fanfold.sdk.binding import Binding
from fanfold.sdk.context import Context, text_of
from fanfold.sdk.errors import PermanentError, RetryAfter
from fanfold.sdk.outputs import SkippedOutput
from fanfold.sdk.sending import Writer
from fanfold.sdk.values.encoding import Unconvertible

_SDK = str(Path(__file__).parent)
_loops = threading.local()


class Interrupted(BaseException):
    """Unwinds a worker that runs in the engine's own thread, where it cannot be killed."""


def perform(app: App, call: Call, channel: Channel, now: Callable[[], float]) -> None:
    writer = Writer(app, call.name, channel)
    for item in call.items:
        outcome = _attempt(app, call, item, channel, now, writer)
        channel.tell(outcome)
        stops = isinstance(outcome, Failed) and (outcome.retry or call.stops_at_failure)
        if stops or isinstance(outcome, Wait) or now() >= call.start_by:
            return


def _attempt(
    app: App, call: Call, item: Item, channel: Channel, now: Callable[[], float], writer: Writer
) -> Outcome:
    try:
        return Done(_output(app, call, item, channel, writer), now())
    except RetryAfter as wait:
        return Wait(wait.seconds)
    except (Unconvertible, SkippedOutput) as error:
        wrong = error if isinstance(error, Unconvertible) else error.args[0]
        return Failed(wrong.code, str(wrong), "", False, now())
    except PermanentError as error:
        return Failed(Code.PERMANENT, str(error), _trace(error), False, now())
    except (Interrupted, KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:  # `sys.exit()` and a cancelled task are failures too
        message = traceback.format_exception_only(error)[0].strip()
        return Failed(Code.EXCEPTION, message, _trace(error), not call.last_attempt, now())


def _output(app: App, call: Call, item: Item, channel: Channel, writer: Writer) -> str:
    context = Context(call, item, channel)
    if call.role == "subscriber":
        for each in _subscribers(app, call, item, channel):
            returned = _awaited(each.binding(context, item.input, channel))
            if each.manager:
                each.manager.produce(returned, channel)
            elif returned is not None:
                context.log.info("The %s returned %.1000r", each.binding.name, returned)
        return "null"
    if call.role in ("manager", "handler"):
        _run_errand(app, call, context, item, channel)
        return "null"
    worker = app.types[call.name].workers.get(call.role) if call.name in app.types else None
    if worker is None:
        message = f"The process type {call.name!r} has no {call.role} in the app {app.name!r}."
        raise Unconvertible(Code.MISSING_WORKER, message)
    result = _awaited(worker(context, item.input, channel))
    if call.role != "splitter":
        return writer.output(worker, result, item.input)
    if isinstance(result, AsyncIterable):
        _awaited(_yield_all(worker, result, context, channel, writer))
    elif isinstance(result, Iterable):
        for child in result:
            _yield(worker, child, context, channel, writer)
    else:
        message = f"The {worker.name} must yield children, or return a list of them."
        raise Unconvertible(Code.BAD_OUTPUT, message)
    return "null"


def _run_errand(app: App, call: Call, context: Context, item: Item, channel: Channel) -> None:
    errand = Errand.of(call.name)
    if errand is None or (manager := app.managers.get(errand.manager)) is None:
        message = f"The app {app.name!r} has no manager for {call.name!r}."
        raise Unconvertible(Code.MISSING_WORKER, message)
    if errand.action:
        manager.produce(_awaited(manager.act(errand.action, context, item.input, channel)), channel)
    else:
        manager.decide(errand.verb, text_of(item.input, channel), channel)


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
    splitter: Binding, child: object, context: Context, channel: Channel, writer: Writer
) -> None:
    if not isinstance(child, Child):
        message = (
            f"The {splitter.name} yielded a value of type {type(child).__name__}. "
            "Yield `process_type.child(input)` instead."
        )
        raise Unconvertible(Code.BAD_OUTPUT, message)
    channel.tell(
        Yielded(
            child.type,
            writer.inputs.write(child.type, child.input, "A child's input"),
            child.key or "",
        )
    )
    context.num_yielded += 1


async def _yield_all(
    splitter: Binding,
    children: AsyncIterable[Any],
    context: Context,
    channel: Channel,
    writer: Writer,
) -> None:
    async for child in children:
        _yield(splitter, child, context, channel, writer)


def _awaited(result: Any) -> Any:
    return _run(result) if inspect.isawaitable(result) else result


def _run(awaitable: Awaitable[Any]) -> Any:
    """One loop serves every call, so a client made in one call still works in the next."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    if not hasattr(_loops, "loop"):
        _loops.loop = asyncio.new_event_loop()
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return _loops.loop.run_until_complete(awaitable)
    # An async test, or a notebook, has a loop running in this thread already.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_loops.loop.run_until_complete, awaitable).result()


def _trace(error: BaseException) -> str:
    """The traceback from the user's own first frame on."""
    frames = error.__traceback__
    scan = frames
    while scan and not _is_users(scan.tb_frame.f_code.co_filename):
        scan = scan.tb_next
    return "".join(traceback.format_exception(type(error), error, scan or frames))


def _is_users(filename: str) -> bool:
    return not filename.startswith(_SDK) and Path(filename).parent.name != "asyncio"
