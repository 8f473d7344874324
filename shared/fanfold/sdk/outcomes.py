"""What an exception from a worker means: whether to retry, and what to tell the user."""

import traceback
from bdb import BdbQuit
from collections.abc import Iterator, Sequence
from pathlib import Path

from fanfold.core.failures import Code
from fanfold.engine.supervisor.protocol import Failed, Wait
from fanfold.sdk.errors import PermanentError, RetryAfter
from fanfold.sdk.outputs import SkippedOutput
from fanfold.sdk.values.encoder import Unconvertible

_SDK = str(Path(__file__).parent)


class Interrupted(BaseException):
    """Unwinds a worker that runs in the engine's own thread, where it cannot be killed."""


def outcome_of(error: BaseException, item: str, last_attempt: bool, now: float) -> Failed | Wait:
    """In a group, what no retry can mend decides. It waits only if all of it asks to."""
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, Interrupted | KeyboardInterrupt | GeneratorExit):
            raise cause
    for cause in causes:
        wrong = cause.args[0] if isinstance(cause, SkippedOutput) else cause
        if isinstance(wrong, Unconvertible):
            return Failed(item, wrong.code, str(wrong), "", False, now)
    permanent = [each for each in causes if isinstance(each, PermanentError | BdbQuit)]
    if permanent:
        return Failed(item, Code.PERMANENT, _message(error, permanent), _trace(error), False, now)
    failures = [each for each in causes if not isinstance(each, RetryAfter)]
    if failures:  # `sys.exit()` and a cancelled task are among them
        message = _message(error, failures)
        return Failed(item, Code.EXCEPTION, message, _trace(error), not last_attempt, now)
    return Wait(item, max(each.seconds for each in causes if isinstance(each, RetryAfter)))


def _causes(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for each in error.exceptions:
            yield from _causes(each)
    else:
        yield error


def _message(error: BaseException, causes: Sequence[BaseException]) -> str:
    """A line for each distinct cause, and the notes of the group that holds them."""
    lines = list(dict.fromkeys(map(_describe, causes)))
    if isinstance(error, BaseExceptionGroup):
        if error.message != "unhandled errors in a TaskGroup":  # which says nothing
            lines.append(f"(in {type(error).__name__}: {error.message})")
        lines += _notes(error)
    return "\n".join(lines)


def _describe(error: BaseException) -> str:
    if isinstance(error, BdbQuit):
        return "The debugger was quit."
    if isinstance(error, PermanentError) and str(error):
        return "\n".join([str(error), *_notes(error)])
    if isinstance(error, SyntaxError):  # which Python shows with its file and source line first
        return "\n".join([f"{type(error).__name__}: {error}", *_notes(error)])
    return "".join(traceback.format_exception_only(error)).strip()


def _notes(error: BaseException) -> list[str]:
    return [str(note) for note in getattr(error, "__notes__", None) or ()]


def _trace(error: BaseException) -> str:
    """The traceback from the user's own first frame on."""
    frames = error.__traceback__
    scan = frames
    while scan and not _is_users(scan.tb_frame.f_code.co_filename):
        scan = scan.tb_next
    return "".join(traceback.format_exception(type(error), error, scan or frames))


def _is_users(filename: str) -> bool:
    return not filename.startswith(_SDK) and Path(filename).parent.name != "asyncio"
